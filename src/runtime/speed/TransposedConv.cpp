// With a stride, XNNPACK runs a transposed convolution of one image pixel by pixel, and it leaves
// out one whose shape is computed. But the pixels of one
// phase, those at the same place in each block of stride x stride, are a plain convolution.

#include "optimize/Match.h"
#include "runtime/speed/Window.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// Along one axis, result `o` sums `x[i] * w[o + cut - i * stride]`.
struct Spread {
  int64_t inputs, outputs, taps, stride, cut;
  /// Then `inputs` is only an example, and `outputs` is `stride` times as many.
  bool isOpen = false;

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
  if (h.isOpen || w.isOpen || (sizes[1] == h.outputs && sizes[2] == w.outputs))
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
  Values phases, rows;
  for (int64_t y = 0; y < h.stride; ++y)
    for (int64_t x = 0; x < w.stride; ++x)
      phases.push_back(convolvePhases(b, op, tapsOfPhases(h, y, 0, h.blocks()),
                                      tapsOfPhases(w, x, 0, w.blocks())));
  if (h.isOpen || w.isOpen)
    return b.op<DepthToSpaceOp>(b.join(phases, 3), {{"block_size", h.stride}});
  for (int64_t y = 0; y < h.stride; ++y)
    rows.push_back(b.join(ArrayRef(phases).slice(y * w.stride, w.stride), 3));
  Ints sizes = shapeOf(op.getOutput()).sizesOrDynamic();
  Value y = b.reshape(b.join(rows, 2),
                      {sizes[0], h.blocks() * h.stride, w.blocks() * w.stride, sizes[3]});
  return cutTo(b, y, h, w, 0, 0);
}

/// Nothing if a phase has no tap, or the sizes do not fit each other.
std::optional<Spread> spreadOf(TransposeConvOp op, int64_t axis) {
  constexpr int64_t exampleSize = 1 << 16;
  Dim inputs = shapeOf(op.getInput())[axis];
  Dim outputs = shapeOf(op.getOutput())[axis];
  Spread spread{inputs.sizeOrDynamic(), outputs.sizeOrDynamic(),
                shapeOf(op.getFilter())[axis].size(), axis == 1 ? op.getStrideH() : op.getStrideW(),
                0};
  if (!inputs.isStatic() && outputs == inputs * spread.stride)
    spread = {exampleSize, exampleSize * spread.stride, spread.taps, spread.stride, 0, true};
  int64_t span = op.getPadding() == Padding::Same ? 1 : spread.taps;
  if (spread.inputs <= 0 || spread.outputs < span || spread.taps < spread.stride ||
      (spread.outputs - span) / spread.stride + 1 != spread.inputs)
    return std::nullopt;
  int64_t whole = (spread.inputs - 1) * spread.stride + spread.taps;
  spread.cut = std::max<int64_t>(whole - spread.outputs, 0) / 2;
  return spread;
}

} // namespace

// transpose_conv(x, w)  ->  interleave(conv(x, the taps of w for each phase))
// Holds when the height and width are fixed, or grow by exactly one stride.
void convolveThenInterleave(Operation *root, Tuner &tuner) {
  constexpr int64_t mostPhases = 64;
  auto op = dyn_cast<TransposeConvOp>(root);
  if (!op || !optimizer::hasRank(op.getInput(), 4) || !optimizer::hasRank(op.getOutput(), 4) ||
      !shapeOf(op.getInput())[3].isStatic() || bytesOf(op.getFilter()) == 0 ||
      !(isFloat32(op.getInput()) || dtypeOf(op.getInput()) == DType::Int8) ||
      activationOf(op) > Activation::Relu6 || !hasPlainRows(op.getFilter()) ||
      (isAbsent(op.getBias()) ? !isFloat32(op.getOutput()) : !hasPlainRows(op.getBias())))
    return;
  std::optional<Spread> h = spreadOf(op, 1), w = spreadOf(op, 2);
  if (!h || !w || h->stride * w->stride == 1 || h->stride * w->stride > mostPhases)
    return;
  // An open size is never cut.
  bool isOpen = h->isOpen || w->isOpen;
  if (isOpen && (h->stride != w->stride || h->outputs % h->stride + w->outputs % w->stride != 0))
    return;
  std::vector<Form> forms{[&](Draft &b) { return Values{phaseByPhase(b, op, *h, *w)}; }};
  if (h->stride == w->stride && (!isOpen || h->cut % h->stride + w->cut % w->stride == 0))
    forms.emplace_back([&](Draft &b) { return Values{allPhasesAtOnce(b, op, *h, *w)}; });
  // The rates are those of floats, and the integer kernel loses less.
  tuner.choose(root, forms, isQuantized(op.getFilter()) ? 0.42 : 0.8);
}

} // namespace graphkiln::runtime
