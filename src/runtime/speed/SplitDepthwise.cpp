// XNNPACK's depthwise kernels take at most 25 taps. It runs a larger one as a convolution with a
// group for each channel, which uses one lane of each vector.

#include "runtime/speed/Window.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// Evenly spaced taps along one axis.
struct TapRun {
  int64_t first, count, step;
};

/// Covers `taps` with runs of at most `length`. Interleaved runs each reach across the middle, so
/// that their input needs padding, which is free, and no cut.
SmallVector<TapRun> coverTaps(int64_t taps, int64_t length, bool interleaves) {
  SmallVector<TapRun> runs;
  int64_t whole = taps / length;
  for (int64_t i = 0; i < whole; ++i)
    runs.push_back(interleaves ? TapRun{i, length, whole} : TapRun{i * length, length, 1});
  if (taps % length != 0)
    runs.push_back({whole * length, taps % length, 1});
  return runs;
}

Sweep sweepOver(Sweep sweep, TapRun run) {
  int64_t last = run.first + (run.count - 1) * run.step;
  return {run.count, sweep.stride, sweep.dilation * run.step,
          sweep.before - run.first * sweep.dilation,
          sweep.after - (sweep.taps - 1 - last) * sweep.dilation};
}

Value asFloats(Draft &b, Value value) {
  if (!isQuantized(value))
    return value;
  if (dtypeOf(value) != DType::Int32)
    return b.op<DequantizeOp>(value);
  std::vector<double> bias = constantOf(value)->toDoubles();
  auto scales = channelScalesOf(value.getType())->scales;
  for (auto [channel, number] : llvm::enumerate(bias))
    number *= scales[channel % scales.size()];
  return b.constant(Tensor::fromDoubles(DType::Float32, std::ssize(bias), bias));
}

Value sumOfPieces(Draft &b, const Convolution &whole, ArrayRef<TapRun> rowRuns,
                  ArrayRef<TapRun> columnRuns) {
  Value x = asFloats(b, whole.input);
  Value sum;
  for (const TapRun &rows : rowRuns) {
    for (const TapRun &columns : columnRuns) {
      Ints sources;
      for (int64_t y = 0; y < rows.count; ++y)
        for (int64_t i = 0; i < columns.count; ++i)
          sources.push_back((rows.first + y * rows.step) * whole.sweeps[1].taps + columns.first +
                            i * columns.step);
      Ints shape{1, rows.count, columns.count, shapeOf(whole.filter)[3].size()};
      Value piece =
          buildConvolution(b,
                           {x,
                            asFloats(b, pickRows(b, whole.filter, shape, sources)),
                            sum ? Value() : asFloats(b, whole.bias),
                            {sweepOver(whole.sweeps[0], rows), sweepOver(whole.sweeps[1], columns)},
                            Activation::None},
                           /*isDepthwise=*/true);
      bool isLast = &rows == &rowRuns.back() && &columns == &columnRuns.back();
      sum = !sum ? piece
                 : b.op<AddOp>({sum, piece},
                               {{"activation", isLast ? whole.activation : Activation::None}});
    }
  }
  return sum;
}

} // namespace

// depthwise(x, w)  ->  depthwise(x, some taps of w) + depthwise(x, other taps) + ...
// An int8 layer sums its pieces in float, and so rounds once, as before.
void splitDepthwise(Operation *op, Tuner &tuner) {
  constexpr int64_t mostTaps = 25, mostPieces = 64;
  std::optional<Convolution> whole =
      isa<DepthwiseConv2DOp>(op) ? matchConvolution(op) : std::nullopt;
  if (!whole || !hasPlainRows(whole->filter))
    return;
  Value result = op->getResult(0);
  int64_t height = whole->sweeps[0].taps;
  int64_t width = whole->sweeps[1].taps;
  if (height * width <= mostTaps || shapeOf(result)[3] != shapeOf(whole->input)[3])
    return;
  if (isQuantized(result) ? tuner.options.integerOnly || !hasPlainRows(whole->bias)
                          : !isFloat32(result))
    return;

  std::vector<Form> forms;
  for (int64_t columns = std::min(width, mostTaps); columns > 0; --columns) {
    int64_t rows = std::min(height, mostTaps / columns);
    if (ceilDiv(height, rows) * ceilDiv(width, columns) > mostPieces)
      continue;
    forms.emplace_back([&, rows, columns](Draft &b) -> Values {
      // A dilation along the width would multiply XNNPACK's table of pointers.
      Value sum =
          sumOfPieces(b, *whole, coverTaps(height, rows, true), coverTaps(width, columns, false));
      return {isQuantized(result) ? b.typedOp<QuantizeOp>(elementTypeOf(result), sum) : sum};
    });
  }
  tuner.choose({op, whole->padding}, forms);
}

} // namespace graphkiln::runtime
