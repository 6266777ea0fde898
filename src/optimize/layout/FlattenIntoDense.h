#pragma once

#include "optimize/Match.h"

namespace graphkiln::optimizer {

/// The dense layers that read the reshape `flatten`, if reordering their weights makes up for
/// a transpose by `permutation` that gives the reshape's operand.
std::optional<SmallVector<FullyConnectedOp>> denseLayersAfterFlatten(Operation *flatten,
                                                                     ArrayRef<int64_t> permutation);

} // namespace graphkiln::optimizer
