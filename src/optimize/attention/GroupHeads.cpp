#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// A tensor [batch, heads, length, size] that repeats each head of `source` in place.
struct RepeatedHeads {
  /// May have an axis of size 1 after its heads.
  Value source;
  int64_t heads;
};

/// The operand of an op that copies each slice along axis 1 several times in a row; or null.
Value spreadAlongHeads(Value value) {
  Shape shape = shapeOf(value);
  if (auto resize = value.getDefiningOp<ResizeNearestNeighborOp>())
    return !resize.getAlignCorners() && shapeOf(resize.getInput())[2] == shape[2]
               ? resize.getInput()
               : Value();
  auto gather = value.getDefiningOp<GatherOp>();
  if (!gather || !hasRank(gather.getInput(), 4) || (gather.getAxis() + 4) % 4 != 1 ||
      gather.getBatchDims() != 0)
    return {};
  std::optional<Ints> indices = constantInts(gather->getOperand(1));
  int64_t heads = shapeOf(gather.getInput())[1].sizeOrDynamic();
  return indices && llvm::all_of(llvm::enumerate(*indices),
                                 [&](const auto &each) {
                                   auto position = static_cast<int64_t>(each.index());
                                   return each.value() == position * heads / std::ssize(*indices);
                                 })
             ? gather.getInput()
             : Value();
}

/// The operand of reshape(broadcast([b, g, 1, t, d])) to [b, g * n, t, d]; or null.
Value broadcastAlongHeads(Value value) {
  Operation *reshape = value.getDefiningOp();
  Operation *copy = isReshape(reshape) ? reshape->getOperand(0).getDefiningOp() : nullptr;
  if (!llvm::isa_and_present<BroadcastToOp, TileOp>(copy) || !hasRank(copy->getOperand(0), 5) ||
      !hasRank(copy->getResult(0), 5))
    return {};
  Shape source = shapeOf(copy->getOperand(0)), copies = shapeOf(copy->getResult(0));
  Shape shape = shapeOf(value);
  bool copiesOnlyHeads = source[2] == 1 && llvm::all_of(Ints{0, 1, 3, 4}, [&](int64_t axis) {
                           return source[axis] == copies[axis];
                         });
  // The length follows from the other three.
  return copiesOnlyHeads && shape[0] == copies[0] && shape[1] == copies[1] * copies[2] &&
                 shape[3] == copies[4]
             ? copy->getOperand(0)
             : Value();
}

std::optional<RepeatedHeads> repeatedHeadsOf(Value value) {
  Value source = spreadAlongHeads(value);
  source = source ? source : broadcastAlongHeads(value);
  if (!source || !shapeOf(source)[1].isStatic() || !shapeOf(value)[1].isStatic())
    return std::nullopt;
  int64_t heads = shapeOf(source)[1].size(), all = shapeOf(value)[1].size();
  if (heads == 0 || all <= heads || all % heads != 0)
    return std::nullopt;
  return RepeatedHeads{source, heads};
}

// matmul(q, repeat_heads(k) * c)  ->  reshape(matmul(reshape(q * c), k))
// The heads of q that share one of k become rows of one product. Holds when q has a head for each
// repeated one and is not transposed. The scalar c, and a transpose of k's matrices, are optional.
LogicalResult groupHeads(BatchMatMulOp op, Rewriter &rewriter) {
  Value query = op.getLhs(), keys = op.getRhs();
  if (!hasRank(query, 4) || !hasRank(keys, 4) || !isFloat32(query) || !isFloat32(keys) ||
      op.getAdjX())
    return rewriter.decline("no float product of heads");
  bool isTransposed = op.getAdjY();
  double factor = 1;
  for (Operation *step = keys.getDefiningOp(); step; step = keys.getDefiningOp()) {
    auto mul = dyn_cast<MulOp>(step);
    if (mul && mul.getActivation() == Activation::None && scalarAgainst(mul.getRhs(), mul.getLhs()))
      factor *= *scalarAgainst(mul.getRhs(), mul.getLhs());
    else if (permutationOf(step) == Ints{0, 1, 3, 2})
      isTransposed = !isTransposed;
    else
      break;
    keys = step->getOperand(0);
  }
  std::optional<RepeatedHeads> repeated = repeatedHeadsOf(keys);
  if (!repeated || shapeOf(query)[1] != shapeOf(keys)[1])
    return rewriter.decline("the right side does not repeat its heads for those of the left");

  Builder &b = rewriter;
  int64_t all = shapeOf(query)[1].size();
  Value source =
      rankOf(repeated->source) == 5 ? b.squeeze(repeated->source, {2}) : repeated->source;
  Value rows = b.dim(query, 2);
  Value grouped = b.reshapeTo(factor == 1 ? query : b.mul(query, factor),
                              b.vector({b.dim(query, 0), repeated->heads,
                                        b.mul(rows, all / repeated->heads), b.dim(query, 3)}));
  Value product = b.op<BatchMatMulOp>({grouped, source}, {{"adj_y", isTransposed}});
  return rewriter.replaceWith(
      b.reshapeTo(product, b.vector({b.dim(product, 0), all, rows, b.dim(product, 3)})));
}

const Rewrite groupHeadsRule(group::fuse, "group-heads", groupHeads, 3);

} // namespace
} // namespace graphkiln::optimizer
