// Elementwise kernels and reductions in LiteRT's fixed-point arithmetic. Other quantised ops are
// computed in float and rounded, as the runtime does when it fills their lookup tables.

#include "eval/kernels/Broadcast.h"
#include "eval/kernels/FixedPoint.h"
#include "eval/kernels/RealValues.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

float scaleOf(const KernelCall &call, unsigned operand) {
  return Affine(call.op->getOperand(operand)).scale;
}

Affine outputOf(const KernelCall &call) {
  return Affine(call.op->getResult(0), activationOf(call.op));
}

/// `function` maps steps from the input's zero point to steps from the output's.
template <typename Function>
void mapSteps(const KernelCall &call, const Affine &output, Function function) {
  Tensor stored = allocateNumbers(call, DType::Int32);
  mapElements<int32_t, int32_t>(centeredInput(call, 0), stored,
                                [=](int32_t x) { return output.store(function(x)); });
  setStored(call, stored);
}

template <typename Function>
void combineSteps(const KernelCall &call, const Affine &output, Function function) {
  if (elementSize(call.inputs[0].dtype()) > 2)
    unsupportedType(call);
  Tensor stored = allocateNumbers(call, DType::Int32);
  combineElements<int32_t, int32_t>(
      centeredInput(call, 0), centeredInput(call, 1), stored,
      [=](int32_t a, int32_t b) { return output.store(function(a, b)); });
  setStored(call, stored);
}

/// Brings two operands to one scale, with `shift` bits to spare below it.
struct CommonScale {
  CommonScale(const KernelCall &call, int shift) : shift(shift) {
    double twiceLargest = 2 * std::max(scaleOf(call, 0), scaleOf(call, 1));
    lhs = Multiplier(scaleOf(call, 0) / twiceLargest);
    rhs = Multiplier(scaleOf(call, 1) / twiceLargest);
    scale = std::ldexp(twiceLargest, -shift);
  }

  int shift;
  Multiplier lhs, rhs;
  double scale;
};

template <int Sign> void addOrSubtract(const KernelCall &call) {
  CommonScale common(call, elementSize(call.inputs[0].dtype()) == 2 ? 15 : 20);
  Affine output = outputOf(call);
  Multiplier rescale(common.scale / output.scale);
  combineSteps(call, output, [=](int32_t a, int32_t b) {
    return rescale(common.lhs(a << common.shift) + Sign * common.rhs(b << common.shift));
  });
}

void squaredDifference(const KernelCall &call) {
  CommonScale common(call, elementSize(call.inputs[0].dtype()) == 2 ? 0 : 7);
  Affine output = outputOf(call);
  Multiplier rescale(common.scale * common.scale / output.scale);
  combineSteps(call, output, [=](int32_t a, int32_t b) {
    int32_t difference = common.lhs(a << common.shift) - common.rhs(b << common.shift);
    return rescale(times(difference, difference));
  });
}

void multiply(const KernelCall &call) {
  Affine output = outputOf(call);
  Multiplier rescale(scaleOf(call, 0) * scaleOf(call, 1) / output.scale);
  combineSteps(call, output, [=](int32_t a, int32_t b) { return rescale(times(a, b)); });
}

void prelu(const KernelCall &call) {
  Affine output = outputOf(call);
  Multiplier positive(scaleOf(call, 0) / output.scale);
  Multiplier negative(scaleOf(call, 0) * scaleOf(call, 1) / output.scale);
  combineSteps(call, output, [=](int32_t x, int32_t alpha) {
    return x >= 0 ? positive(x) : negative(times(x, alpha));
  });
}

void leakyRelu(const KernelCall &call) {
  Affine output = outputOf(call);
  Multiplier positive(scaleOf(call, 0) / output.scale);
  Multiplier negative(scaleOf(call, 0) * cast<LeakyReluOp>(call.op).getAlpha() / output.scale);
  mapSteps(call, output, [=](int32_t x) { return x >= 0 ? positive(x) : negative(x); });
}

