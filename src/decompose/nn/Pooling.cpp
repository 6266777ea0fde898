#include "decompose/nn/Pooling.h"

#include "decompose/array/Axes.h"

namespace graphkiln::nn {
namespace {

using lite::rankOf;
using lite::shapeOf;

enum class Kind : uint8_t { Max, Average };

WindowAxes axesOfPool(Value input, const Pool &pool) {
  require(rankOf(input) == std::ssize(pool.sizes) + 2, "the input ", shapeOf(input),
          " does not fit a window of ", pool.sizes);
  WindowAxes axes = axesOf(pool.window, pool.sizes);
  // The most padding that adds no more than one window, and none that starts in the padding.
  if (pool.ceilMode && pool.window.padding == Padding::Explicit)
    for (WindowAxis &axis : axes)
      axis.after = std::min(axis.after + axis.stride - 1, axis.span() - 1);
  return axes;
}

bool hasBuiltin(Value input, ArrayRef<WindowAxis> axes) {
  return isFloat(lite::dtypeOf(input)) &&
         llvm::all_of(axes, [](const WindowAxis &axis) { return axis.span() == axis.size; });
}

Value poolImage(Builder &b, Kind kind, Value image, lite::Padding padding, const WindowAxis &rows,
                const WindowAxis &columns) {
  return b
      .create(kind == Kind::Max ? lite::MaxPool2DOp::info() : lite::AveragePool2DOp::info(), image,
              {{"padding", padding},
               {"stride_h", rows.stride},
               {"stride_w", columns.stride},
               {"filter_height", rows.size},
               {"filter_width", columns.size}})
      .front();
}

/// Pools one axis, seen as the rows of an image.
Value poolAxis(Builder &b, Kind kind, Value input, lite::Padding padding, int64_t axis,
               const WindowAxis &window) {
  if (window.size == 1 && window.stride == 1)
    return input;
  Values sizes = b.dims(input);
  Value image = array::mergeAxes(b, input, {axis, 1, 0, rankOf(input) - axis - 1});
  Value pooled = poolImage(b, kind, image, padding, window, {});
  sizes[axis] = b.dim(pooled, 1);
  return b.reshapeTo(pooled, b.vector(llvm::to_vector_of<Operand>(sizes)));
}

/// Maxima and means over a box can be taken one axis at a time.
Value builtinPool(Builder &b, Kind kind, Value input, lite::Padding padding,
                  ArrayRef<WindowAxis> axes) {
  if (axes.size() == 1)
    return b.squeeze(poolImage(b, kind, b.expandDims(input, 1), padding, {}, axes[0]), {1});
  if (axes.size() == 2)
    return poolImage(b, kind, input, padding, axes[0], axes[1]);
  for (auto [i, axis] : llvm::enumerate(axes))
    input = poolAxis(b, kind, input, padding, static_cast<int64_t>(i) + 1, axis);
  return input;
}

Value poolPadded(Builder &b, Kind kind, Value padded, ArrayRef<WindowAxis> axes) {
  if (hasBuiltin(padded, axes))
    return builtinPool(b, kind, padded, lite::Padding::Valid, axes);
  for (auto [i, axis] : llvm::enumerate(axes)) {
    Values taps = tapsAlong(b, padded, static_cast<int64_t>(i) + 1, axis);
    padded = taps.front();
    for (Value tap : llvm::drop_begin(taps))
      padded = kind == Kind::Max ? b.maximum(padded, tap) : b.add(padded, tap);
    if (kind == Kind::Average)
      padded = b.div(padded, axis.size);
  }
  return padded;
}

/// A scalar that no element of `input` is below. A zero keeps the range fit for quantisation. The
/// maximum of padding alone is the lowest finite number.
Value lowerBound(Builder &b, Value input, ArrayRef<WindowAxis> axes) {
  if (isFloat(lite::dtypeOf(input)) && mayMissInput(input, axes))
    return b.scalarLike(input, std::numeric_limits<float>::lowest());
  Value source = input;
  while (auto transpose = source.getDefiningOp<lite::TransposeOp>())
    source = transpose.getInput();
  DType type = lite::dtypeOf(input);
  if (llvm::isa_and_present<lite::ReluOp, lite::Relu6Op>(source.getDefiningOp()))
    return b.scalar(0, type);
  return array::lowestScalar(b, type);
}

/// For each window, the fraction of its elements that count towards the mean.
Value countedFraction(Builder &b, Value input, const Pool &pool, ArrayRef<WindowAxis> axes) {
  SmallVector<Operand> sizes(llvm::to_vector_of<Operand>(b.dims(input)));
  sizes.front() = sizes.back() = 1;
  Value counted = b.fill(b.vector(sizes), b.scalarLike(input, 1));
  WindowAxes uncounted(axes);
  if (pool.countPadding) {
    WindowAxes declared = axesOf(pool.window, pool.sizes);
    for (auto [own, rest] : llvm::zip_equal(declared, uncounted)) {
      own.after = std::min(own.after, rest.after);
      rest.before = 0;
      rest.after -= own.after;
    }
    counted = padForWindows(b, counted, declared, 1);
  }
  return poolPadded(b, Kind::Average, padForWindows(b, counted, uncounted), axes);
}

/// The mean of whole windows, with zeros for padding.
Value paddedAverage(Builder &b, Value input, ArrayRef<WindowAxis> axes) {
  bool unpadded = builtinPadding(shapeOf(input), axes) == lite::Padding::Valid;
  return poolPadded(b, Kind::Average, unpadded ? input : padForWindows(b, input, axes), axes);
}

} // namespace

bool mayMissInput(Value input, ArrayRef<WindowAxis> axes) {
  return llvm::any_of(llvm::enumerate(axes), [&](const auto &entry) {
    const WindowAxis &axis = entry.value();
    int64_t length = shapeOf(input)[static_cast<int64_t>(entry.index()) + 1].sizeOrDynamic();
    return std::max(axis.before, axis.after) >= axis.span() ||
           (!axis.isUnpadded() && axis.dilation > std::max<int64_t>(length, 1));
  });
}

Value maxPool(Builder &b, Value input, const Pool &pool) {
  WindowAxes axes = axesOfPool(input, pool);
  std::optional<lite::Padding> padding = builtinPadding(shapeOf(input), axes);
  if (padding && hasBuiltin(input, axes))
    return builtinPool(b, Kind::Max, input, *padding, axes);
  return poolPadded(b, Kind::Max, padForWindows(b, input, axes, lowerBound(b, input, axes)), axes);
}

Value averagePool(Builder &b, Value input, const Pool &pool) {
  if (!isFloat(lite::dtypeOf(input)))
    unsupported("average pooling of ", lite::dtypeOf(input));
  WindowAxes axes = axesOfPool(input, pool);
  std::optional<lite::Padding> padding = builtinPadding(shapeOf(input), axes);
  bool overhangs = pool.ceilMode && pool.window.padding == Padding::Explicit;
  if (padding == lite::Padding::Valid || (pool.countPadding && !overhangs))
    return paddedAverage(b, input, axes);
  if (padding && !pool.countPadding && hasBuiltin(input, axes))
    return builtinPool(b, Kind::Average, input, *padding, axes);
  Value fraction = countedFraction(b, input, pool, axes);
  // The mean of padding alone is 0.
  if (mayMissInput(input, axes))
    fraction = b.maximum(fraction, 0.5 / static_cast<double>(product(pool.sizes)));
  return b.mul(paddedAverage(b, input, axes), b.div(1, fraction));
}

Value sumPool(Builder &b, Value input, const Pool &pool) {
  return b.mul(paddedAverage(b, input, axesOfPool(input, pool)), product(pool.sizes));
}

std::pair<Value, Value> maxPoolWithPositions(Builder &b, Value input, Value positions,
                                             const Pool &pool) {
  WindowAxes axes = axesOfPool(input, pool);
  Value maxima = maxPool(b, input, pool);
  Value paddedPositions = padForWindows(b, b.broadcastTo(positions, b.shape(input)), axes, -1);
  Values places = windowTaps(b, paddedPositions, axes);
  Values taps = windowTaps(b, padForWindows(b, input, axes), axes);
  // Going backwards leaves the first match, or the first real element if nothing matches.
  Value found = places.back();
  for (int64_t i = std::ssize(taps) - 2; i >= 0; --i) {
    Value better = b.logicalOr(b.equal(taps[i], maxima), b.less(found, 0));
    found = b.select(b.logicalAnd(better, b.greaterEqual(places[i], 0)), places[i], found);
  }
  return {maxima, found};
}

Value localResponseNormalization(Builder &b, Value input, int64_t before, int64_t after,
                                 double bias, double alpha, double beta) {
  require(before >= 0 && after >= 0, "the radius of a normalisation is negative");
  if (before == after && rankOf(input) == 4)
    return b.op<lite::LocalResponseNormalizationOp>(
        input, {{"radius", before}, {"bias", bias}, {"alpha", alpha}, {"beta", beta}});
  Value rows = b.reshapeTo(b.op<lite::SquareOp>(input), b.vector({-1, b.dim(input, -1), 1}));
  Pool neighbours;
  neighbours.sizes = {checkedAdd(checkedAdd(before, after), 1)};
  neighbours.window.pads = {before, after};
  Value sums = b.reshapeTo(sumPool(b, rows, neighbours), b.shape(input));
  return b.mul(input, b.binary<lite::PowOp>(b.add(b.mul(sums, alpha), bias), -beta));
}

} // namespace graphkiln::nn
