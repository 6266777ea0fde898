// Dot products, convolutions and Fourier transforms.

#include "decompose/nn/Products.h"
#include "decompose/nn/Convolution.h"
#include "decompose/nn/Fourier.h"
#include "import/stablehlo/lowerings/Bilinear.h"

namespace graphkiln::stablehlo {
namespace {

/// Applies a product that is linear in both sides, in the type of the result.
Value multiplied(const Node &node, Builder &b, Value lhs, Value rhs,
                 function_ref<Value(Value, Value)> apply) {
  DType type = node.type();
  if (type == DType::Bool)
    return b.notEqual(apply(b.cast(lhs, DType::Float32), b.cast(rhs, DType::Float32)), 0);
  if (!isComplex(type))
    return apply(b.cast(lhs, type), b.cast(rhs, type));
  auto [x, y] = std::pair(nn::splitComplex(b, lhs), nn::splitComplex(b, rhs));
  return nn::joinComplex(b, {b.sub(apply(x.real, y.real), apply(x.imag, y.imag)),
                             b.add(apply(x.real, y.imag), apply(x.imag, y.real))});
}

/// Whether float32 holds every sum of `terms` products of these integers.
bool sumsExactly(const Node &node, const lite::Dim &terms) {
  auto largest = [&](size_t index) {
    Range range = node.interpreter.ranges.of(node.array(index).data);
    return std::max(-range.low, range.high);
  };
  return terms.isStatic() && largest(0) * largest(1) * static_cast<double>(terms.size()) <= 0x1p24;
}

/// Integers go through the runtime's float kernels where that is exact.
Value asFloats(const Node &node, Builder &b, Value lhs, Value rhs,
               function_ref<Value(Value, Value)> apply) {
  Value sums = apply(b.cast(lhs, DType::Float32), b.cast(rhs, DType::Float32));
  return b.cast(b.cast(sums, DType::Int32), node.type());
}

Arrays dotGeneral(const Node &node, Builder &b) {
  constexpr llvm::StringLiteral letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::array<int64_t, 2> ranks{node.array(0).rank(), node.array(1).rank()};
  if (ranks[0] + ranks[1] > std::ssize(letters))
    unsupported("the operands have too many axes");
  Ints batch = node.axesAttr("lhs_batching_dimensions", ranks[0]);
  Ints inner = node.axesAttr("lhs_contracting_dimensions", ranks[0]);
  Ints shared = joinedAxes(batch, inner);
  Ints partners = joinedAxes(node.intsAttrOf("rhs_batching_dimensions", std::ssize(batch)),
                             node.intsAttrOf("rhs_contracting_dimensions", std::ssize(inner)));
  std::string left = letters.take_front(ranks[0]).str();
  std::string right = letters.substr(ranks[0], ranks[1]).str();
  std::string result;
  for (int64_t axis : joinedAxes(batch, otherAxes(shared, ranks[0])))
    result += left[axis];
  for (int64_t axis : otherAxes(partners, ranks[1]))
    result += right[axis];
  lite::Dim terms = 1;
  for (auto [own, partner] : llvm::zip(shared, partners)) {
    right[partner] = left[own];
    lite::Dim size = merge(node.array(0).dim(own), node.array(1).dim(partner));
    terms = llvm::is_contained(inner, own) ? terms * size : terms;
  }
  if (batch.empty() && inner.size() == 1) {
    if (Value image = asBilinearResize(b, node.array(0), inner[0], node.array(1), partners[0]))
      return {b.moveAxis(image, inner[0], -1)};
    if (Value image = asBilinearResize(b, node.array(1), partners[0], node.array(0), inner[0]))
      return {b.moveAxis(image, partners[0], 0)};
  }
  auto apply = [&](Value x, Value y) {
    return nn::einsum(b, text(left, ',', right, "->", result), {x, y});
  };
  bool isSmall = isInteger(node.type()) && sumsExactly(node, terms);
  return {(isSmall ? asFloats : multiplied)(node, b, node.input(0), node.input(1), apply)};
}

struct Geometry {
  nn::Window window;
  /// An amount before and one after, for each spatial axis in turn.
  Values pads;
  Ints inputDilations;
  int64_t groups;
};

/// A dilated input, as JAX writes a transposed convolution. Null if the runtime's op cannot do it.
Value asTransposed(Builder &b, Value input, Value filter, const Geometry &geometry) {
  auto isOne = [](int64_t number) { return number == 1; };
  if (llvm::all_of(geometry.inputDilations, isOne) ||
      !llvm::all_of(geometry.window.strides, isOne) ||
      !llvm::all_of(geometry.pads, lite::constantOf) || geometry.groups != 1)
    return {};
  Ints pads = numbersOf(geometry.pads, "the padding");
  nn::Window window{.strides = geometry.inputDilations, .dilations = geometry.window.dilations};
  Values sizes;
  for (int64_t i = 0; i < std::ssize(window.strides); ++i) {
    int64_t reach = (shapeOf(filter)[i + 1].size() - 1) * window.dilations[i];
    if (pads[2 * i] > reach || shapeOf(input)[i + 1] == 0)
      return {};
    window.pads.append({reach - pads[2 * i], std::max<int64_t>(reach - pads[2 * i + 1], 0)});
    Value spread = b.mul(b.sub(b.dim(input, i + 1), 1), window.strides[i]);
    sizes.push_back(b.add(spread, b.intScalar(pads[2 * i] + pads[2 * i + 1] + 1 - reach)));
    filter = array::reverse(b, filter, i + 1);
  }
  return nn::transposedConvolution(b, input, filter, {}, window, sizes);
}

/// Channels come last, and the filter's outputs first.
Value convolved(Builder &b, Value input, Value filter, Geometry geometry) {
  if (rankOf(input) == 2) {
    geometry.window = {.strides = {1}, .dilations = {1}};
    return b.squeeze(nn::convolution(b, b.expandDims(input, 1), b.expandDims(filter, 1), {},
                                     geometry.window, geometry.groups),
                     1);
  }
  if (Value result = asTransposed(b, input, filter, geometry))
    return result;
  bool isPlain = llvm::all_of(geometry.pads, [](Value pad) { return splatOf(pad) >= 0; }) &&
                 llvm::all_of(geometry.inputDilations, [](int64_t step) { return step == 1; });
  if (isPlain) {
    geometry.window.pads = numbersOf(geometry.pads, "the padding");
  } else {
    Values amounts(2, b.intScalar(0));
    amounts.append(geometry.pads);
    amounts.append(2, b.intScalar(0));
    input =
        padded(b, input, amounts, joinedAxes(Ints{0}, lessOne(geometry.inputDilations), Ints{0}),
               b.scalarLike(input, 0));
  }
  return nn::convolution(b, input, filter, {}, geometry.window, geometry.groups);
}

/// [groups * n, ..., c]  ->  [n, ..., groups * c], as the gradient of a grouped filter needs.
Value batchGroupsAsChannels(Builder &b, Value input, int64_t groups) {
  int64_t rank = rankOf(input);
  Value split = b.reshapeTo(
      input, b.vector({groups, b.div(b.dim(input, 0), groups), array::sizesOf(b, input, 1, rank)}));
  Ints merged(rank, 1);
  merged.back() = 2;
  return array::mergeAxes(b, b.moveAxis(split, 0, rank - 1), merged);
}

Arrays convolution(const Node &node, Builder &b) {
  int64_t spatial = node.array(0).rank() - 2;
  auto layout = [&](StringRef first, StringRef middle, StringRef last) {
    return checkedAxes(joinedAxes(Ints{node.intAttr(first)}, node.intsAttrOf(middle, spatial),
                                  Ints{node.intAttr(last)}),
                       spatial + 2);
  };
  Ints inputOrder =
      layout("input_batch_dimension", "input_spatial_dimensions", "input_feature_dimension");
  Ints filterOrder = layout("kernel_output_feature_dimension", "kernel_spatial_dimensions",
                            "kernel_input_feature_dimension");
  Ints outputOrder =
      layout("output_batch_dimension", "output_spatial_dimensions", "output_feature_dimension");
  if (lite::Shape shape = node.shape(); shape.elementCount() == 0 && shape.isStatic())
    return {b.constant(Tensor::zeros(node.type(), shape.sizes()))};
  Value input = b.transpose(node.input(0), inputOrder);
  Value filter = b.transpose(node.input(1), filterOrder);
  for (auto [axis, isReversed] : llvm::enumerate(node.intsAttrOf("window_reversal", spatial)))
    if (isReversed != 0)
      filter = array::reverse(b, filter, static_cast<int64_t>(axis) + 1);
  Geometry geometry{{.strides = node.intsAttrOf("window_strides", spatial),
                     .dilations = node.intsAttrOf("rhs_dilation", spatial)},
                    node.hasInput(2) ? node.sizesInput(2, 2 * spatial)
                                     : scalarsOf(b, node.intsAttrOf("padding", 2 * spatial)),
                    node.intsAttrOf("lhs_dilation", spatial),
                    node.intAttr("feature_group_count")};
  if (int64_t groups = node.intAttr("batch_group_count"); groups > 1) {
    input = batchGroupsAsChannels(b, input, groups);
    geometry.groups = groups;
  }
  auto apply = [&](Value x, Value y) { return convolved(b, x, y, geometry); };
  bool isInts = isInteger(node.type());
  if (isInts && !sumsExactly(node, lite::productOf(ArrayRef(shapeOf(filter).dims()).drop_front())))
    unsupported("LiteRT convolves only floats, which could round the sums of these integers");
  Value result = (isInts ? asFloats : multiplied)(node, b, input, filter, apply);
  return {b.transpose(result, placesOf(sequence(0, spatial + 2), outputOrder))};
}

Arrays fourierTransform(const Node &node, Builder &b) {
  enum Kind : uint8_t { Forward, Inverse, FromReal, ToReal };
  int64_t kind = node.intAttr("fft_type");
  Ints lengths = node.intsAttr("fft_length");
  Value x = node.input(0);
  int64_t first = rankOf(x) - std::ssize(lengths);
  require(first >= 0 && !lengths.empty() && *llvm::min_element(lengths) > 0 && kind <= ToReal,
          "the lengths ", lengths, " do not fit ", shapeOf(x));
  if (kind == FromReal)
    x = nn::realFourier(b, x, lengths.back());
  nn::Complex parts = nn::splitComplex(b, x);
  size_t complexAxes = lengths.size() - (kind >= FromReal ? 1 : 0);
  for (size_t i = 0; i < complexAxes; ++i)
    parts = nn::fourier(b, parts, first + static_cast<int64_t>(i), lengths[i],
                        kind == Inverse || kind == ToReal);
  if (kind == ToReal)
    return {nn::inverseRealFourier(b, parts, lengths.back())};
  return {complexAxes == 0 ? x : nn::joinComplex(b, parts)};
}

const Lowerings productsLowerings{
    {"dot_general", dotGeneral},
    {"convolution dynamic_conv", convolution, LoweringEntry::Whole,
     "up to three spatial axes; integers only if float32 holds their sums"},
    {"fft", fourierTransform},
};

} // namespace
} // namespace graphkiln::stablehlo
