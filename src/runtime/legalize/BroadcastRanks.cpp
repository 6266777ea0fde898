// Lowers the rank at which an op broadcasts.

#include "decompose/array/Axes.h"
#include "runtime/legalize/KernelLimits.h"

namespace graphkiln::runtime {
namespace {

using namespace lite;

/// The shape that `shapes`, which are vectors, broadcast to.
Value commonShape(Builder &b, ArrayRef<Value> shapes) {
  Value common = shapes.front();
  for (Value shape : shapes.drop_front())
    common = b.op<BroadcastArgsOp>({common, shape});
  return common;
}

/// Runs of neighbouring axes along which each operand is either repeated throughout or whole
/// throughout. The operands have the rank of `result`.
Ints groupAxes(ArrayRef<Value> operands, const Shape &result) {
  Ints groups;
  std::optional<SmallVector<bool>> previous;
  for (int64_t axis = 0; axis < result.rank(); ++axis) {
    if (result[axis] == 1 && !groups.empty()) {
      ++groups.back();
      continue;
    }
    std::optional<SmallVector<bool>> repeated = SmallVector<bool>();
    for (Value operand : operands) {
      Dim size = shapeOf(operand)[axis];
      if (size != 1 && size != result[axis]) {
        repeated.reset();
        break;
      }
      repeated->push_back(size == 1);
    }
    if (repeated && repeated == previous)
      ++groups.back();
    else
      groups.push_back(1);
    previous = repeated;
  }
  return groups;
}

// op(a, b)  ->  reshape(op(reshape(a), reshape(b)))
// Merges the axes that broadcast alike. If too many remain, the operands are broadcast in full.
template <int64_t Cap> LogicalResult collapseBroadcast(Operation *op, Rewriter &rewriter) {
  if (!exceedsRank(op, Cap) || infoOf(op)->maxBroadcastRank == 0)
    return rewriter.decline("the kernel broadcasts at this rank");
  Shape result = shapeOf(op->getResult(0));
  Values operands;
  Values shapes;
  for (Value operand : op->getOperands()) {
    operands.push_back(array::withUnitAxes(rewriter, operand, result.rank() - rankOf(operand), 0));
    shapes.push_back(rewriter.shape(operand));
  }
  Value shape = result.isStatic() ? rewriter.ints(result.sizes()) : commonShape(rewriter, shapes);
  Ints groups = groupAxes(operands, result);
  bool mergingSuffices = std::ssize(groups) <= rankLimit(op, Cap);
  for (auto [operand, original] : llvm::zip(operands, op->getOperands())) {
    if (shapeOf(original).elementCount() == 1)
      operand = rewriter.reshape(original, {});
    else if (mergingSuffices)
      operand = array::mergeAxes(rewriter, operand, groups);
    else
      operand = array::flatten(rewriter, rewriter.broadcastTo(original, shape));
  }
  return rewriter.replaceWith(rewriter.reshapeTo(rewriter.recreate(op, operands).front(), shape));
}

// batch_matmul(a, b)  ->  reshape(batch_matmul(a', b')), where a' and b' have one batch axis.
template <int64_t Cap> LogicalResult collapseBatchAxes(BatchMatMulOp op, Rewriter &rewriter) {
  if (!exceedsRank(op, Cap) || !shapeOf(op.getOutput()).hasRank())
    return rewriter.decline("the kernel takes this rank");
  Values shapes;
  for (Value operand : op->getOperands())
    shapes.push_back(array::sizesOf(rewriter, operand, 0, rankOf(operand) - 2));
  Value batch = commonShape(rewriter, shapes);
  int64_t batchRank = rankOf(op.getOutput()) - 2;
  Values operands = mapData(op, [&](Value matrices) {
    int64_t rank = rankOf(matrices);
    if (rank == 2)
      return matrices;
    Value shape = rewriter.vector({batch, array::sizesOf(rewriter, matrices, rank - 2, rank)});
    return array::mergeLeadingAxes(rewriter, rewriter.broadcastTo(matrices, shape), batchRank);
  });
  Value product = rewriter.recreate(op, operands).front();
  Value shape = rewriter.vector({batch, array::sizesOf(rewriter, product, 1, 3)});
  return rewriter.replaceWith(rewriter.reshapeTo(product, shape));
}

const Rewrite broadcasts(group::limits, "collapse-broadcast", collapseBroadcast<anyRank>);
const Rewrite batches(group::limits, "collapse-batch-axes", collapseBatchAxes<anyRank>);
const Rewrite lowBroadcasts(group::forms, "lower-rank", collapseBroadcast<portableRank>);
const Rewrite lowBatches(group::forms, "lower-rank", collapseBatchAxes<portableRank>);

} // namespace
} // namespace graphkiln::runtime