void requantize(const KernelCall &call) {
  Affine output = outputOf(call);
  mapSteps(call, output, Multiplier(static_cast<double>(scaleOf(call, 0)) / output.scale));
}

void clampBetween(const KernelCall &call, float low, float high) {
  Affine output = outputOf(call);
  output.clampTo(low, high);
  mapSteps(call, output, Multiplier(scaleOf(call, 0) / output.scale));
}

void relu(const KernelCall &call) { clampBetween(call, 0, std::numeric_limits<float>::infinity()); }
template <int Low, int High> void clamp(const KernelCall &call) { clampBetween(call, Low, High); }

void absolute(const KernelCall &call) {
  Affine output = outputOf(call);
  Multiplier rescale(scaleOf(call, 0) / output.scale);
  mapSteps(call, output, [=](int32_t x) { return rescale(x < 0 ? minus(0, x) : x); });
}

/// `multiplier / count`, losing the bits that the runtime loses.
Multiplier dividedBy(Multiplier multiplier, int64_t count) {
  int shift = std::min({static_cast<int>(llvm::Log2_64(count)), 32, 31 + multiplier.exponent});
  multiplier.mantissa = static_cast<int32_t>((int64_t{multiplier.mantissa} << shift) / count);
  multiplier.exponent -= shift;
  return multiplier;
}

void meanOrSum(const KernelCall &call) {
  Tensor steps = centeredInput(call, 0);
  Tensor sums = Tensor::zeros(DType::Int32, call.shapes[0].sizes());
  const int32_t *in = steps.values<int32_t>().data();
  MutableArrayRef<int32_t> out = sums.mutableValues<int32_t>();
  View targets = View(sums.reshaped(reducedShape(call))).broadcast(steps.shape());
  forEachRow({steps, targets}, Order::Sequential, [&](const Row &row) {
    for (int64_t i = 0; i < row.count; ++i) {
      int32_t &sum = out[row.start[1] + i * row.step[1]];
      sum = plus(sum, in[row.start[0] + i]);
    }
  });
  Affine output = outputOf(call);
  Multiplier rescale(static_cast<double>(scaleOf(call, 0)) / output.scale);
  if (isa<MeanOp>(call.op) && steps.size() > 0)
    rescale = dividedBy(rescale, steps.size() / sums.size());
  for (int32_t &sum : out)
    sum = output.store(rescale(sum));
  setStored(call, sums);
}

/// These pick among the stored integers, whatever the scales.
template <auto Pick> void extremum(const KernelCall &call) {
  Tensor stored = allocateNumbers(call, DType::Int32);
  combineElements<int32_t, int32_t>(call.inputs[0].convertedTo(DType::Int32),
                                    call.inputs[1].convertedTo(DType::Int32), stored, Pick);
  setStored(call, stored);
}

const Kernels kernels = {
    quantizedKernelFor<AddOp>(addOrSubtract<1>),
    quantizedKernelFor<SubOp>(addOrSubtract<-1>),
    quantizedKernelFor<MulOp>(multiply),
    quantizedKernelFor<SquaredDifferenceOp>(squaredDifference),
    quantizedKernelFor<MaximumOp>(extremum<larger>),
    quantizedKernelFor<MinimumOp>(extremum<smaller>),
    quantizedKernelFor<PreluOp>(prelu),
    quantizedKernelFor<LeakyReluOp>(leakyRelu),
    quantizedKernelFor<QuantizeOp>(requantize),
    quantizedKernelFor<ReluOp>(relu),
    quantizedKernelFor<Relu6Op>(clamp<0, 6>),
    quantizedKernelFor<Relu0To1Op>(clamp<0, 1>),
    quantizedKernelFor<ReluN1To1Op>(clamp<-1, 1>),
    quantizedKernelFor<AbsOp>(absolute),
    quantizedKernelFor<MeanOp>(meanOrSum),
    quantizedKernelFor<SumOp>(meanOrSum),
};

} // namespace
} // namespace graphkiln::eval
