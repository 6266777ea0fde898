// Fourier transforms. Their lengths must be static.

#include "decompose/array/Indexing.h"
#include "decompose/nn/Fourier.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

enum class Side : uint8_t { Complex, RealInput, RealOutput };

struct Transform {
  Ints axes, lengths;
  Side side = Side::Complex;
  bool isInverse = false;
  /// The power of the number of samples by which the plain sums are divided.
  double damping = 0;
};

nn::Complex mapParts(nn::Complex x, function_ref<Value(Value)> function) {
  return {function(x.real), function(x.imag)};
}

/// The real side belongs to the last of the axes.
Value transformed(Builder &b, Value input, const Transform &how) {
  require(!how.axes.empty() && how.axes.size() == how.lengths.size(), "the lengths ", how.lengths,
          " do not fit the axes");
  int64_t last = how.axes.back();
  double factor = std::pow(static_cast<double>(product(how.lengths)), -how.damping);
  nn::Complex x = nn::splitComplex(b, isComplex(dtypeOf(input)) ? input : toFloat(b, input));
  if (how.side == Side::RealInput) {
    x = nn::splitComplex(b, nn::realFourier(b, b.moveAxis(x.real, last, -1), how.lengths.back()));
    x = mapParts(how.isInverse ? nn::conjugate(b, x) : x,
                 [&](Value part) { return b.moveAxis(part, -1, last); });
  }
  for (size_t i = 0; i < how.axes.size() - (how.side == Side::Complex ? 0 : 1); ++i) {
    x = nn::fourier(b, x, how.axes[i], how.lengths[i], how.isInverse);
    factor *= how.isInverse ? static_cast<double>(how.lengths[i]) : 1;
  }
  auto damped = [&](Value part) {
    return std::abs(factor - 1) < 1e-12 ? part : b.mul(part, factor);
  };
  if (how.side != Side::RealOutput)
    return nn::joinComplex(b, mapParts(x, damped));
  x = mapParts(how.isInverse ? x : nn::conjugate(b, x),
               [&](Value part) { return b.moveAxis(part, last, -1); });
  factor *= static_cast<double>(how.lengths.back());
  return damped(b.moveAxis(nn::inverseRealFourier(b, x, how.lengths.back()), -1, last));
}

/// With the lengths that the input has.
Transform overAxes(Value x, Ints axes, Side side) {
  Transform how{std::move(axes), {}, side};
  for (int64_t axis : how.axes)
    how.lengths.push_back(shapeOf(x)[axis].size());
  if (side == Side::RealOutput && !how.lengths.empty())
    how.lengths.back() = 2 * (how.lengths.back() - 1);
  return how;
}

/// `fft_[i][r|h]fft[2|n]`
Values namedTransform(const Node &node, Builder &b) {
  Value x = node.self();
  StringRef name = node.op().drop_front(4);
  bool isInverse = name.consume_front("i");
  Side side = Side::Complex;
  if (!name.starts_with("f"))
    side = name.starts_with("r") == isInverse ? Side::RealOutput : Side::RealInput;
  Ints lengths = node.integers(name.ends_with("t") ? "n" : "s", Ints());
  int64_t count = name.ends_with("t") ? 1 : 2;
  if (name.ends_with("n"))
    count = lengths.empty() ? rankOf(x) : std::ssize(lengths);
  Transform how = overAxes(x, node.integers("dim", sequence(-count, 0)), side);
  for (auto [own, given] : llvm::zip(how.lengths, lengths))
    own = given == -1 ? own : given;
  how.isInverse = isInverse;
  how.damping = node.choiceAttr<double>(
      "norm", {{"backward", isInverse ? 1 : 0}, {"ortho", 0.5}, {"forward", isInverse ? 0 : 1}});
  return {transformed(b, x, how)};
}

Values coreTransform(const Node &node, Builder &b) {
  Value x = node.self();
  Side side = node.op() == "_fft_c2r" ? Side::RealOutput : Side::Complex;
  Transform how =
      overAxes(x, node.integers("dim"), node.boolAttr("onesided") ? Side::RealInput : side);
  if (side == Side::RealOutput && !how.lengths.empty())
    how.lengths.back() = node.integer("last_dim_size");
  how.isInverse = side == Side::RealOutput || !node.boolAttr("forward", true);
  how.damping = static_cast<double>(node.integer("normalization")) / 2;
  return {transformed(b, x, how)};
}

