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

/// Whether the use is the right side of a float product, as one matrix for all rows of the left.
bool isMatrixOfProduct(mlir::OpOperand &use) {
  auto op = dyn_cast<BatchMatMulOp>(use.getOwner());
  if (!op || use.getOperandNumber() != 1 || op.getAdjX() || !isFloat32(op.getLhs()) ||
      !isFloat32(op.getRhs()))
    return false;
  Shape rows = shapeOf(op.getLhs());
  Shape matrix = shapeOf(op.getRhs());
  return rows.hasRank() && matrix.isStatic() && rows.rank() >= matrix.rank() &&
         matrix.elementCount() != 0 && matrix.elementCount() == matrix[-2] * matrix[-1];
}

Value asFilter(Builder &b, BatchMatMulOp op) {
  Ints sizes = shapeOf(op.getRhs()).sizes();
  Value matrix = b.reshape(op.getRhs(), ArrayRef(sizes).take_back(2));
  return op.getAdjY() ? matrix : b.transpose(matrix, {1, 0});
}

Value asDense(Builder &b, BatchMatMulOp op, Value filter) {
  return b.op<FullyConnectedOp>({op.getLhs(), filter},
                                {{"keep_num_dims", rankOf(op.getLhs()) > 2}});
}

// batch_matmul(x, w)  ->  fully_connected(x, transpose(w))
// Holds in float32 when w is one constant matrix that need not be stored twice. The products that
// share it, as the steps of an unrolled loop do, change together.
LogicalResult matMulAsDense(BatchMatMulOp op, Rewriter &rewriter) {
  Value weights = op.getRhs();
  if (!isWeights(weights) || !isMatrixOfProduct(op.getRhsMutable()))
    return rewriter.decline("no float rows times one matrix of weights");
  if (op.getAdjY() || isFreeToChange(weights))
    return rewriter.replaceWith(asDense(rewriter, op, asFilter(rewriter, op)));
  auto isAlike = [](mlir::OpOperand &use) {
    return isMatrixOfProduct(use) && !cast<BatchMatMulOp>(use.getOwner()).getAdjY();
  };
  // Asking for only one of the users keeps the work linear.
  if (*weights.user_begin() != op || !llvm::all_of(weights.getUses(), isAlike))
    return rewriter.decline("the weights are also needed as they are");

  mlir::PatternRewriter &driver = rewriter.patternRewriter();
  auto products = llvm::to_vector(weights.getUsers());
  driver.setInsertionPointAfterValue(weights);
  Value filter = asFilter(rewriter, op);
  for (Operation *product : products) {
    driver.setInsertionPoint(product);
    rewriter.setLocation(product->getLoc());
    driver.replaceOp(product, asDense(rewriter, cast<BatchMatMulOp>(product), filter));
  }
  return mlir::success();
}

// reshape(dense(reshape(x)))  ->  dense(x),  or else dense(reshape(x))
// Holds in float32 when the last reshape leaves the units alone, and nothing else reads the layer.
LogicalResult keepLeadingAxes(ReshapeOp op, Rewriter &rewriter) {
  auto dense = soleProducer<FullyConnectedOp>(op.getInput());
  if (!matchWeighted(dense))
    return rewriter.decline("no float dense layer of its own");
  Shape filter = shapeOf(dense.getFilter());
  Shape result = shapeOf(op.getOutput());
  if (!result.hasRank() || result.rank() < 2 || result[-1] != filter[0])
    return rewriter.decline("the reshape changes the last axis");
  Dims rows = result.dims();
  rows.back() = filter[1];

  Value input = dense.getInput();
  Value source = isReshape(input.getDefiningOp()) ? input.getDefiningOp()->getOperand(0) : input;
  std::optional<Ints> sizes = reshapeSizes(rows);
  if (shapeOf(source) == Shape(rows))
    input = source;
  else if (source != input && input.hasOneUse() && sizes && result.rank() <= highestCommonRank)
    input = rewriter.reshape(source, *sizes);
  else if (result.rank() > 2)
    return rewriter.decline("the input would need a reshape of its own");
  rewriter.absorb(dense.getOperation());
  return rewriter.replaceWith(rewriter.recreate(dense, operandsWith(dense, 0, input),
                                                {{"keep_num_dims", result.rank() > 2}}));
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

const Rewrite absorbTransposeRule(group::fuse, "absorb-matmul-transpose", absorbTranspose, 2);
const Rewrite matMulAsDenseRule(group::fuse, "matmul-as-dense", matMulAsDense);
const Rewrite keepLeadingAxesRule(group::fuse, "drop-dense-reshapes", keepLeadingAxes);
const Rewrite dropRowReshapeRule(group::fuseLate, "drop-dense-reshapes", dropRowReshape);

} // namespace
} // namespace graphkiln::optimizer
