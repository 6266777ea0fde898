#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

// x[:, i] as a strided_slice  ->  reshape(slice(x, i made positive))
// Holds when each axis is either picked from or taken whole.
LogicalResult pickAsSlice(StridedSliceOp op, Rewriter &rewriter) {
  std::optional<Ints> strides = constantInts(op->getOperand(3));
  Value begin = op->getOperand(1);
  if (!hasPlainTensors(op) || constantOf(begin) || dtypeOf(begin) != DType::Int32 || !strides ||
      op.getEllipsisMask() != 0 || op.getNewAxisMask() != 0 || op.getOffset())
    return rewriter.decline("no plain slice at a computed place");
  Ints whole = loadedSizes(op->getOperand(0)), sizes = whole, isPicked(whole.size(), 0);
  for (auto [axis, stride] : llvm::enumerate(*strides)) {
    auto holds = [&](int64_t mask) { return (mask >> axis & 1) != 0; };
    bool picks = holds(op.getShrinkAxisMask());
    if (axis >= whole.size() || stride != 1 || holds(op.getBeginMask()) == picks ||
        (!picks && !holds(op.getEndMask())))
      return rewriter.decline("an axis is neither picked from nor whole");
    isPicked[axis] = picks;
    sizes[axis] = picks ? 1 : whole[axis];
  }
  begin = rewriter.pad(begin, {0, whole.size() - strides->size()});
  begin = rewriter.mul(begin, rewriter.ints(isPicked));
  Value wraps = rewriter.cast(rewriter.less(begin, 0), DType::Int32);
  begin = rewriter.add(begin, rewriter.mul(wraps, rewriter.ints(whole)));
  return replaceReshaped(op, rewriter,
                         {rewriter.op<SliceOp>({op->getOperand(0), begin, rewriter.ints(sizes)})});
}

const Rewrite slicedPicks(group::weights, "pick-as-slice", pickAsSlice);

} // namespace
} // namespace graphkiln::runtime
