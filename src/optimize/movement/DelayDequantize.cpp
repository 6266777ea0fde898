// Moves data while it is still small, and keeps weights in the form `dequantize(constant)`.

#include "optimize/Match.h"
#include "optimize/Permutation.h"

namespace graphkiln::optimizer {
namespace {

using PerAxisType = mlir::quant::UniformQuantizedPerAxisType;

/// Whether the op has one result, which is no larger than its first operand.
bool onlyPicks(Operation *op) {
  return isa<ReshapeOp, SqueezeOp, ExpandDimsOp, TransposeOp, SliceOp, StridedSliceOp, ReverseV2Op,
             SpaceToDepthOp, DepthToSpaceOp, GatherOp>(op);
}

/// Where the op puts an axis of its operand, if the axis stays whole and in order.
std::optional<int64_t> axisAfter(Operation *op, int64_t axis) {
  if (std::optional<Ints> permutation = permutationOf(op))
    return inverse(*permutation)[axis];
  Shape from = shapeOf(op->getOperand(0));
  Shape to = shapeOf(op->getResult(0));
  if (!isReshape(op) || !to.isStatic())
    return std::nullopt;
  Dim before = productOf(ArrayRef(from.dims()).take_front(axis));
  for (int64_t i = 0; i < to.rank(); ++i)
    if (to[i] == from[axis] && productOf(ArrayRef(to.dims()).take_front(i)) == before)
      return i;
  return std::nullopt;
}

/// Null if the scales cannot follow the op.
Type elementTypeAfter(Operation *op, Value stored) {
  if (!hasSeveralScales(stored))
    return elementTypeOf(stored);
  auto type = dyn_cast<PerAxisType>(elementTypeOf(stored));
  std::optional<int64_t> axis = type ? axisAfter(op, type.getQuantizedDimension()) : std::nullopt;
  if (!axis)
    return {};
  return PerAxisType::get(type.getFlags(), type.getStorageType(), type.getExpressedType(),
                          type.getScales(), type.getZeroPoints(), static_cast<int32_t>(*axis),
                          type.getStorageTypeMin(), type.getStorageTypeMax());
}

// transpose(dequantize(w))  ->  dequantize(transposed w)
// Holds for constant operands, when the scales can follow and the weights are not stored twice.
LogicalResult moveStoredWeights(Operation *op, Rewriter &rewriter) {
  auto dequantize = onlyPicks(op) ? op->getOperand(0).getDefiningOp<DequantizeOp>() : nullptr;
  if (!dequantize || !isWeights(dequantize) ||
      !llvm::all_of(op->getOperands().drop_front(), constantOf))
    return rewriter.decline("no constant movement of stored weights");
  if (!isReshape(op) && !isFreeToChange(dequantize))
    return rewriter.decline("the weights are also needed as they are");
  Type type = elementTypeAfter(op, dequantize.getInput());
  Shape result = shapeOf(op->getResult(0));
  const Tensor &stored = *constantOf(dequantize.getInput());
  if (!type || !result.isStatic() || result.elementCount().size() > stored.size())
    return rewriter.decline("the scales cannot follow, or the weights would grow");
  Value bare = rewriter.constant(stored);
  Value moved = rewriter.recreate(op, operandsWith(op, 0, bare), {}, elementTypeOf(bare)).front();
  std::optional<Tensor> tensor = computeConstant(moved);
  require(tensor.has_value(), "cannot rearrange weights of ", stored.dtype());
  return rewriter.replaceWith(rewriter.op<DequantizeOp>(rewriter.constant(*tensor, type)));
}

// reshape(dequantize(x))  ->  dequantize(reshape(x))
// Holds for one scale, when nothing else reads the floats and the kernel takes x's type.
LogicalResult delayDequantize(Operation *op, Rewriter &rewriter) {
  auto dequantize = onlyPicks(op) ? soleProducer<DequantizeOp>(op->getOperand(0)) : nullptr;
  if (!dequantize)
    return rewriter.decline("no movement of floats of its own");
  Value stored = dequantize.getInput();
  if (!isQuantized(stored) || hasSeveralScales(stored) || stored.getDefiningOp<StoredOp>() ||
      bitWidth(dtypeOf(stored)) < 8 || !infoOf(op)->takes(elementTypeOf(stored)))
    return rewriter.decline("the kernel does not take the quantised type");
  if (constantOf(stored) && llvm::all_of(op->getOperands().drop_front(), constantOf))
    return rewriter.decline("it would be folded into a second copy of the weights");
  Value moved =
      rewriter.recreate(op, operandsWith(op, 0, stored), {}, elementTypeOf(stored)).front();
  return rewriter.replaceWith(rewriter.op<DequantizeOp>(moved));
}

const Rewrite moveStoredWeightsRule(group::simplify, "delay-dequantize", moveStoredWeights, 2);
const Rewrite delayDequantizeRule(group::simplifyLate, "delay-dequantize", delayDequantize);

} // namespace
} // namespace graphkiln::optimizer
