#pragma once

#include "lite/Ops.h"

namespace graphkiln::optimizer {

/// Features whose sizes differ by more than this lose too much on one 8-bit grid.
constexpr double unevenFeatureRatio = 8;

/// If `op` scales the model's raw inputs by factors more than `ratio` apart, as a normalisation of
/// ages and incomes does: `op` and the ops between it and the inputs. Else nothing.
SmallVector<Operation *> rawFeatureScaling(Operation *op, double ratio = unevenFeatureRatio);

} // namespace graphkiln::optimizer
