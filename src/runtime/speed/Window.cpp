#include "runtime/speed/Window.h"

#include "lite/QuantizedTypes.h"
#include "optimize/Match.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// Sets the amounts of SAME padding. Fails if they depend on an open size.
bool padAsSame(Sweep &sweep, const Dim &size) {
  if (sweep.stride != 1 && !size.isStatic())
    return false;
  int64_t covered = sweep.stride == 1 ? 1 : (size.size() - 1) % sweep.stride + 1;
  int64_t total = std::max<int64_t>(sweep.span() - covered, 0);
  sweep.before = total / 2;
  sweep.after = total - sweep.before;
  return true;
}

/// `x` with the zeros and cuts of `sweeps`.
Value framed(Draft &b, Value x, Sweeps sweeps) {
  // A fixed size is cut first, since a padding is free only right before its convolution.
  for (auto [axis, sweep] : llvm::zip(std::array{1, 2}, sweeps)) {
    Dim size = shapeOf(x)[axis];
    if (!size.isStatic())
      continue;
    int64_t read = (sweep.outputs(size.size()) - 1) * sweep.stride + sweep.span();
    int64_t needed = read - sweep.before - size.size();
    sweep.after = needed <= -sweep.stride ? needed : std::max<int64_t>(needed, 0);
    int64_t first = std::max<int64_t>(-sweep.before, 0);
    int64_t kept = size.size() + std::min<int64_t>(sweep.after, 0) - first;
    if (kept > 0) {
      x = b.slice(x, axis, first, kept);
      sweep.before += first;
      sweep.after = std::max<int64_t>(sweep.after, 0);
    }
  }
  auto zeros = [](int64_t amount) { return std::max<int64_t>(amount, 0); };
  auto [h, w] = sweeps;
  x = b.pad(x, {0, 0, zeros(h.before), zeros(h.after), zeros(w.before), zeros(w.after), 0, 0});
  if (std::min({h.before, h.after, w.before, w.after}) >= 0)
    return x;
  int64_t toTheEnd = 9 + (h.after < 0 ? 0 : 2) + (w.after < 0 ? 0 : 4);
  return b.op<StridedSliceOp>({x, b.ints({0, zeros(-h.before), zeros(-w.before), 0}),
                               b.ints({0, -zeros(-h.after), -zeros(-w.after), 0}),
                               b.ints({1, 1, 1, 1})},
                              {{"end_mask", toTheEnd}});
}

} // namespace

std::optional<Convolution> matchConvolution(Operation *op) {
  if (!isa<Conv2DOp, DepthwiseConv2DOp>(op) || !whyXnnpackDeclines(op).empty())
    return std::nullopt;
  Convolution found{op->getOperand(0), op->getOperand(1), op->getOperand(2), {}, activationOf(op)};
  Shape input = shapeOf(found.input);
  Shape filter = shapeOf(found.filter);
  if (!filter.isStatic() || !input[3].isStatic())
    return std::nullopt;
  bool isSame = static_cast<Padding>(intOption(op, "padding")) == Padding::Same;
  for (auto [axis, suffix, sweep] : llvm::zip(std::array{1, 2}, StringRef("hw"), found.sweeps)) {
    sweep = {filter[axis].size(), intOption(op, text("stride_", suffix)),
             intOption(op, text("dilation_", suffix))};
    if (isSame && !padAsSame(sweep, input[axis]))
      return std::nullopt;
  }
  auto pad = optimizer::soleProducer<PadOp>(found.input);
  if (auto padding = optimizer::paddingOf(pad); padding && shapeOf(pad.getInput()).hasRank()) {
    ArrayRef<int64_t> amounts = padding->amounts;
    if (amounts[0] + amounts[1] + amounts[6] + amounts[7] > 0 || bytesOf(pad.getInput()) == 0)
      return found;
    for (auto [axis, sweep] : llvm::enumerate(found.sweeps)) {
      sweep.before += amounts[2 + 2 * axis];
      sweep.after += amounts[3 + 2 * axis];
    }
    found.input = pad.getInput();
    found.padding = pad;
  }
  return found;
}

Value buildConvolution(Draft &b, const Convolution &convolution, bool isDepthwise,
                       Type resultElement) {
  Value x = convolution.input;
  bool isSame = llvm::all_of(convolution.sweeps, [](const Sweep &sweep) {
    return sweep.stride == 1 && sweep.before == (sweep.span() - 1) / 2 &&
           sweep.after == sweep.span() / 2;
  });
  int64_t channels = shapeOf(convolution.filter)[isDepthwise ? 3 : 0].size();
  Value bias = convolution.bias;
  Values operands{isSame ? x : framed(b, x, convolution.sweeps), convolution.filter,
                  bias ? bias : b.constant(Tensor::zeros(DType::Float32, channels))};
  auto [h, w] = convolution.sweeps;
  SmallVector<Option, 7> options{{"padding", isSame ? Padding::Same : Padding::Valid},
                                 {"stride_h", h.stride},
                                 {"stride_w", w.stride},
                                 {"dilation_h", h.taps > 1 ? h.dilation : 1},
                                 {"dilation_w", w.taps > 1 ? w.dilation : 1},
                                 {"activation", convolution.activation}};
  if (isDepthwise)
    options.emplace_back("depth_multiplier", channels / shapeOf(x)[3].size());
  return b.create(isDepthwise ? DepthwiseConv2DOp::info() : Conv2DOp::info(), operands, options,
                  resultElement ? resultElement : elementTypeOf(x))[0];
}

bool hasPlainRows(Value weights) {
  Value stored = undequantized(weights);
  std::optional<ChannelScales> scales = channelScalesOf(stored.getType());
  return constantOf(stored) && (!isQuantized(stored) || (scales && scales->isSymmetric()));
}

Value pickRows(Draft &b, Value weights, ArrayRef<int64_t> shape, Ints sources) {
  Value stored = undequantized(weights);
  Tensor from = *constantOf(stored);
  Tensor to = Tensor::allocate(from.dtype(), shape);
  b.ifKept([from, to, sources = std::move(sources)] {
    size_t rowBytes = from.dim(-1) * elementSize(from.dtype());
    char *row = to.bytes().mutableData();
    for (int64_t source : sources)
      row = source < 0 ? std::fill_n(row, rowBytes, 0)
                       : std::copy_n(from.bytes().str().data() + source * rowBytes, rowBytes, row);
    from.bytes().evict();
  });
  Type element = elementTypeOf(stored);
  if (auto type = dyn_cast<mlir::quant::UniformQuantizedPerAxisType>(element)) {
    int64_t axis = type.getQuantizedDimension();
    std::vector<double> scales(shape[axis]);
    for (auto [channel, scale] : llvm::enumerate(scales))
      scale = type.getScales()[channel % type.getScales().size()];
    element = quantizedType(b.context(),
                            {from.dtype(), type.getStorageTypeMin(), type.getStorageTypeMax()},
                            scales, Ints(scales.size(), 0), axis);
  }
  Value picked = b.constant(to, element);
  return stored == weights ? picked : b.op<DequantizeOp>(picked);
}

} // namespace graphkiln::runtime
