#include "lite/ShapeRules.h"
#include "lite/Versions.h"

namespace graphkiln::lite::shapes {
namespace {

Dims joined(std::initializer_list<ArrayRef<Dim>> parts) {
  Dims dims;
  for (ArrayRef<Dim> part : parts)
    llvm::append_range(dims, part);
  return dims;
}

void requireIndices(const ShapeQuery &q, unsigned operand) {
  DType type = dtypeOf(q.operation()->getOperand(operand));
  require(isInteger(type), "indices must be integers, not ", type);
}

Shapes gather(const ShapeQuery &q) {
  requireIndices(q, 1);
  Shape input = q.shape(0);
  Shape indices = q.shape(1);
  if (!input.hasRank() || !indices.hasRank())
    return {Shape::unranked()};
  int64_t axis = normalizeAxis(q.option("axis"), input.rank());
  int64_t batch = q.option("batch_dims");
  batch += batch < 0 ? indices.rank() : 0;
  require(batch >= 0 && batch <= axis && batch <= indices.rank(), "batch_dims is out of range");
  ArrayRef<Dim> data = input.dims();
  merge(data.take_front(batch), ArrayRef(indices.dims()).take_front(batch));
  return {joined({data.take_front(axis), ArrayRef(indices.dims()).drop_front(batch),
                  data.drop_front(axis + 1)})};
}

/// The shape of the slices that `indices` pick from a tensor of shape `whole`.
Shape slicesAt(const Shape &whole, const Shape &indices) {
  if (!whole.hasRank() || !indices.hasRank() || !indices[-1].isStatic())
    return Shape::unranked();
  require(indices[-1].size() <= whole.rank(), "indices of shape ", indices, " do not fit shape ",
          whole);
  return joined({ArrayRef(indices.dims()).drop_back(),
                 ArrayRef(whole.dims()).drop_front(indices[-1].size())});
}

Shapes gatherNd(const ShapeQuery &q) {
  requireIndices(q, 1);
  return {slicesAt(q.shape(0), q.shape(1))};
}

Shapes scatterNd(const ShapeQuery &q) {
  requireIndices(q, 0);
  Shape result = q.shapeIn(2);
  merge(slicesAt(result, q.shape(0)), q.shape(1));
  return {result};
}

Shapes dynamicUpdateSlice(const ShapeQuery &q) {
  requireIndices(q, 2);
  require(dtypeOf(q.operation()->getOperand(0)) == dtypeOf(q.operation()->getOperand(1)),
          "the update has another type than the input");
  Shape input = q.shape(0);
  if (!input.hasRank())
    return {input};
  Shape update = q.shape(1, input.rank());
  merge(q.shape(2, 1)[0], Dim(input.rank()));
  for (auto [whole, part] : llvm::zip(input.dims(), update.dims()))
    require(!whole.isStatic() || !part.isStatic() || part.size() <= whole.size(),
            "an update of shape ", update, " does not fit shape ", input);
  return {input};
}

Shapes sparseToDense(const ShapeQuery &q) {
  requireIndices(q, 0);
  return {q.shapeIn(1)};
}

Shapes oneHot(const ShapeQuery &q) {
  requireIndices(q, 0);
  Shape indices = q.shape(0);
  if (!indices.hasRank())
    return {indices};
  Dims dims = indices.dims();
  dims.insert(dims.begin() + normalizeAxis(q.option("axis"), indices.rank() + 1), q.scalar(1));
  return {dims};
}

Shapes where(const ShapeQuery &q) {
  Shape input = q.shape(0);
  return {{Dim::anonymous(), input.hasRank() ? Dim(input.rank()) : Dim::anonymous()}};
}

Shapes unique(const ShapeQuery &q) { return {Shape::anonymous(1), q.shape(0, 1)}; }

Shapes matrixDiag(const ShapeQuery &q) {
  Shape input = q.shape(0);
  return {input.hasRank() ? Shape(joined({input.dims(), input[-1]})) : input};
}

Shapes matrixSetDiag(const ShapeQuery &q) {
  Shape input = q.shape(0);
  if (!input.hasRank())
    return {input};
  Dim length = input[-1].isStatic() && input[-2].isStatic()
                   ? Dim(std::min(input[-1].size(), input[-2].size()))
                   : Dim::anonymous();
  merge(Shape(joined({ArrayRef(input.dims()).drop_back(2), length})), q.shape(1));
  return {input};
}

Shapes embeddingLookup(const ShapeQuery &q) {
  requireIndices(q, 0);
  Shape table = q.shape(1);
  if (!table.hasRank())
    return {table};
  require(table.rank() >= 2, "an embedding table must have at least two axes");
  return {joined({q.shape(0, 1)[0], ArrayRef(table.dims()).drop_front()})};
}

} // namespace
} // namespace graphkiln::lite::shapes

#define GET_OP_CLASSES
#include "lite/Indexing.cpp.inc"

void graphkiln::lite::LiteDialect::addIndexingOps() {
  addBuiltins<
#define GET_OP_LIST
#include "lite/Indexing.cpp.inc"
      >();
}
