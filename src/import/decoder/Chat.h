#pragma once

#include "import/decoder/Architecture.h"
#include "support/ModelFiles.h"
#include "tflite/bundle/Bundle.h"

namespace graphkiln::decoder {

/// The tokeniser and chat settings of a folder, as a bundle whose decoder is still empty.
tflite::Bundle readChat(const ModelFiles &files, const Architecture &model, int64_t context);

} // namespace graphkiln::decoder
