#pragma once

#include "builder/Builder.h"

namespace graphkiln::importer {

/// Lowering widens every weight, so that folding sees plain constants. This stores the filter,
/// table or large term of `op` as float16 again, behind `lite.dequantize`, if it loses nothing by
/// it.
void restoreFloat16Weights(Operation *op);

} // namespace graphkiln::importer
