#include "lite/ShapeRules.h"
#include "lite/Versions.h"

namespace graphkiln::lite::shapes {
namespace {

Shape reduced(const Shape &input, ArrayRef<int64_t> axes, bool keepDims) {
  // The runtime leaves a scalar as it is, whatever the axes.
  if (input.rank() == 0)
    return input;
  SmallVector<bool> isReduced(input.rank());
  for (int64_t axis : axes)
    isReduced[normalizeAxis(axis, input.rank())] = true;
  Dims dims;
  for (auto [dim, goes] : llvm::zip(input.dims(), isReduced))
    if (!goes || keepDims)
      dims.push_back(goes ? Dim(1) : dim);
  return dims;
}

Shapes reduction(const ShapeQuery &q) {
  Shape input = q.shape(0);
  if (!input.hasRank())
    return {input};
  bool keepDims = q.option("keep_dims") != 0;
  if (std::optional<Ints> axes = q.ints(1))
    return {reduced(input, *axes, keepDims)};
  if (keepDims || input.rank() == 0)
    return {Shape::anonymous(input.rank())};
  // Several axes might name the same one.
  return {q.shape(1).elementCount() == 1 ? Shape::anonymous(input.rank() - 1) : Shape::unranked()};
}

Shapes argExtremum(const ShapeQuery &q) {
  Shape input = q.shape(0);
  if (!input.hasRank())
    return {input};
  require(input.rank() > 0, "the input must not be a scalar");
  Dim axis = q.scalar(1);
  return {axis.isStatic() ? reduced(input, axis.size(), false)
                          : Shape::anonymous(input.rank() - 1)};
}

Shapes topK(const ShapeQuery &q) {
  Shape input = q.shape(0);
  if (!input.hasRank())
    return {input, input};
  Dim k = q.scalar(1);
  require(!input[-1].isStatic() || !k.isStatic() || k.size() <= input[-1].size(), "the top ", k,
          " cannot be taken from shape ", input);
  Dims dims = input.dims();
  dims.back() = k;
  return {dims, dims};
}

Shapes cumsum(const ShapeQuery &q) {
  Shape input = q.shape(0);
  if (Dim axis = q.scalar(1); input.hasRank() && axis.isStatic())
    normalizeAxis(axis.size(), input.rank());
  return {input};
}

Shape segments(const Shape &input, const Shape &ids, const Dim &count) {
  if (!input.hasRank() || !ids.hasRank())
    return Shape::unranked();
  merge(ArrayRef(input.dims()).take_front(ids.rank()), ids);
  Dims dims{count};
  llvm::append_range(dims, ArrayRef(input.dims()).drop_front(ids.rank()));
  return dims;
}

Shapes segmentSum(const ShapeQuery &q) {
  Dim count = Dim::anonymous();
  if (const Tensor *ids = q.tensor(1))
    count = ids->size() == 0 ? 0 : checkedAdd(ids->toInts().back(), 1);
  return {segments(q.shape(0), q.shape(1, 1), count)};
}

Shapes unsortedSegment(const ShapeQuery &q) {
  return {segments(q.shape(0), q.shape(1), q.scalar(2))};
}

} // namespace
} // namespace graphkiln::lite::shapes

#define GET_OP_CLASSES
#include "lite/Reduction.cpp.inc"

void graphkiln::lite::LiteDialect::addReductionOps() {
  addBuiltins<
#define GET_OP_LIST
#include "lite/Reduction.cpp.inc"
      >();
}
