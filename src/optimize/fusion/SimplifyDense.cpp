#include "optimize/Permutation.h"
#include "optimize/Weights.h"

namespace graphkiln::optimizer {
namespace {

bool swapsLastTwoAxes(Operation *op) {
  std::optional<Ints> permutation = permutationOf(op);
  if (!permutation || permutation->size() < 2)
    return false;
  std::swap(permutation->back(), permutation->end()[-2]);
  return isIdentity(*permutation);
}

// batch_matmul(x, transpose(y))  ->  batch_matmul(x, y) [adj_y]
// Holds in float32 when only the last two axes swap. XNNPACK does not take `adj_x`.
LogicalResult absorbTranspose(BatchMatMulOp op, Rewriter &rewriter) {
  Operation *transpose = op.getRhs().getDefiningOp();
  if (!isFloat32(op.getRhs()) || !swapsLastTwoAxes(transpose))
    return rewriter.decline("the right side is no transposed float matrix");
  return rewriter.replaceWith(
      rewriter.recreate(op, {op.getLhs(), transpose->getOperand(0)}, {{"adj_y", !op.getAdjY()}}));
}

// batch_matmul(x, w)  ->  fully_connected(x, transpose(w))
// Holds in float32 when w is one constant matrix that need not be stored twice.
LogicalResult matMulAsDense(BatchMatMulOp op, Rewriter &rewriter) {
  Value weights = op.getRhs();
  Shape input = shapeOf(op.getLhs());
  if (!isWeights(weights) || !isFloat32(op.getLhs()) || !isFloat32(weights) || op.getAdjX())
    return rewriter.decline("no float rows times weights");
  Ints sizes = shapeOf(weights).sizes();
  ArrayRef<int64_t> matrix = ArrayRef(sizes).take_back(2);
  if (!input.hasRank() || input.rank() < std::ssize(sizes) || product(sizes) == 0 ||
      product(matrix) != product(sizes))
    return rewriter.decline("the weights have a batch of their own");
  auto isAlike = [&](mlir::OpOperand &use) {
    auto other = dyn_cast<BatchMatMulOp>(use.getOwner());
    return other && use.getOperandNumber() == 1 && !other.getAdjX() && !other.getAdjY();
  };
  bool allUsersFollow = constantOf(weights) && llvm::all_of(weights.getUses(), isAlike);
  if (!op.getAdjY() && !isFreeToChange(weights) && !allUsersFollow)
    return rewriter.decline("the weights are also needed as they are");

  Value filter = rewriter.reshape(weights, matrix);
  if (!op.getAdjY())
    filter = rewriter.transpose(filter, {1, 0});
  Value dense =
      rewriter.op<FullyConnectedOp>({op.getLhs(), filter}, {{"keep_num_dims", input.rank() > 2}});
  return rewriter.replaceWith(dense);
}

// reshape(dense(reshape(x)))  ->  dense(x) [keep_num_dims]
// Holds in float32 when the reshapes leave the last axis alone, and the second undoes the first.
LogicalResult keepLeadingAxes(ReshapeOp op, Rewriter &rewriter) {
  auto dense = soleProducer<FullyConnectedOp>(op.getInput());
  if (!matchWeighted(dense))
    return rewriter.decline("no float dense layer of its own");
  Operation *flatten = dense.getInput().getDefiningOp();
  Shape filter = shapeOf(dense.getFilter());
  for (Value input :
       {isReshape(flatten) ? flatten->getOperand(0) : Value(), Value(dense.getInput())}) {
    if (!input || !shapeOf(input).hasRank() || rankOf(input) < 2 || shapeOf(input)[-1] != filter[1])
      continue;
    Dims result = shapeOf(input).dims();
    result.back() = filter[0];
    if (Shape(result) == shapeOf(op.getOutput())) {
      rewriter.absorb(dense.getOperation());
      return rewriter.replaceWith(rewriter.recreate(dense, operandsWith(dense, 0, input),
                                                    {{"keep_num_dims", result.size() > 2}}));
    }
  }
  return rewriter.decline("the result does not have the input's leading axes");
}

// dense(reshape(x))  ->  dense(x)
// Holds in float32 when the reshape keeps the last axis, and the layer joins the others anyway.
LogicalResult dropRowReshape(FullyConnectedOp op, Rewriter &rewriter) {
  Operation *reshape = op.getInput().getDefiningOp();
  if (!matchWeighted(op) || !isReshape(reshape) || !hasRank(op.getOutput(), 2))
    return rewriter.decline("no reshape before a float layer that gives a matrix");
  Shape source = shapeOf(reshape->getOperand(0));
  if (!source.hasRank() || source.rank() < 2 || source[-1] != shapeOf(op.getFilter())[1])
    return rewriter.decline("the reshape makes the rows");
  return rewriter.replaceWith(rewriter.recreate(op, operandsWith(op, 0, reshape->getOperand(0)),
                                                {{"keep_num_dims", false}}));
}

const Rewrite transposed(group::fuse, "absorb-matmul-transpose", absorbTranspose, 2);
const Rewrite dense(group::fuse, "matmul-as-dense", matMulAsDense);
const Rewrite leadingAxes(group::fuse, "drop-dense-reshapes", keepLeadingAxes);
const Rewrite rows(group::fuseLate, "drop-dense-reshapes", dropRowReshape);

} // namespace
} // namespace graphkiln::optimizer
