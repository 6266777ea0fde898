#include "optimize/Permutation.h"
#include "optimize/layout/Relayout.h"

namespace graphkiln::optimizer {
namespace {

/// The first of the operand's axes that the reshape makes into its last one.
std::optional<int64_t> firstFlattenedAxis(Operation *flatten) {
  Shape from = shapeOf(flatten->getOperand(0));
  Shape to = shapeOf(flatten->getResult(0));
  if (!from.hasRank() || !to.hasRank() || to.rank() == 0 || !to[-1].isStatic() || to[-1] == 0)
    return std::nullopt;
  for (int64_t axis = 0; axis < from.rank(); ++axis)
    if (productOf(ArrayRef(from.dims()).drop_front(axis)) == to[-1])
      return axis;
  return std::nullopt;
}

/// Skips ops that treat all elements alike, such as a quantize and dequantize pair.
Value afterUnaryOps(Value value) {
  constexpr int longestChain = 4;
  for (int i = 0; i < longestChain; ++i) {
    Operation *user = soleUser(value);
    if (!user || !infoOf(user) || infoOf(user)->role != Role::Unary ||
        hasSeveralScales(user->getResult(0)))
      break;
    value = user->getResult(0);
  }
  return value;
}

/// Such scales would have to be reordered too.
bool hasScalesAlongRows(Value filter) {
  Value stored = undequantized(filter);
  auto type = dyn_cast<mlir::quant::UniformQuantizedPerAxisType>(elementTypeOf(stored));
  return hasSeveralScales(stored) && (!type || type.getQuantizedDimension() != 0);
}

/// `filter` has a row for each unit, which is a tensor of `sizes`.
Value permuteRows(Builder &b, Value filter, Ints sizes, ArrayRef<int64_t> permutation) {
  Ints matrix = shapeOf(filter).sizes();
  sizes.insert(sizes.begin(), matrix.front());
  Ints order{0};
  for (int64_t axis : permutation)
    order.push_back(axis + 1);
  return b.reshape(b.transpose(b.reshape(filter, sizes), order), matrix);
}

// dense(flatten(transpose(x)), w)  ->  dense(flatten(x), w with its columns reordered)
// Holds when the transpose stays within the flattened axes, and only dense layers with weights of
// their own read the result.
LogicalResult flattenIntoDense(ReshapeOp flatten, Rewriter &rewriter) {
  Operation *transpose = flatten.getInput().getDefiningOp();
  std::optional<Ints> permutation = permutationOf(transpose);
  if (!permutation)
    return rewriter.decline("no transpose before it");
  auto layers = denseLayersAfterFlatten(flatten, *permutation);
  if (!layers)
    return rewriter.decline("no dense layers that can make up for the transpose");

  int64_t first = *firstFlattenedAxis(flatten);
  Ints sizes(ArrayRef(shapeOf(flatten.getInput()).sizesOrDynamic()).drop_front(first));
  Ints undo = withoutAxes(inverse(*permutation), sequence(0, first));
  mlir::PatternRewriter &driver = rewriter.patternRewriter();
  Value flat = rewriter.reshapeTo(transpose->getOperand(0), flatten.getShape());
  for (FullyConnectedOp layer : *layers) {
    driver.setInsertionPoint(layer);
    Value filter = permuteRows(rewriter, layer.getFilter(), sizes, undo);
    driver.modifyOpInPlace(layer, [&] { layer.getFilterMutable().assign(filter); });
  }
  return rewriter.replaceWith(flat);
}

const Rewrite flattenIntoDenseRule(group::fuse, "flatten-into-dense", flattenIntoDense);

} // namespace

std::optional<SmallVector<FullyConnectedOp>>
denseLayersAfterFlatten(Operation *flatten, ArrayRef<int64_t> permutation) {
  std::optional<int64_t> first =
      isa<ReshapeOp>(flatten) && isReshape(flatten) ? firstFlattenedAxis(flatten) : std::nullopt;
  if (!first || !llvm::equal(permutation.take_front(*first), sequence(0, *first)))
    return std::nullopt;
  Value rows = afterUnaryOps(flatten->getResult(0));
  SmallVector<FullyConnectedOp> layers;
  for (mlir::OpOperand &use : rows.getUses()) {
    auto layer = dyn_cast<FullyConnectedOp>(use.getOwner());
    if (!layer || use.getOperandNumber() != 0 || !isFloat32(layer.getFilter()) ||
        !isFreeToChange(layer.getFilter()) || hasScalesAlongRows(layer.getFilter()) ||
        shapeOf(layer.getFilter())[-1] != shapeOf(flatten->getResult(0))[-1])
      return std::nullopt;
    layers.push_back(layer);
  }
  return layers;
}

} // namespace graphkiln::optimizer
