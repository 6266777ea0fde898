#pragma once

#include "tflite/read/ModelFile.h"

namespace graphkiln::tflite {

/// Puts the metadata and the appended archive on the module. An entry that would no longer be true
/// of the rewritten file is left out.
void readMetadata(ModelFile &file, ModuleOp module, bool keepsInterface);

/// Leaves a warning for the writer to give. It is of no concern to someone who only runs the model.
void noteLoss(ModuleOp module, StringRef message);

} // namespace graphkiln::tflite
