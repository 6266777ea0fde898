#pragma once

#include "runtime/split/Schedule.h"

namespace graphkiln::runtime {

/// The ops from `first` to `last`, as far as they can be computed in parts of the last one's axis.
struct Split {
  size_t first = 0, last = 0;
  int64_t axis = 0;
  SplitStyle style;
};

struct SplitPlan {
  /// In the order of their ops.
  std::vector<Split> splits;
  /// The peak is that of the whole function. All of it is an estimate.
  SplitCost cost;
};

struct SplitOptions {
  /// Whether a result may take the place of an operand, as only an offline plan arranges.
  bool overwrites = true;
  bool hasUpdateKernel = true;
};

/// Offers plans for ever lower peaks, for each the one that repeats the least work and then the one
/// with the fewest records, until `offer` returns false or no more is to be gained.
void searchSplits(FuncOp function, const SplitOptions &options,
                  function_ref<bool(const SplitPlan &leastWork, const SplitPlan &leanest)> offer);

/// `function` may be a copy of the one that was searched. Returns how many ops were split.
int64_t applySplits(FuncOp function, ArrayRef<Split> splits);

} // namespace graphkiln::runtime
