// Keeps tensors that are known to be empty away from kernels, many of which reject them.

#include "decompose/array/Axes.h"
#include "runtime/legalize/KernelLimits.h"

namespace graphkiln::runtime {
namespace {

using namespace lite;

bool isEmpty(Value value) { return !isAbsent(value) && shapeOf(value).elementCount() == 0; }

// op(...): tensor<0x3>  ->  const
// Holds for a pure builtin whose results are all static and empty.
LogicalResult foldEmptyResults(Operation *op, Rewriter &rewriter) {
  auto isKnown = [](Value result) { return isEmpty(result) && shapeOf(result).isStatic(); };
  if (!infoOf(op) || op->getNumResults() == 0 || !llvm::all_of(op->getResults(), isKnown))
    return rewriter.decline("a result may have elements");
  if (!mlir::isMemoryEffectFree(op))
    return rewriter.decline("the op has effects");
  Values constants;
  for (Value result : op->getResults())
    constants.push_back(rewriter.constant(Tensor::zeros(dtypeOf(result), shapeOf(result).sizes()),
                                          elementTypeOf(result)));
  return rewriter.replaceWith(constants);
}

// concatenation(a, empty, b)  ->  concatenation(a, b)
LogicalResult dropEmptyParts(ConcatenationOp op, Rewriter &rewriter) {
  Values parts;
  for (Value part : op.getInputs())
    if (!shapeOf(part).hasRank() || shapeOf(part)[op.getAxis()] != 0)
      parts.push_back(part);
  if (parts.empty() || parts.size() == op.getInputs().size())
    return rewriter.decline("no part is empty, or all are");
  if (parts.size() == 1 && activationOf(op) == Activation::None && !isQuantized(op.getOutput()))
    return rewriter.replaceWith(parts);
  return rewriter.replaceWith(rewriter.recreate(op, parts));
}

// batch_matmul(empty, empty)  ->  fill(0)
// Holds when the result has a static shape.
LogicalResult zeroEmptyProduct(BatchMatMulOp op, Rewriter &rewriter) {
  Value result = op.getOutput();
  if (!isEmpty(op.getLhs()) || !shapeOf(result).isStatic() || isQuantized(result))
    return rewriter.decline("no empty sum of a static shape");
  return rewriter.replaceWith(rewriter.fill(rewriter.ints(shapeOf(result).sizes()),
                                            array::zeroScalar(rewriter, dtypeOf(result))));
}

const Rewrite results("legalize", "fold-empty-results", foldEmptyResults, 5);
const Rewrite parts("legalize", "drop-empty-parts", dropEmptyParts, 4);
const Rewrite products("legalize", "zero-empty-product", zeroEmptyProduct, 4);

} // namespace
} // namespace graphkiln::runtime
