#pragma once

#include "lite/Ops.h"

namespace graphkiln {

/// Whether the source rounds the inputs of its layers as it runs.
bool hasDynamicRanges(ModuleOp module);
/// If so, float layers with integer weights become hybrid ops, which round likewise. Until then
/// they are plain, so that the optimiser can fuse around them.
void makeLayersHybrid(ModuleOp module);

} // namespace graphkiln
