// Ops that make a tensor from sizes and numbers. What PyTorch leaves unset is 0.

#include "decompose/array/Ranges.h"
#include "decompose/array/Sorting.h"
#include "decompose/array/StridedSlice.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

Value wantedShape(const Node &node, Builder &b) {
  node.ignoreAttrs({"self", "stride", "physical_layout"});
  if (node.has("size"))
    return vectorOf(b, node.sizes("size"));
  return node.has("self") ? b.shape(node.raw(0)) : b.ints({});
}

Values filled(const Node &node, Builder &b) {
  Value value = b.scalar(node.op().contains("ones") ? 1 : 0, node.type());
  for (StringRef key : {"fill_value", "value", "s"})
    if (node.has(key))
      value = b.reshape(node.tensor(key, node.type()), {});
  return {b.fill(wantedShape(node, b), value)};
}

/// Keeps the elements that the tensor has, in their order in memory.
Values resized(const Node &node, Builder &b) {
  Value shape = node.has("size") ? vectorOf(b, node.sizes("size")) : b.shape(node.input(1));
  const Declaration &own = node.declared(node.at(0));
  int64_t count = node.result().shape().elementCount().size();
  auto strideOf = [](const Size &size) { return size.number; };
  if (count > shapeOf(node.self()).elementCount().size() ||
      !llvm::is_sorted(llvm::map_range(own.strides, strideOf), std::greater()))
    unsupported("it may read memory outside its tensor");
  return {b.reshapeTo(b.slice(array::flatten(b, node.self()), 0, 0, count), shape)};
}

Values arange(const Node &node, Builder &b) {
  auto bound = [&](StringRef key, DType type, double fallback) {
    return node.has(key) ? node.tensor(key, type) : b.scalar(fallback, type);
  };
  auto areAll = [&](auto test) {
    return llvm::all_of(std::array{"start", "end", "step"},
                        [&](StringRef key) { return !node.has(key) || test(node.tensor(key)); });
  };
  bool areIntegers = areAll([](Value x) { return !isFloat(dtypeOf(x)); });
  DType type =
      areIntegers ? (areAll(array::holdsSizes) ? DType::Int32 : DType::Int64) : node.type();
  Value start = bound("start", type, 0);
  Value end = bound("end", type, 0);
  Value step = bound("step", type, 1);
  if (type == DType::Int32 && splatOf(start) == 0.0 && splatOf(step) == 1.0)
    return {b.range(end)};
  Value length;
  if (Dim known = node.result().shape()[0]; known.isStatic())
    length = b.intScalar(known.size());
  else if (areIntegers)
    length = toInt32(b, b.maximum(nn::negate(b, b.floorDiv(b.sub(start, end), step)), 0));
  else if (array::dividesExactly(step))
    length = array::rangeLength(b, start, end, step);
  else
    unsupported("float32 could miscount a range whose bounds are not constant");
  return {array::steps(b, start, step, length)};
}

/// Counts from the nearer end, so that both ends are exact.
Values linspace(const Node &node, Builder &b) {
  DType type = node.type() == DType::Float64 ? DType::Float64 : DType::Float32;
  Value start = node.input(0, type);
  Value end = node.input(1, type);
  Value count = node.size("steps");
  Value last = b.cast(b.maximum(b.sub(count, 1), 1), type);
  Value step = b.div(b.sub(end, start), last);
  Value places = b.cast(b.range(count), type);
  Value points = b.select(b.less(b.mul(places, 2), last), b.add(start, b.mul(places, step)),
                          b.sub(end, b.mul(b.sub(last, places), step)));
  return {node.op() == "logspace" ? b.binary<PowOp>(node.number("base", 10), points) : points};
}

Values eye(const Node &node, Builder &b) {
  Value rows = b.expandDims(b.range(node.size("n")), 1);
  return {b.equal(rows, b.range(node.size(node.has("m") ? "m" : "n")))};
}

/// `a0 - a1 cos(t) + a2 cos(2t)`
Values cosineWindow(const Node &node, Builder &b) {
  int64_t length = node.integer("window_length");
  bool isBlackman = node.op() == "blackman_window";
  bool isHamming = node.op() == "hamming_window";
  double first = node.number("alpha", isHamming ? 0.54 : (isBlackman ? 0.42 : 0.5));
  double second = node.number("beta", isHamming ? 0.46 : 0.5);
  auto period = static_cast<double>(node.boolAttr("periodic", true) ? length : length - 1);
  if (length == 1)
    return {b.scalar(1, node.type())};
  Value angle = b.mul(b.cast(b.range(length), node.type()), 2 * std::numbers::pi / period);
  Value window = b.sub(first, b.mul(b.op<CosOp>(angle), second));
  return {isBlackman ? b.add(window, b.mul(b.op<CosOp>(b.mul(angle, 2)), 0.08)) : window};
}

template <typename Op> Values random(const Node &node, Builder &b) {
  return {b.op<Op>(wantedShape(node, b))};
}

Values randomPermutation(const Node &node, Builder &b) {
  Value keys = b.op<RandomUniformOp>(b.vector({node.size("n")}));
  return {array::sort(b, keys, 0, array::Order::Descending).indices};
}

constexpr const char *ownGenerator = "The numbers come from the runtime's generator.";

const Lowerings factoryLowerings = {
    anyType("zeros ones full empty empty_strided empty_permuted zeros_like ones_like full_like "
            "empty_like new_zeros new_ones new_full new_empty new_empty_strided fill zero "
            "scalar_tensor",
            filled),
    view("resize resize_as", resized, nullptr, Sharing::Perhaps,
         "To a static size that is no larger."),
    {"arange", arange},
    {"linspace logspace", linspace},
    {"eye", eye},
    {"hann_window hamming_window blackman_window", cosineWindow},
    {"rand rand_like", random<RandomUniformOp>, ownGenerator},
    {"randn randn_like", random<RandomStandardNormalOp>, ownGenerator},
    {"randperm", randomPermutation, ownGenerator},
};

} // namespace
} // namespace graphkiln::torch
