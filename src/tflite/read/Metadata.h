#pragma once

#include "tflite/read/ModelFile.h"

namespace graphkiln::tflite {

/// Puts the metadata and the appended archive on the module. An entry that would no longer be true
/// of the rewritten file is left out, with a warning.
void readMetadata(ModelFile &file, ModuleOp module, bool keepsInterface);

} // namespace graphkiln::tflite
