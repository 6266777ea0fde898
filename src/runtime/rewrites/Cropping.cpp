#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

// transpose_conv(x) [same]  ->  slice(transpose_conv(x) [valid])
LogicalResult cropAfterwards(Operation *op, Rewriter &rewriter) {
  if (!isa<TransposeConvOp, Conv3DTransposeOp>(op) ||
      static_cast<Padding>(intOption(op, "padding")) != Padding::Same)
    return rewriter.decline("no transposed convolution that crops");
  Value filter = op->getOperand(1), input = op->getOperand(2);
  bool isFlat = isa<TransposeConvOp>(op);
  // The GPU, for which the flat one is rewritten, takes no computed slice.
  if (!shapeOf(filter).isStatic() ||
      (isFlat && !(shapeOf(input).isStatic() && shapeOf(op->getResult(0)).isStatic())))
    return rewriter.decline("a shape is not fixed");
  StringRef letters = isFlat ? "hw" : "dhw";
  Values wanted = rewriter.unpack(op->getOperand(0), 0);
  SmallVector<Operand> whole(wanted.begin(), wanted.end()), begins(wanted.size(), 0);
  for (auto [index, letter] : llvm::enumerate(letters)) {
    int64_t axis = static_cast<int64_t>(index) + 1;
    int64_t dilation = isFlat ? 1 : intOption(op, text("dilation_", letter));
    int64_t span = (loadedSizes(filter)[isFlat ? axis : axis - 1] - 1) * dilation + 1;
    int64_t stride = intOption(op, text("stride_", letter));
    Value reach = rewriter.add(rewriter.mul(rewriter.dim(input, axis), stride), span - stride);
    whole[axis] = rewriter.maximum(wanted[axis], reach);
    begins[axis] = rewriter.floorDiv(rewriter.sub(whole[axis], wanted[axis]), 2);
  }
  Values operands = operandsWith(op, 0, rewriter.vector(whole));
  Value uncropped = rewriter.recreate(op, operands, {{"padding", Padding::Valid}})[0];
  return rewriter.replaceWith(
      rewriter.op<SliceOp>({uncropped, rewriter.vector(begins), op->getOperand(0)}));
}

const Rewrite croppedResults(group::forms, "crop-afterwards", cropAfterwards);

} // namespace
} // namespace graphkiln::runtime
