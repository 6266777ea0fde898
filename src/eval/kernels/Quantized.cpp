// Elementwise kernels and reductions in LiteRT's fixed-point arithmetic. Other quantised ops are
// computed in float and rounded, as the runtime does when it fills their lookup tables.

#include "eval/kernels/FixedPoint.h"
#include "eval/kernels/RealValues.h"
#include "eval/kernels/Vectorize.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

double scaleOf(const KernelCall &call, unsigned operand) {
  return Affine(call.op->getOperand(operand)).scale;
}

Affine outputOf(const KernelCall &call) {
  return Affine(call.op->getResult(0), activationOf(call.op));
}

/// Replaces `count` steps of the first operand with those of the result. The others are those of
/// the second operand, if there is one.
using BlockFunction = function_ref<void(int32_t *steps, const int32_t *others, int64_t count)>;

void forEachBlock(const KernelCall &call, const Affine &output, BlockFunction function) {
  unsigned last = call.inputs.size() - 1;
  StepReader readFirst(call, 0), readLast(call, last);
  StepWriter write(call, output);
  ArrayRef<int64_t> shape = call.outputs[0].shape();
  auto runRow = [&](const Row &row) {
    Block steps, others;
    for (int64_t done = 0; done < row.count; done += blockLength) {
      auto count = static_cast<size_t>(std::min(row.count - done, blockLength));
      readFirst(row.start[0] + done * row.step[0], row.step[0], {steps.data(), count});
      if (last != 0)
        readLast(row.start[1] + done * row.step[1], row.step[1], {others.data(), count});
      function(steps.data(), others.data(), static_cast<int64_t>(count));
      write(row.start[2] + done, {steps.data(), count});
    }
  };
  forEachRow({View(call.inputs[0]).broadcast(shape), View(call.inputs[last]).broadcast(shape),
              call.outputs[0]},
             Order::Any, runRow);
}

/// `function` maps steps from the input's zero point to steps from the output's.
template <typename Function>
void mapSteps(const KernelCall &call, const Affine &output, Function function) {
  forEachBlock(call, output, [&](int32_t *steps, const int32_t *, int64_t count) {
    withWideVectors([=] {
      for (int64_t i = 0; i < count; ++i)
        steps[i] = function(steps[i]);
    });
  });
}

