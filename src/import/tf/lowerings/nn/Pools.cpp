#include "decompose/array/Indexing.h"
#include "decompose/nn/Convolution.h"
#include "decompose/nn/Pooling.h"
#include "import/tf/lowerings/nn/Layout.h"

namespace graphkiln::tf {
namespace {

nn::Pool poolOf(const Layout &layout, ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides) {
  return {layout.spatial(sizes), layout.window(strides)};
}

nn::Pool poolOf(const Node &node, const Layout &layout) {
  return poolOf(layout, node.intsAttr("ksize"), node.intsAttr("strides"));
}

/// TensorFlow pools across channels only in whole, separate groups.
Value maxOfChannelGroups(Builder &b, Value input, int64_t size) {
  Value shape = b.vector({array::sizesOf(b, input, 0, 3), b.floorDiv(b.dim(input, 3), size), size});
  return b.reduce<lite::ReduceMaxOp>(b.reshapeTo(input, shape), {4});
}

Values maxPool(const Node &node, Builder &b) {
  bool fromInputs = node.op() == "MaxPoolV2";
  Ints sizes = fromInputs ? node.intsInput(1) : node.intsAttr("ksize");
  Ints strides = fromInputs ? node.intsInput(2) : node.intsAttr("strides");
  Layout layout(node, std::ssize(sizes) - 2);
  if (!hasChannelsFirst(node) && sizes.size() == 4 && sizes[3] > 1 && sizes == strides &&
      product(sizes) == sizes[3] && node.stringAttr("padding") != "EXPLICIT") {
    node.ignoreAttrs({"explicit_paddings"});
    return {maxOfChannelGroups(b, node.input(0), sizes[3])};
  }
  return {layout.leave(
      b, nn::maxPool(b, layout.enter(b, node.input(0)), poolOf(layout, sizes, strides)))};
}

Values averagePool(const Node &node, Builder &b) {
  Layout layout(node, std::ssize(node.intsAttr("ksize")) - 2);
  return {
      layout.leave(b, nn::averagePool(b, layout.enter(b, node.input(0)), poolOf(node, layout)))};
}

/// The flat position of each element among the axes from `first` on.
Value flatPositions(Builder &b, Value input, int64_t first) {
  int64_t rank = lite::rankOf(input);
  return b.reshapeTo(b.range(array::countOf(b, input, first, rank)),
                     array::sizesOf(b, input, first, rank));
}

Values maxPoolWithArgmax(const Node &node, Builder &b) {
  Value input = node.input(0);
  int64_t first = node.boolAttr("include_batch_in_index", false) ? 0 : 1;
  auto [maxima, found] = nn::maxPoolWithPositions(b, input, flatPositions(b, input, first),
                                                  poolOf(node, Layout(node, 2)));
  return {maxima, b.cast(found, node.typeAttr("Targmax", DType::Int64))};
}

/// Each gradient goes to the first maximum of its window.
Values maxPoolGradient(const Node &node, Builder &b) {
  Layout layout(node, rankOf(node.input(2)) - 2);
  Value input = layout.enter(b, node.input(0));
  nn::Pool pool = node.op() == "MaxPoolGradV2"
                      ? poolOf(layout, node.intsInput(3), node.intsInput(4))
                      : poolOf(node, layout);
  Value found = nn::maxPoolWithPositions(b, input, flatPositions(b, input, 0), pool).second;
  Value sums = array::combineSegments(b, layout.enter(b, node.input(2)), found,
                                      array::countOf(b, input), array::Combiner::Add);
  return {layout.leave(b, b.reshapeTo(sums, b.shape(input)))};
}

Values gradientAtPositions(const Node &node, Builder &b) {
  node.ignoreAttrs({"ksize", "strides", "padding"});
  Value input = node.input(0);
  Value found = b.cast(node.input(2), DType::Int32);
  if (!node.boolAttr("include_batch_in_index", false))
    found = b.add(found, b.mul(array::positionsAlong(b, found, 0), array::countOf(b, input, 1, 4)));
  Value sums = array::combineSegments(b, node.input(1), found, array::countOf(b, input),
                                      array::Combiner::Add);
  return {b.reshapeTo(sums, b.shape(input))};
}

/// Each gradient is shared evenly by the elements of its window.
Values averagePoolGradient(const Node &node, Builder &b) {
  int64_t spatialRank = node.op() == "AvgPoolGrad" ? 2 : 3;
  Layout layout(node, spatialRank);
  nn::Pool pool = poolOf(node, layout);
  Value gradient = layout.enter(b, node.input(1));
  Values shape = b.unpack(b.reshape(node.input(0), {spatialRank + 2}), 0);
  ArrayRef<Value> sizes = ArrayRef(shape).slice(layout.firstSpatialAxis(), spatialRank);
  Value one = b.scalarLike(gradient, 1);
  Value counts = nn::sumPool(b, b.fill(b.vector({1, array::vectorOf(b, sizes), 1}), one), pool);
  int64_t channels = lite::shapeOf(gradient)[-1].size();
  Value filter = b.fill(b.vector({channels, b.ints(pool.sizes), 1}), one);
  return {layout.leave(b, nn::transposedConvolution(b, b.div(gradient, counts), filter, {},
                                                    pool.window, sizes, channels))};
}

const Lowerings poolsLowerings{
    {"MaxPool MaxPoolV2 MaxPool3D", maxPool},
    {"AvgPool AvgPool3D", averagePool},
    {"MaxPoolWithArgmax", maxPoolWithArgmax},
    {"MaxPoolGrad MaxPoolGradV2 MaxPool3DGrad", maxPoolGradient},
    {"MaxPoolGradWithArgmax", gradientAtPositions},
    {"AvgPoolGrad AvgPool3DGrad", averagePoolGradient},
};

} // namespace
} // namespace graphkiln::tf
