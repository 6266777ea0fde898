// Avoids forms of ops for which released runtimes compute wrong results.

#include "builder/Rewrite.h"

namespace graphkiln::runtime {
namespace {

using namespace lite;

// batch_matmul(a, b, adj_x)  ->  batch_matmul(transpose(a), b)
// Runtimes 2.13 to 2.19 merge the last batch axis of a into its rows when b broadcasts along that
// axis, and forget that a is transposed.
LogicalResult transposeBroadcastLhs(BatchMatMulOp op, Rewriter &rewriter) {
  Shape lhs = shapeOf(op.getLhs());
  Shape rhs = shapeOf(op.getRhs());
  if (!op.getAdjX() || !lhs.hasRank() || !rhs.hasRank() || lhs.rank() < 3 || rhs.rank() < 3)
    return rewriter.decline("no transposed operand with batch axes");
  if (lhs[-3] == 1 || lhs[-3] == rhs[-3] || differ(rhs[-3], 1))
    return rewriter.decline("the right operand does not broadcast");
  return rewriter.replaceWith(rewriter.recreate(
      op, {rewriter.moveAxis(op.getLhs(), -1, -2), op.getRhs()}, {{"adj_x", false}}));
}

// strided_slice(x, end = 0, stride = 1)  ->  strided_slice(x, end = 0, stride = 2)
// Both are empty. XNNPACK reads this end as that of the axis, but leaves other strides alone.
LogicalResult hideEmptySlice(StridedSliceOp op, Rewriter &rewriter) {
  std::optional<Ints> ends = constantInts(op.getEnd());
  std::optional<Ints> strides = constantInts(op.getStrides());
  if (!ends || !strides || splatOf(op.getStrides()) != 1 || op.getOffset())
    return rewriter.decline("XNNPACK does not take the slice");
  auto ignoredEnds = static_cast<uint64_t>(op.getEndMask() | op.getShrinkAxisMask() |
                                           op.getEllipsisMask() | op.getNewAxisMask());
  for (auto [axis, end, stride] : llvm::enumerate(*ends, *strides)) {
    if (end != 0 || (ignoredEnds >> axis & 1U) != 0)
      continue;
    stride = 2;
    Value wider = rewriter.cast(rewriter.ints(*strides), dtypeOf(op.getStrides()));
    return rewriter.replaceWith(
        rewriter.recreate(op, {op.getInput(), op.getBegin(), op.getEnd(), wider}));
  }
  return rewriter.decline("no axis ends at 0");
}

const Rewrite emptySlices("legalize", "hide-empty-slice", hideEmptySlice);
const Rewrite adjoints("legalize", "transpose-broadcast-lhs", transposeBroadcastLhs);

} // namespace
} // namespace graphkiln::runtime