template <typename Function>
void combineSteps(const KernelCall &call, const Affine &output, Function function) {
  if (elementSize(call.inputs[0].dtype()) > 2)
    unsupportedType(call);
  forEachBlock(call, output, [&](int32_t *steps, const int32_t *others, int64_t count) {
    withWideVectors([=] {
      for (int64_t i = 0; i < count; ++i) [[clang::always_inline]]
        steps[i] = function(steps[i], others[i]);
    });
  });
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

void quantizedSquaredDifference(const KernelCall &call) {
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

void quantizedPrelu(const KernelCall &call) {
  Affine output = outputOf(call);
  Multiplier positive(scaleOf(call, 0) / output.scale);
  Multiplier negative(scaleOf(call, 0) * scaleOf(call, 1) / output.scale);
  combineSteps(call, output, [=](int32_t x, int32_t alpha) {
    return x >= 0 ? positive(x) : negative(times(x, alpha));
  });
}

void quantizedLeakyRelu(const KernelCall &call) {
  Affine output = outputOf(call);
  Multiplier positive(scaleOf(call, 0) / output.scale);
  Multiplier negative(scaleOf(call, 0) * cast<LeakyReluOp>(call.op).getAlpha() / output.scale);
  mapSteps(call, output, [=](int32_t x) { return x >= 0 ? positive(x) : negative(x); });
}

void requantize(const KernelCall &call) {
  Affine output = outputOf(call);
  mapSteps(call, output, Multiplier(scaleOf(call, 0) / output.scale));
}

void clampBetween(const KernelCall &call, float low, float high) {
  Affine output = outputOf(call);
  output.clampTo(low, high);
  mapSteps(call, output, Multiplier(scaleOf(call, 0) / output.scale));
}

void quantizedRelu(const KernelCall &call) {
  clampBetween(call, 0, std::numeric_limits<float>::infinity());
}
template <int Low, int High> void quantizedClamp(const KernelCall &call) {
  clampBetween(call, Low, High);
}

void quantizedAbs(const KernelCall &call) {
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

void squareRoot(const KernelCall &call) {
  Affine output = outputOf(call);
  auto scale = static_cast<float>(scaleOf(call, 0));
  // The runtime rounds down.
  mapSteps(call, output, [=](int32_t x) {
    float root = std::sqrt(scale * static_cast<float>(std::max(x, 0)));
    return static_cast<int32_t>(std::min(root / output.scale, 0x1p30F));
  });
}

void meanOrSum(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  StepReader read(call, 0);
  Tensor sums = Tensor::zeros(DType::Int32, call.shapes[0].sizes());
  MutableArrayRef<int32_t> out = sums.mutableValues<int32_t>();
  View targets = View(sums.reshaped(reducedShape(call))).broadcast(input.shape());
  forEachRow({input, targets}, Order::Sequential, [&](const Row &row) {
    Block block;
    for (int64_t done = 0; done < row.count; done += blockLength) {
      MutableArrayRef<int32_t> steps(block.data(), std::min(row.count - done, blockLength));
      read(row.start[0] + done, 1, steps);
      int32_t *sum = &out[row.start[1] + done * row.step[1]];
      if (row.step[1] == 0)
        *sum = std::accumulate(steps.begin(), steps.end(), *sum, plus);
      else
        std::transform(steps.begin(), steps.end(), sum, sum, plus);
    }
  });
  Affine output = outputOf(call);
  Multiplier rescale(scaleOf(call, 0) / output.scale);
  if (isa<MeanOp>(call.op) && input.size() > 0)
    rescale = dividedBy(rescale, input.size() / sums.size());
  llvm::transform(out, out.begin(), rescale);
  StepWriter(call, output)(0, out);
}

/// Each factor takes an equal share of the rescaling.
void reduceProduct(const KernelCall &call) {
  Tensor steps = centeredInput(call, 0);
  if (steps.size() == 0)
    unsupported("a quantised product of no elements is not defined");
  Ints kept = reducedShape(call), order = sequence(0, steps.rank());
  std::ranges::stable_partition(order, [&](int64_t axis) { return kept[axis] != 1; });
  Tensor lines = transposed(steps, order);
  int64_t length = steps.size() / product(kept);
  Affine output = outputOf(call);
  Multiplier share(scaleOf(call, 0) / std::pow(output.scale, 1.0 / static_cast<double>(length)));
  std::vector<int32_t> products;
  for (ArrayRef<int32_t> rest = lines.values<int32_t>(); !rest.empty();
       rest = rest.drop_front(length)) {
    int32_t running = rest.front();
    for (int64_t factor : rest.slice(1, length - 1))
      running = static_cast<int32_t>(share.timesWide(running * factor));
    products.push_back(static_cast<int32_t>(share.timesWide(running)));
  }
  StepWriter(call, output)(0, products);
}

/// These pick among the stored integers, whatever the scales.
template <auto Pick> void extremum(const KernelCall &call) {
  int32_t lhsZero = Affine(call.op->getOperand(0)).zeroPoint;
  int32_t rhsZero = Affine(call.op->getOperand(1)).zeroPoint;
  Affine output = outputOf(call);
  combineSteps(call, output, [=](int32_t a, int32_t b) {
    return Pick(a + lhsZero, b + rhsZero) - output.zeroPoint;
  });
}

const Kernels quantizedKernels = {
    quantizedKernelFor<AddOp>(addOrSubtract<1>),
    quantizedKernelFor<SubOp>(addOrSubtract<-1>),
    quantizedKernelFor<MulOp>(multiply),
    quantizedKernelFor<SquaredDifferenceOp>(quantizedSquaredDifference),
    quantizedKernelFor<MaximumOp>(extremum<larger>),
    quantizedKernelFor<MinimumOp>(extremum<smaller>),
    quantizedKernelFor<PreluOp>(quantizedPrelu),
    quantizedKernelFor<LeakyReluOp>(quantizedLeakyRelu),
    quantizedKernelFor<QuantizeOp>(requantize),
    quantizedKernelFor<ReluOp>(quantizedRelu),
    quantizedKernelFor<Relu6Op>(quantizedClamp<0, 6>),
    quantizedKernelFor<Relu0To1Op>(quantizedClamp<0, 1>),
    quantizedKernelFor<ReluN1To1Op>(quantizedClamp<-1, 1>),
    quantizedKernelFor<AbsOp>(quantizedAbs),
    quantizedKernelFor<SqrtOp>(squareRoot),
    quantizedKernelFor<ReduceProdOp>(reduceProduct),
    quantizedKernelFor<MeanOp>(meanOrSum),
    quantizedKernelFor<SumOp>(meanOrSum),
};

} // namespace
} // namespace graphkiln::eval
