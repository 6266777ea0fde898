// Kernels that make a tensor from a shape, or a shape from a tensor.

#include "eval/kernels/RealValues.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

void setInts(const KernelCall &call, ArrayRef<int64_t> shape, ArrayRef<int64_t> values) {
  setNumbers(call, Tensor::from<int64_t>(shape, values));
}

void shape(const KernelCall &call) { setInts(call, call.inputs[0].rank(), call.inputs[0].shape()); }

void rank(const KernelCall &call) { setInts(call, {}, call.inputs[0].rank()); }

void broadcastArgs(const KernelCall &call) {
  Ints sizes =
      broadcast(Shape::of(call.inputs[0].toInts()), Shape::of(call.inputs[1].toInts())).sizes();
  setInts(call, std::ssize(sizes), sizes);
}

void fillWithValue(const KernelCall &call) { fill(call.allocate(), call.inputs[1]); }

void zerosLike(const KernelCall &call) {
  fill(call.allocate(), zeroOf(call.op->getResult(0).getType()));
}

template <typename T> int64_t rangeLength(T start, T limit, T delta) {
  require(delta != 0, "a range has a step of 0");
  if (delta > 0 ? start >= limit : start <= limit)
    return 0;
  double length = 0;
  if constexpr (std::integral<T>) {
    auto span = static_cast<uint64_t>(delta > 0 ? minus(limit, start) : minus(start, limit));
    auto step = static_cast<uint64_t>(delta > 0 ? delta : minus(T{}, delta));
    length = static_cast<double>(llvm::divideCeil(span, step));
  } else {
    length = std::ceil((limit - start) / delta);
  }
  require(length <= std::numeric_limits<int32_t>::max(), "a range is too long");
  return static_cast<int64_t>(length);
}

void range(const KernelCall &call) {
  for (const Tensor &input : call.inputs) {
    requireSameType(call.inputs[0], input);
    require(input.size() == 1, "the bounds of a range must be single numbers");
  }
  DType type = numericInput(call, 0).dtype();
  visitNumeric(call, type, [&]<typename T>(T) {
    auto scalar = [&](unsigned operand) { return numericInput(call, operand).values<T>()[0]; };
    T next = scalar(0), delta = scalar(2);
    Tensor numbers = Tensor::allocate(type, rangeLength(next, scalar(1), delta));
    for (T &number : numbers.mutableValues<T>())
      number = std::exchange(next, plus(next, delta));
    setNumbers(call, numbers);
  });
}

const Kernels generatorsKernels = {
    kernelFor<ShapeOp>(shape),
    kernelFor<RankOp>(rank),
    kernelFor<BroadcastArgsOp>(broadcastArgs),
    kernelFor<FillOp>(fillWithValue),
    kernelFor<ZerosLikeOp>(zerosLike),
    kernelFor<RangeOp>(range),
};

} // namespace
} // namespace graphkiln::eval
