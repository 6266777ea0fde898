#include "optimize/Weights.h"

#include "lite/QuantizedTypes.h"

namespace graphkiln::optimizer {
namespace {

/// Calls `body(offset, count, channel)` for each run of elements that share a position on `axis`.
template <typename Body> void forEachRun(const Tensor &tensor, int64_t axis, Body body) {
  int64_t run = product(tensor.shape().drop_front(axis + 1));
  int64_t channels = tensor.dim(axis);
  for (int64_t offset = 0; offset < tensor.size();)
    for (int64_t channel = 0; channel < channels; ++channel, offset += run)
      body(offset, run, channel);
}

bool allFinite(ArrayRef<float> values) {
  // Counting, unlike stopping early, is vectorised.
  unsigned outliers = 0;
  for (float value : values)
    outliers |= std::abs(value) <= std::numeric_limits<float>::max() ? 0U : 1U;
  return outliers == 0;
}

std::optional<NewWeights> scaleFloats(const Tensor &weights, int64_t axis,
                                      ArrayRef<double> factors) {
  Tensor scaled = Tensor::allocate(DType::Float32, weights.shape());
  const float *from = weights.values<float>().data();
  float *to = scaled.mutableValues<float>().data();
  std::vector<float> floats(factors.begin(), factors.end());
  floats.resize(weights.dim(axis), float{floats.front()});
  forEachRun(weights, axis, [&](int64_t offset, int64_t count, int64_t channel) {
    float factor = floats[channel];
    for (int64_t i = offset; i < offset + count; ++i)
      to[i] = from[i] * factor;
  });
  weights.bytes().evict();
  if (!allFinite(scaled.values<float>()))
    return std::nullopt;
  return NewWeights{scaled, {}};
}

Type withScales(mlir::quant::QuantizedType type, ArrayRef<double> scales, int64_t axis) {
  Storage storage(dtypeOf(type), type.getStorageTypeMin(), type.getStorageTypeMax());
  return quantizedType(type.getContext(), storage, scales, Ints(scales.size(), 0), axis);
}

/// A scale is positive, so the integers take the factor's sign.
std::optional<NewWeights> scaleIntegers(Value stored, int64_t axis, ArrayRef<double> factors) {
  const Tensor &weights = *constantOf(stored);
  std::optional<ChannelScales> own = channelScalesOf(stored.getType());
  if (!own || !own->isSymmetric() || (own->axis >= 0 && own->axis != axis) ||
      weights.dtype() != DType::Int8)
    return std::nullopt;
  auto factorAt = [&](int64_t channel) { return factors[factors.size() == 1 ? 0 : channel]; };
  own->scales.resize(std::max(own->scales.size(), factors.size()), double{own->scales.front()});
  for (auto [channel, scale] : llvm::enumerate(own->scales)) {
    auto scaled = static_cast<float>(scale * std::abs(factorAt(static_cast<int64_t>(channel))));
    if (!std::isnormal(scaled))
      return std::nullopt;
    scale = scaled;
  }

  auto type = cast<mlir::quant::QuantizedType>(elementTypeOf(stored));
  Tensor signs = Tensor::allocate(DType::Int8, weights.shape());
  ArrayRef<int8_t> from = weights.values<int8_t>();
  MutableArrayRef<int8_t> to = signs.mutableValues<int8_t>();
  bool fits = true;
  forEachRun(weights, axis, [&](int64_t offset, int64_t count, int64_t channel) {
    for (int64_t i = offset; i < offset + count; ++i) {
      int64_t value = factorAt(channel) < 0 ? -from[i] : from[i];
      fits &= value >= type.getStorageTypeMin() && value <= type.getStorageTypeMax();
      to[i] = static_cast<int8_t>(value);
    }
  });
  return fits ? std::optional(NewWeights{signs, withScales(type, own->scales, axis)})
              : std::nullopt;
}

} // namespace

std::optional<WeightedOp> matchWeighted(Operation *op) {
  if (!llvm::isa_and_present<Conv2DOp, DepthwiseConv2DOp, FullyConnectedOp, TransposeConvOp,
                             Conv3DOp, Conv3DTransposeOp>(op))
    return std::nullopt;
  bool isTransposed = isa<TransposeConvOp, Conv3DTransposeOp>(op);
  WeightedOp weighted{op, isTransposed ? 2U : 0U, isTransposed ? 3U : 2U, 0, 0};
  if (isa<DepthwiseConv2DOp, Conv3DTransposeOp, Conv3DOp>(op))
    weighted.channelAxis = isa<Conv3DOp>(op) ? 4 : 3;

  if (!isFloat32(weighted.input()) || !isFloat32(weighted.filter()) || !isFloat32(op->getResult(0)))
    return std::nullopt;
  Shape filter = shapeOf(weighted.filter());
  if (!filter.isStatic() || filter.elementCount() == 0)
    return std::nullopt;
  weighted.channels = filter[weighted.channelAxis].size();
  return weighted;
}

Value WeightedOp::bias() const {
  bool isGiven = biasIndex < op->getNumOperands() && !isAbsent(op->getOperand(biasIndex));
  return isGiven ? op->getOperand(biasIndex) : Value();
}

std::optional<std::vector<double>> WeightedOp::biasValues() const {
  if (!bias())
    return std::vector<double>(channels);
  const Tensor *tensor = constantOf(bias());
  if (!tensor || !isFloat32(bias()) || tensor->size() != channels)
    return std::nullopt;
  return tensor->toDoubles();
}

Value WeightedOp::rebuild(Builder &b, Value input, Value filter, Value bias,
                          Activation activation) const {
  Values operands(op->getOperands());
  operands.resize(biasIndex + 1);
  operands[inputIndex] = input;
  operands[filterIndex] = filter;
  operands[biasIndex] = bias;
  return b.recreate(op, operands, {{"activation", activation}}).front();
}

Value NewWeights::build(Builder &b) const {
  Value stored = b.constant(tensor, quantizedType);
  return quantizedType ? b.op<DequantizeOp>(stored) : stored;
}

std::optional<NewWeights> scaleWeights(Value weights, int64_t axis, ArrayRef<double> factors) {
  if (const Tensor *floats = constantOf(weights))
    return scaleFloats(*floats, axis, factors);
  if (!isWeights(weights))
    return std::nullopt;
  return scaleIntegers(weights.getDefiningOp()->getOperand(0), axis, factors);
}

std::vector<double> weightedSums(const Tensor &filter, ArrayRef<double> values) {
  std::vector<double> row(values.begin(), values.end());
  row.resize(filter.dim(-1), values.front());
  std::vector<double> sums(filter.dim(0));
  const float *next = filter.values<float>().data();
  int64_t rowsPerSum = filter.size() / filter.dim(0) / filter.dim(-1);
  for (double &sum : sums)
    for (int64_t i = 0; i < rowsPerSum; ++i, next += row.size())
      sum += std::transform_reduce(row.begin(), row.end(), next, 0.0);
  return sums;
}

std::optional<Tensor> finiteVector(ArrayRef<double> values) {
  Tensor tensor = Tensor::fromDoubles(DType::Float32, {std::ssize(values)}, values);
  return allFinite(tensor.values<float>()) ? std::optional(tensor) : std::nullopt;
}

} // namespace graphkiln::optimizer
