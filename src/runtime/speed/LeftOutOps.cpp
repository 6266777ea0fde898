// Ops that XNNPACK leaves to the runtime's own kernels, in forms that it takes.

#include "optimize/Match.h"
#include "runtime/speed/Tuner.h"

namespace graphkiln::runtime {
using namespace lite;

// resize_nearest(x)  ->  reshape(concat(concat(x, x, ...) on the channels, ...) on the width)
// Holds when each fixed size grows by a power of two, which the kernel's float scale holds exactly.
void resizeByJoining(Operation *root, Tuner &tuner) {
  constexpr int64_t mostCopies = 16;
  // Both forms wait for memory, which the cost model knows least well.
  constexpr double share = 0.6;
  auto op = dyn_cast<ResizeNearestNeighborOp>(root);
  if (!op || op.getAlignCorners() || !optimizer::keepsElementType(op) ||
      !optimizer::hasRank(op.getInput(), 4) ||
      !(isFloat32(op.getInput()) ||
        (gridOf(op.getInput()) && bitWidth(dtypeOf(op.getInput())) == 8)))
    return;
  Ints from = shapeOf(op.getInput()).sizesOrDynamic();
  std::optional<Ints> to = optimizer::reshapeSizes(shapeOf(op.getOutput()));
  if (!to)
    return;
  for (int64_t axis : {1, 2})
    if (from[axis] <= 0 || (*to)[axis] <= 0 || (*to)[axis] % from[axis] != 0 ||
        !llvm::isPowerOf2_64((*to)[axis] / from[axis]) || (*to)[axis] > mostCopies * from[axis])
      return;
  if (from == *to)
    return;
  tuner.choose(root, {[&](Draft &b) {
                 Value y = op.getInput();
                 for (int64_t axis : {2, 1})
                   for (int64_t copies = (*to)[axis] / from[axis]; copies > 1; copies /= 4)
                     y = b.concat(Values(std::min<int64_t>(copies, 4), y), axis + 1);
                 return Values{b.reshape(y, *to)};
               }},
               share);
}

// op(int8 x)  ->  quantize(op(dequantize(x)))
// For slow integer kernels, and a product whose second operand has a zero point. Each op still
// rounds once.
void delegateInFloat(Operation *op, Tuner &tuner) {
  auto isInt8 = [](Value tensor) {
    return gridOf(tensor) && dtypeOf(tensor) == DType::Int8 && isComputed(tensor) &&
           shapeOf(tensor).hasRank();
  };
  if (!(hasSlowIntegerKernel(op) || isa<BatchMatMulOp>(op)) || tuner.options.integerOnly ||
      !llvm::all_of(tensorsOf(op), isInt8) || whyXnnpackDeclines(op).empty())
    return;
  Value result = op->getResult(0);
  tuner.choose(op, {[&](Draft &b) {
                 Values operands;
                 for (Value operand : op->getOperands())
                   operands.push_back(b.op<DequantizeOp>(operand));
                 SmallVector<Option> changes;
                 if (auto softmax = dyn_cast<SoftmaxOp>(op); softmax && softmax.getBeta() != 1) {
                   operands[0] = b.mul(operands[0], softmax.getBeta());
                   changes.emplace_back("beta", 1.0);
                 }
                 Value real = b.recreate(op, operands, changes, b.type(DType::Float32))[0];
                 return Values{b.typedOp<QuantizeOp>(elementTypeOf(result), real)};
               }});
}

} // namespace graphkiln::runtime
