#pragma once

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// LiteRT prepares a file at the sizes that it stores, before the caller can resize anything. Where
/// those fail, such as an image that is smaller than a filter, this stores the smallest that work.
void storeSmallestSizes(ModuleOp module);

} // namespace graphkiln::runtime
