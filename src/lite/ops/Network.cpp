#include "lite/ShapeRules.h"
#include "lite/Versions.h"

namespace graphkiln::lite::shapes {
namespace {

/// The number of window positions along the axis whose options end in `suffix`.
Dim windowCount(const ShapeQuery &q, const Dim &input, const Dim &window, StringRef suffix) {
  int64_t stride = q.option(text("stride_", suffix));
  std::string dilationName = text("dilation_", suffix);
  int64_t dilation = q.operation()->hasAttr(dilationName) ? q.option(dilationName) : 1;
  require(stride > 0 && dilation > 0, "strides and dilations must be positive");
  require(window != 0, "the window is empty");
  bool isSame = static_cast<Padding>(q.option("padding")) == Padding::Same;
  if (!isSame && !window.isStatic())
    return Dim::anonymous();
  int64_t span = isSame ? 1 : checkedAdd(checkedMul(window.size() - 1, dilation), 1);
  if (input.isStatic()) {
    require(input.size() + stride >= span, "a window of ", span, " does not fit a size of ", input);
    return (input.size() - span + stride) / stride;
  }
  if (std::optional<Dim> exact = input.dividedBy(stride); exact && span <= stride)
    return *exact;
  return Dim::derived("windows", {input, span, stride});
}

void checkBias(const ShapeQuery &q, unsigned operand, const Dim &channels) {
  if (q.has(operand))
    require(!differ(q.shape(operand).elementCount(), channels), "a bias of shape ",
            q.shape(operand), " does not fit ", channels, " output channels");
}

void checkChannels(const Shape &input, const Dim &expected, const Shape &filter) {
  require(!differ(input[-1], expected), "an input of shape ", input,
          " does not fit a filter of shape ", filter);
}

/// The groups of a convolution: how often `part` goes into `whole`, if both are static.
std::optional<int64_t> groupCount(const Dim &whole, const Dim &part, const Shape &input,
                                  const Shape &filter) {
  if (!whole.isStatic() || !part.isStatic())
    return std::nullopt;
  require(part.size() > 0 && whole.size() > 0 && whole.size() % part.size() == 0,
          "an input of shape ", input, " does not fit a filter of shape ", filter);
  return whole.size() / part.size();
}

Shapes conv2d(const ShapeQuery &q) {
  Shape input = q.shape(0, 4);
  Shape filter = q.shape(1, 4);
  if (std::optional<int64_t> groups = groupCount(input[3], filter[3], input, filter))
    groupCount(filter[0], *groups, input, filter);
  checkBias(q, 2, filter[0]);
  return {{input[0], windowCount(q, input[1], filter[1], "h"),
           windowCount(q, input[2], filter[2], "w"), filter[0]}};
}

Shapes depthwiseConv2d(const ShapeQuery &q) {
  Shape input = q.shape(0, 4);
  Shape filter = q.shape(1, 4);
  require(!differ(filter[0], 1), "a depthwise filter of shape ", filter, " must start with 1");
  groupCount(filter[3], input[3], input, filter);
  checkBias(q, 2, filter[3]);
  return {{input[0], windowCount(q, input[1], filter[1], "h"),
           windowCount(q, input[2], filter[2], "w"), filter[3]}};
}

Shapes conv3d(const ShapeQuery &q) {
  Shape input = q.shape(0, 5);
  Shape filter = q.shape(1, 5);
  checkChannels(input, filter[3], filter);
  checkBias(q, 2, filter[4]);
  return {{input[0], windowCount(q, input[1], filter[0], "d"),
           windowCount(q, input[2], filter[1], "h"), windowCount(q, input[3], filter[2], "w"),
           filter[4]}};
}

Shapes transposed(const ShapeQuery &q, int64_t rank, int64_t outputAxis) {
  Shape filter = q.shape(1, rank);
  Shape input = q.shape(2, rank);
  require(q.option("stride_h") > 0 && q.option("stride_w") > 0, "strides must be positive");
  checkChannels(input, filter[-1], filter);
  checkBias(q, 3, filter[outputAxis]);
  Dims known = Shape::anonymous(rank).dims();
  known.front() = input[0];
  known.back() = filter[outputAxis];
  return {merge(Shape(known), q.shapeIn(0))};
}

Shapes transposeConv(const ShapeQuery &q) { return transposed(q, 4, 0); }
Shapes conv3dTranspose(const ShapeQuery &q) { return transposed(q, 5, 3); }

Shapes fullyConnected(const ShapeQuery &q) {
  Shape input = q.shape(0);
  Shape filter = q.shape(1, 2);
  checkBias(q, 2, filter[0]);
  if (q.option("keep_num_dims") != 0) {
    if (!input.hasRank())
      return {input};
    checkChannels(input, filter[1], filter);
    Dims dims = input.dims();
    dims.back() = filter[0];
    return {dims};
  }
  Dim count = input.elementCount();
  std::optional<Dim> rows = count.dividedBy(filter[1]);
  require(rows || !count.isStatic() || !filter[1].isStatic(), "an input of shape ", input,
          " does not fit weights of shape ", filter);
  return {{rows.value_or(Dim::anonymous()), filter[0]}};
}

Shapes batchMatMul(const ShapeQuery &q) {
  Shape lhs = q.shape(0);
  Shape rhs = q.shape(1);
  if (!lhs.hasRank() || !rhs.hasRank())
    return {Shape::unranked()};
  require(lhs.rank() >= 2 && rhs.rank() >= 2, "shapes ", lhs, " and ", rhs, " are not matrices");
  int64_t lhsInner = q.option("adj_x") != 0 ? -2 : -1;
  int64_t rhsInner = q.option("adj_y") != 0 ? -1 : -2;
  require(!differ(lhs[lhsInner], rhs[rhsInner]), "matrices of shapes ", lhs, " and ", rhs,
          " cannot be multiplied");
  Dims dims =
      broadcast(ArrayRef(lhs.dims()).drop_back(2), ArrayRef(rhs.dims()).drop_back(2)).dims();
  dims.append({lhs[-3 - lhsInner], rhs[-3 - rhsInner]});
  return {dims};
}

Shapes pool(const ShapeQuery &q) {
  Shape input = q.shape(0, 4);
  int64_t height = q.option("filter_height");
  int64_t width = q.option("filter_width");
  require(height > 0 && width > 0, "the window is empty");
  return {{input[0], windowCount(q, input[1], height, "h"), windowCount(q, input[2], width, "w"),
           input[3]}};
}

Shapes alongLastAxis(const ShapeQuery &q) {
  Shape input = q.shape(0);
  require(!input.hasRank() || input.rank() > 0, "the input must not be a scalar");
  return {input};
}

Shapes image(const ShapeQuery &q) { return {q.shape(0, 4)}; }

Shape pairIn(const ShapeQuery &q, unsigned operand) {
  Shape pair = merge(Shape::anonymous(2), q.shapeIn(operand));
  require(pair[0] != 0 && pair[1] != 0, "sizes ", pair, " must be positive");
  return pair;
}

Shapes resize(const ShapeQuery &q) {
  Shape input = q.shape(0, 4);
  Shape size = pairIn(q, 1);
  require(input[1] != 0 && input[2] != 0, "an empty image cannot be resized");
  return {{input[0], size[0], size[1], input[3]}};
}

Shapes rfft2d(const ShapeQuery &q) {
  Shape input = q.shape(0);
  if (!input.hasRank())
    return {input};
  require(input.rank() >= 2, "the input must have at least two axes");
  Shape length = pairIn(q, 1);
  Dims dims = input.dims();
  dims.pop_back_n(2);
  dims.append({length[0], length[1].isStatic() ? Dim(length[1].size() / 2 + 1) : Dim::anonymous()});
  return {dims};
}

Shapes nonMaxSuppression(const ShapeQuery &q) {
  merge(q.shape(0, 2), Shape{q.shape(1, 1)[0], 4});
  Shapes results(q.operation()->getNumResults() - 1, Shape{q.scalar(2)});
  results.emplace_back();
  return results;
}

} // namespace
} // namespace graphkiln::lite::shapes

#define GET_OP_CLASSES
#include "lite/Network.cpp.inc"

void graphkiln::lite::LiteDialect::addNetworkOps() {
  addBuiltins<
#define GET_OP_LIST
#include "lite/Network.cpp.inc"
      >();
}
