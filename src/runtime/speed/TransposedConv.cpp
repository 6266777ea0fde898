// With a stride, XNNPACK runs a transposed convolution one pixel at a time. But the pixels of one
// phase, those at the same place in each block of stride x stride, are a plain convolution.

#include "runtime/speed/Window.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// Along one axis, result `o` sums `x[i] * w[o + cut - i * stride]`.
struct Spread {
  int64_t inputs, outputs, taps, stride, cut;

  int64_t blocks() const { return ceilDiv(outputs, stride); }
};

/// The convolution along one axis that gives one or more phases.
struct PhaseTaps {
  Sweep sweep;
  /// For each phase, the source's tap at each of the sweep's, or -1.
  SmallVector<Ints> sources;
};

/// Gives the results `block * stride + phase - shift` of `blocks` blocks.
PhaseTaps tapsOfPhases(const Spread &spread, ArrayRef<int64_t> phases, int64_t shift,
                       int64_t blocks) {
  // Block n reads x[n - back] through the tap `phase + offset + back * stride`.
  int64_t offset = spread.cut - shift;
  int64_t farthest =
      llvm::divideFloorSigned(spread.taps - 1 - phases.front() - offset, spread.stride);
  int64_t nearest = -((phases.back() + offset) / spread.stride);
  PhaseTaps found{{farthest - nearest + 1, 1, 1, farthest, blocks - spread.inputs - nearest}, {}};
  for (int64_t phase : phases) {
    Ints &sources = found.sources.emplace_back();
    for (int64_t back = farthest; back >= nearest; --back) {
      int64_t tap = phase + offset + back * spread.stride;
      sources.push_back(tap >= 0 && tap < spread.taps ? tap : -1);
    }
  }
  return found;
}

/// Its channels are those of each phase in turn.
Value convolvePhases(Draft &b, TransposeConvOp op, const PhaseTaps &h, const PhaseTaps &w) {
  Ints filter = shapeOf(op.getFilter()).sizes();
  Ints sources;
  for (const Ints &rows : h.sources)
    for (const Ints &columns : w.sources)
      for (int64_t channel = 0; channel < filter[0]; ++channel)
        for (int64_t y : rows)
          for (int64_t x : columns)
            sources.push_back(y < 0 || x < 0 ? -1 : (channel * filter[1] + y) * filter[2] + x);
  int64_t phases = std::ssize(h.sources) * std::ssize(w.sources);
  Ints shape{phases * filter[0], h.sweep.taps, w.sweep.taps, filter[3]};
  Value bias =
      isAbsent(op.getBias()) ? Value() : pickRows(b, op.getBias(), shape[0], Ints(phases, 0));
  return buildConvolution(b,
                          {op.getInput(),
                           pickRows(b, op.getFilter(), shape, std::move(sources)),
                           bias,
                           {h.sweep, w.sweep},
                           activationOf(op)},
                          /*isDepthwise=*/false, elementTypeOf(op.getOutput()));
}

Value cutTo(Draft &b, Value y, const Spread &h, const Spread &w, int64_t top, int64_t left) {
  Ints sizes = shapeOf(y).sizesOrDynamic();
  if (sizes[1] == h.outputs && sizes[2] == w.outputs)
    return y;
  return b.op<SliceOp>(
      {y, b.ints({0, top, left, 0}), b.ints({sizes[0], h.outputs, w.outputs, sizes[3]})});
}

/// One convolution for all phases, with zeros where a phase has fewer taps.
Value allPhasesAtOnce(Draft &b, TransposeConvOp op, const Spread &h, const Spread &w) {
  auto tapsOf = [](const Spread &spread) {
    int64_t shift = spread.cut % spread.stride;
    return tapsOfPhases(spread, sequence(0, spread.stride), shift,
                        ceilDiv(spread.outputs + shift, spread.stride));
  };
  Value y =
      b.op<DepthToSpaceOp>(convolvePhases(b, op, tapsOf(h), tapsOf(w)), {{"block_size", h.stride}});
  return cutTo(b, y, h, w, h.cut % h.stride, w.cut % w.stride);
}

Value phaseByPhase(Draft &b, TransposeConvOp op, const Spread &h, const Spread &w) {
  Values rows;
  for (int64_t y = 0; y < h.stride; ++y) {
    Values columns;
    for (int64_t x = 0; x < w.stride; ++x)
      columns.push_back(convolvePhases(b, op, tapsOfPhases(h, y, 0, h.blocks()),
                                       tapsOfPhases(w, x, 0, w.blocks())));
    rows.push_back(b.join(columns, 3));
  }
  Ints sizes = shapeOf(op.getOutput()).sizesOrDynamic();
  Value y = b.reshape(b.join(rows, 2),
                      {sizes[0], h.blocks() * h.stride, w.blocks() * w.stride, sizes[3]});
  return cutTo(b, y, h, w, 0, 0);
}

} // namespace

// transpose_conv(x, w)  ->  interleave(conv(x, the taps of w for each phase))
// Holds for a fixed height and width, when every phase has a tap.
void convolveThenInterleave(Operation *root, Tuner &tuner) {
  constexpr int64_t mostPhases = 64;
  auto op = dyn_cast<TransposeConvOp>(root);
  if (!op || !whyXnnpackDeclines(op).empty() || !hasPlainRows(op.getFilter()) ||
      (isAbsent(op.getBias()) ? !isFloat32(op.getOutput()) : !hasPlainRows(op.getBias())))
    return;
  std::array<Spread, 2> spreads{};
  for (auto [axis, suffix, spread] : llvm::zip(std::array{1, 2}, StringRef("hw"), spreads)) {
    spread = {shapeOf(op.getInput())[axis].sizeOrDynamic(),
              shapeOf(op.getOutput())[axis].sizeOrDynamic(), shapeOf(op.getFilter())[axis].size(),
              intOption(op, text("stride_", suffix)), 0};
    bool isSame = op.getPadding() == Padding::Same;
    int64_t span = isSame ? 1 : spread.taps;
    if (spread.inputs <= 0 || spread.outputs < span || spread.taps < spread.stride ||
        (spread.outputs - span) / spread.stride + 1 != spread.inputs)
      return;
    int64_t whole = (spread.inputs - 1) * spread.stride + spread.taps;
    spread.cut = std::max<int64_t>(whole - spread.outputs, 0) / 2;
  }
  auto [h, w] = spreads;
  if (h.stride * w.stride == 1 || h.stride * w.stride > mostPhases)
    return;
  std::vector<Form> forms{[&](Draft &b) { return Values{phaseByPhase(b, op, h, w)}; }};
  if (h.stride == w.stride)
    forms.emplace_back([&](Draft &b) { return Values{allPhasesAtOnce(b, op, h, w)}; });
  // The rates are those of floats, and the integer kernel loses less.
  tuner.choose(root, forms, isQuantized(op.getFilter()) ? 0.42 : 0.7);
}

} // namespace graphkiln::runtime
