#include "decompose/nn/Pooling.h"
#include "decompose/array/Indexing.h"
#include "decompose/nn/Elementary.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

nn::Pool poolOf(const Node &node, Value x) {
  nn::Pool pool;
  pool.sizes = node.intsAttr("kernel_shape");
  require(std::ssize(pool.sizes) == spatialRankOf(x), "kernel_shape ", pool.sizes,
          " does not fit shape ", shapeOf(x));
  pool.window = windowOf(node, spatialRankOf(x));
  pool.ceilMode = node.boolAttr("ceil_mode") && pool.window.padding == nn::Padding::Explicit;
  if (pool.window.padding != nn::Padding::Explicit &&
      llvm::any_of(pool.window.dilations, [](int64_t dilation) { return dilation > 1; }))
    unsupported(
        "ONNX and ONNX Runtime disagree on a dilated pool with auto_pad\ngive its pads instead");
  return pool;
}

Ints spatialAxes(Value x) { return sequence(2, 2 + spatialRankOf(x)); }

/// The flat position of each element, with the spatial axes in either order.
Value flatPositions(Builder &b, Value x, bool columnMajor) {
  Ints order = sequence(0, rankOf(x));
  if (columnMajor)
    std::reverse(order.begin() + 2, order.end());
  Value sizes = b.gather(b.shape(x), b.ints(order));
  return b.transpose(b.reshapeTo(b.range(array::countOf(b, x)), sizes), order);
}

Values maxPool(const Node &node, Builder &b) {
  Value x = node.input(0);
  nn::Pool pool = poolOf(node, x);
  bool columnMajor = node.boolAttr("storage_order");
  Value image = nn::toChannelsLast(b, x);
  if (!node.needsOutput(1))
    return {nn::toChannelsFirst(b, nn::maxPool(b, image, pool))};
  auto [maxima, positions] = nn::maxPoolWithPositions(
      b, image, nn::toChannelsLast(b, flatPositions(b, x, columnMajor)), pool);
  return {nn::toChannelsFirst(b, maxima), toInt64(b, nn::toChannelsFirst(b, positions))};
}

Values maxUnpool(const Node &node, Builder &b) {
  Value x = node.input(0);
  nn::Pool pool = poolOf(node, x);
  Values sizes = b.dims(x);
  for (auto [index, axis] : llvm::enumerate(nn::axesOf(pool.window, pool.sizes))) {
    int64_t overhang = axis.size - axis.stride - axis.before - axis.after;
    sizes[index + 2] = b.add(b.mul(sizes[index + 2], axis.stride), b.intScalar(overhang));
  }
  Value shape = vectorOf(b, sizes);
  // ONNX and ONNX Runtime disagree on which of two shapes the indices count in.
  if (node.hasInput(2) && symbolicInts(node.input(2)) != symbolicInts(shape))
    unsupported("an output_shape other than the default one is not supported");
  Value zeros = array::flatten(b, b.fill(shape, b.scalarLike(x, 0)));
  Value flat = array::scatterRows(b, zeros, node.sizesInput(1), x, array::Combiner::Replace);
  return {b.reshapeTo(flat, shape)};
}

/// `(sum |x|^p)^(1/p)`.
Value pNorm(const Node &node, Builder &b, Value x, function_ref<Value(Value)> sum) {
  auto p = static_cast<double>(node.intAttr("p", 2));
  require(p > 0, "p must be positive");
  if (p == 2)
    return b.op<SqrtOp>(sum(b.mul(x, x)));
  Value total = sum(nn::power(b, b.op<AbsOp>(x), b.scalarLike(x, p)));
  return nn::power(b, total, b.scalarLike(x, 1 / p));
}

Values lpPool(const Node &node, Builder &b) {
  nn::Pool pool = poolOf(node, node.input(0));
  Value norms = pNorm(node, b, nn::toChannelsLast(b, node.input(0)),
                      [&](Value powers) { return nn::sumPool(b, powers, pool); });
  return {nn::toChannelsFirst(b, norms)};
}

Values globalLpPool(const Node &node, Builder &b) {
  return {pNorm(node, b, node.input(0),
                [&](Value powers) { return b.reduce<SumOp>(powers, spatialAxes(powers), true); })};
}

Values globalMaxPool(const Node &node, Builder &b) {
  return {b.reduce<ReduceMaxOp>(node.input(0), spatialAxes(node.input(0)), true)};
}

const Lowerings poolingLowerings = {
    {"MaxPool", maxPool, "", OnQuantized::KeepScale},
    {"MaxUnpool", maxUnpool, "Only to the default output shape."},
    {"AveragePool",
     [](const Node &node, Builder &b) { return Values{averagePool(node, b, node.input(0))}; }},
    {"LpPool", lpPool},
    {"GlobalAveragePool", mapped<globalAveragePool>},
    {"GlobalMaxPool", globalMaxPool},
    {"GlobalLpPool", globalLpPool},
};

} // namespace

Value averagePool(const Node &node, Builder &b, Value x) {
  nn::Pool pool = poolOf(node, x);
  pool.countPadding = node.boolAttr("count_include_pad");
  return nn::toChannelsFirst(b, nn::averagePool(b, nn::toChannelsLast(b, x), pool));
}

Value globalAveragePool(Builder &b, Value x) { return b.reduce<MeanOp>(x, spatialAxes(x), true); }

} // namespace graphkiln::onnx
