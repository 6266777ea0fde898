// Other forms of the layers that the GPU misreads.

#include "runtime/faults/GpuFences.h"
#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

// conv(x, 1x1 filter) [stride]  ->  conv(strided_slice(x), 1x1 filter)
LogicalResult subsampleFirst(Conv2DOp op, Rewriter &rewriter) {
  Ints filter = loadedSizes(op.getFilter());
  Ints strides{1, op.getStrideH(), op.getStrideW(), 1};
  if (!shapeOf(op.getInput()).isStatic() || !shapeOf(op.getFilter()).isStatic() ||
      filter[1] * filter[2] != 1 || product(strides) == 1)
    return rewriter.decline("no 1x1 convolution with a stride, of a fixed shape");
  Value picked = rewriter.op<StridedSliceOp>({op.getInput(), rewriter.ints({0, 0, 0, 0}),
                                              rewriter.ints(loadedSizes(op.getInput())),
                                              rewriter.ints(strides)});
  return rewriter.replaceWith(rewriter.recreate(op, {picked, op.getFilter(), op.getBias()},
                                                {{"stride_h", 1}, {"stride_w", 1}}));
}

// leaky_relu(x)  ->  relu(x) + minimum(x, 0) * alpha
LogicalResult spellOutLeak(LeakyReluOp op, Rewriter &rewriter) {
  if (!givesFloat32(op))
    return rewriter.decline("it is quantised");
  Value leak = rewriter.mul(rewriter.minimum(op.getInput(), 0), op.getAlpha());
  return rewriter.replaceWith(rewriter.add(rewriter.op<ReluOp>(op.getInput()), leak));
}

// pool(pad(x))  ->  pool(copy(pad(x)))
LogicalResult separatePadding(Operation *op, Rewriter &rewriter) {
  if (!isa<AveragePool2DOp, MaxPool2DOp>(op) ||
      !llvm::isa_and_present<PadOp, PadV2Op>(op->getOperand(0).getDefiningOp()))
    return rewriter.decline("no pool after a pad");
  return rewriter.replaceWith(rewriter.recreate(op, copyOnGpu(rewriter, op->getOperand(0))));
}

const Rewrite separatedPaddings(group::forms, "separate-padding", separatePadding);
const Rewrite subsampledInputs(group::forms, "subsample-first", subsampleFirst);
const Rewrite spelledLeaks(group::forms, "spell-out-leak", spellOutLeak);

} // namespace
} // namespace graphkiln::runtime
