#pragma once

// Questions that many rewrites ask about the graph.

#include "builder/Rewrite.h"
#include "lite/Queries.h"
#include "optimize/Passes.h"

namespace graphkiln::optimizer {

using namespace lite;

/// Above it, many kernels and the GPU delegate refuse an op.
constexpr int64_t highestCommonRank = 4;

/// Whether it is quantised along an axis or in blocks.
bool hasSeveralScales(Value value);
bool hasRank(Value value, int64_t rank);

/// The op that gives `value`, if nothing else reads the value.
Operation *soleProducer(Value value);
template <typename Op> Op soleProducer(Value value) {
  return llvm::dyn_cast_if_present<Op>(soleProducer(value));
}
/// Null unless `value` has exactly one use.
Operation *soleUser(Value value);

/// The operand whose elements a movement op moves; the first, if there are several.
Value dataOperand(Operation *op);

/// Whether each element of the result depends on the operands' elements at its place alone.
bool isElementwise(Operation *op);

/// Whether the op's data operands and results all have the same element type, with at most one
/// scale. A quantised op that only moves data may still label its result with another scale.
bool keepsElementType(Operation *op);
/// RESHAPE, SQUEEZE or EXPAND_DIMS that keeps its element type. `op` may be null.
bool isReshape(Operation *op);
/// The constant permutation of a TRANSPOSE that keeps its element type. `op` may be null.
std::optional<Ints> permutationOf(Operation *op);
/// The constant amounts of a PAD or PADV2, before and after each axis in turn, and its value.
struct ConstantPadding {
  Ints amounts;
  double value = 0;
};
std::optional<ConstantPadding> paddingOf(Operation *op);

/// The operand of the reduction `Op` that gives `value`, if it leaves 1 for the last axis; or null.
template <typename Op> Value reducedAlongLastAxis(Value value) {
  auto op = value.getDefiningOp<Op>();
  if (!op || !op.getKeepDims() || !shapeOf(value).hasRank() || rankOf(value) == 0)
    return {};
  std::optional<Ints> axes = constantInts(op.getAxes());
  return axes == Ints{-1} || axes == Ints{rankOf(value) - 1} ? op.getInput() : Value();
}

/// A constant that makes RESHAPE give `shape`: there is none with two dynamic sizes.
std::optional<Ints> reshapeSizes(const Shape &shape);

/// The number in a constant that cannot change the shape of `other` by broadcasting.
std::optional<double> scalarAgainst(Value constant, Value other);
/// Whether broadcasting `operand` against `other` provably leaves the shape of `other`.
bool broadcastsInto(const Shape &operand, const Shape &other);

/// Whether the kernel of a binary op takes operands of these shapes.
bool kernelBroadcasts(const OpInfo &info, Value lhs, Value rhs);
/// Whether TRANSPOSE has a kernel for the value's type and rank.
bool isTransposable(Value value);

/// Whether `value` soon reaches an op such as FLOOR, where its last bit can decide a whole step.
bool decidesSteps(Value value);

/// A constant, or the dequantisation of one.
bool isWeights(Value value);
/// Whether a changed copy of `weights` would leave the file no larger, or hardly so.
bool isFreeToChange(Value weights);

/// Whether any op does arithmetic on quantised numbers, where the last bit of a float that is
/// computed earlier can decide a whole step.
bool computesQuantized(ModuleOp module);

} // namespace graphkiln::optimizer