/// In the middle of a frame.
Value frameWindow(const Node &node, Builder &b, int64_t length) {
  int64_t width = node.integer("win_length", length);
  require(width > 0 && width <= length, "the window does not fit a frame");
  Value window = node.has("window") ? node.tensor("window")
                                    : b.fill(b.ints(width), b.scalar(1, DType::Float32));
  if (isComplex(dtypeOf(window)))
    unsupported("a complex window is not supported");
  return b.pad(window, {(length - width) / 2, length - width - (length - width) / 2});
}

Values shortTimeTransform(const Node &node, Builder &b) {
  node.ignoreAttrs({"return_complex"});
  Value x = node.self();
  if (isComplex(dtypeOf(x)) || node.boolAttr("center") || node.boolAttr("align_to_window"))
    unsupported("a complex signal and align_to_window are not supported");
  int64_t length = node.integer("n_fft");
  nn::WindowAxis frame =
      nn::axesOf({.strides = {node.integer("hop_length", length / 4)}}, length)[0];
  Value frames = nn::framesAlong(b, x, rankOf(x) - 1, frame);
  Transform how{{-1}, {length}, node.boolAttr("onesided", true) ? Side::RealInput : Side::Complex};
  how.damping = node.boolAttr("normalized") ? 0.5 : 0;
  Value spectra = transformed(b, b.mul(frames, frameWindow(node, b, length)), how);
  nn::Complex bins =
      mapParts(nn::splitComplex(b, spectra), [&](Value part) { return b.moveAxis(part, -1, -2); });
  return {isComplex(node.type()) ? nn::joinComplex(b, bins) : b.pack({bins.real, bins.imag}, -1)};
}

/// Adds the frames where they overlap, and divides by what the window's square adds up to.
Values inverseShortTimeTransform(const Node &node, Builder &b) {
  node.ignoreAttrs({"onesided", "length"});
  Value x = node.self();
  int64_t length = node.integer("n_fft");
  int64_t hop = node.integer("hop_length", length / 4);
  if (node.boolAttr("return_complex"))
    unsupported("a complex signal is not supported");
  Value window = b.expandDims(frameWindow(node, b, length), 1);
  Transform how{{-2}, {length}, Side::RealOutput, true, node.boolAttr("normalized") ? 0.5 : 1};
  Value frames = b.mul(transformed(b, x, how), window);
  Value count = b.dim(x, -1);
  Value places = b.add(b.expandDims(b.range(length), 1), b.mul(b.range(count), b.intScalar(hop)));
  Value total = b.add(b.mul(b.sub(count, 1), b.intScalar(hop)), b.intScalar(length));
  int64_t margin = node.boolAttr("center", true) ? length / 2 : 0;
  Value kept = node.has("length") ? node.size("length") : b.sub(total, 2 * margin);
  auto overlapped = [&](Value terms) {
    Value sums = array::combineSegments(b, terms, places, b.maximum(total, b.add(kept, margin)),
                                        array::Combiner::Add);
    return b.slice(sums, 0, margin, kept);
  };
  Value weights = overlapped(b.broadcastTo(b.mul(window, window), b.shape(places)));
  Value sums = b.moveAxis(overlapped(rankOf(x) == 3 ? b.moveAxis(frames, 0, -1) : frames), 0, -1);
  return {b.div(sums, b.select(b.equal(weights, 0), 1, weights))};
}

Values shiftSpectrum(const Node &node, Builder &b) {
  Value x = node.self();
  for (int64_t axis : reducedAxes(node, x)) {
    Value length = b.add(b.dim(x, axis), node.op() == "fft_fftshift" ? 0 : 1);
    x = array::roll(b, x, axis, b.floorDiv(length, 2));
  }
  return {x};
}

constexpr const char *staticLengths = "Of static lengths.";

const Lowerings spectrumLowerings = {
    anyType("fft_fft fft_fft2 fft_fftn fft_ifft fft_ifft2 fft_ifftn fft_rfft fft_rfft2 fft_rfftn "
            "fft_irfft fft_irfft2 fft_irfftn fft_hfft fft_hfft2 fft_hfftn fft_ihfft fft_ihfft2 "
            "fft_ihfftn",
            namedTransform, staticLengths),
    anyType("_fft_c2c _fft_r2c _fft_c2r", coreTransform, staticLengths),
    anyType("stft", shortTimeTransform, "Of a real signal."),
    anyType("istft", inverseShortTimeTransform, "To a real signal."),
    anyType("fft_fftshift fft_ifftshift", shiftSpectrum),
};

} // namespace
} // namespace graphkiln::torch
