#pragma once

#include "report/Describe.h"
#include "tflite/Reader.h"

namespace graphkiln {

/// What `inspect` tells of a file: its signatures, size, work, ops and attachments.
Account describeContents(ModuleOp module, StringRef format, uint64_t bytes,
                         const tflite::Attachments &attachments, bool listsLayers);

} // namespace graphkiln
