#include "quantize/graph/StoredWeights.h"
#include "quantize/guard/Search.h"

namespace graphkiln::quantize {
namespace {

/// From the cheapest. XNNPACK has no 16-bit kernels, and Micro no hybrid ones.
SmallVector<Precision> precisionsFor(const Options &options) {
  using enum Precision;
  SmallVector<Precision> precisions{options.precision};
  bool isNarrow = options.integerOnly || options.forMicro();
  if (isNarrow && options.precision == Int8)
    precisions.push_back(Int16);
  if (!isNarrow && options.precision != Dynamic && options.precision != Float16)
    precisions.push_back(Dynamic);
  if (!options.integerOnly)
    precisions.push_back(isNarrow || options.precision == Float16 ? Float32 : Float16);
  return precisions;
}

} // namespace

Ladder makeLadder(ModuleOp module, const Planner &planner, const Ranges &ranges,
                  WeightStore &weights, const Options &options) {
  Ladder ladder;
  for (Precision precision : precisionsFor(options)) {
    Wishes wishes;
    if (!ladder.empty())
      for (Operation *op : planner.adjustableOps())
        wishes[op] = hasIntegerActivations(precision) || !weightOperands(op).empty()
                         ? precision
                         : Precision::Float32;
    Plan plan = planner.plan(wishes);
    Lowered lowered;
    if (ladder.empty() || precision < Precision::Float16)
      lowered = lower(module, plan, ranges, weights, options);
    ladder.push_back({precision, std::move(wishes), std::move(plan), std::move(lowered)});
  }
  return ladder;
}

} // namespace graphkiln::quantize
