#include "builder/array/Axes.h"
#include "builder/nn/Pooling.h"
#include "tf/lowerings/nn/Layout.h"

namespace graphkiln::tf {
namespace {

nn::Pool poolOf(const Layout &layout, ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides) {
  return {layout.spatial(sizes), layout.window(strides)};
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
  Ints sizes = node.intsAttr("ksize");
  Layout layout(node, std::ssize(sizes) - 2);
  return {layout.leave(b, nn::averagePool(b, layout.enter(b, node.input(0)),
                                          poolOf(layout, sizes, node.intsAttr("strides"))))};
}

Values maxPoolWithArgmax(const Node &node, Builder &b) {
  Value input = node.input(0);
  int64_t first = node.boolAttr("include_batch_in_index", false) ? 0 : 1;
  Value positions = b.reshapeTo(b.range(array::countOf(b, input, first, 4)),
                                array::sizesOf(b, input, first, 4));
  auto [maxima, found] = nn::maxPoolWithPositions(
      b, input, positions, poolOf(Layout(node, 2), node.intsAttr("ksize"), node.intsAttr("strides")));
  return {maxima, b.cast(found, node.typeAttr("Targmax", DType::Int64))};
}

const Lowerings lowerings{
    {"MaxPool MaxPoolV2 MaxPool3D", maxPool},
    {"AvgPool AvgPool3D", averagePool},
    {"MaxPoolWithArgmax", maxPoolWithArgmax},
};

} // namespace
} // namespace graphkiln::tf
