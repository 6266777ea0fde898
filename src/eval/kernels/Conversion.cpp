// Kernels that change the type of the elements.

#include "eval/kernels/Broadcast.h"
#include "eval/kernels/RealValues.h"
#include "lite/Sparse.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

DType partType(DType complex) {
  return complex == DType::Complex64 ? DType::Float32 : DType::Float64;
}

/// The real parts, 0, or the imaginary parts, 1, as a column.
View partOf(const Tensor &complex, int64_t part) {
  return View(Tensor(partType(complex.dtype()), {complex.size(), 2}, complex.bytes()))
      .take(1, part, 1);
}

Tensor extractPart(const Tensor &input, int64_t part) {
  if (!isComplex(input.dtype()))
    return part == 0 ? input : Tensor::zeros(input.dtype(), input.shape());
  return materialize(partOf(input, part)).reshaped(input.shape());
}

void convert(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  DType target = dtypeOf(call.op->getResult(0));
  if (!isComplex(target)) {
    call.outputs[0] = convertedNumbers(extractPart(input, 0), target);
    return;
  }
  Tensor &output = call.allocate();
  for (int64_t part : {0, 1})
    copy(extractPart(input, part).convertedTo(partType(target)).reshaped({input.size(), 1}),
         partOf(output, part));
}

template <int64_t Part> void complexPart(const KernelCall &call) {
  setNumbers(call, extractPart(call.inputs[0], Part));
}

void complexAbs(const KernelCall &call) {
  auto part = [&](int64_t i) { return extractPart(call.inputs[0], i).convertedTo(DType::Float64); };
  Tensor numbers = allocateNumbers(call, DType::Float64);
  combineElements<double, double>(part(0), part(1), numbers,
                                  [](double x, double y) { return std::hypot(x, y); });
  setNumbers(call, numbers);
}

void bitcast(const KernelCall &call) {
  DType target = dtypeOf(call.op->getResult(0));
  for (DType type : {call.inputs[0].dtype(), target})
    if (bitWidth(type) < 8 || !(isFloat(type) || isInteger(type) || isComplex(type)))
      unsupported("the bits of ", type, " cannot be reinterpreted");
  call.outputs[0] = Tensor(target, call.shapes[0].sizes(), call.inputs[0].bytes());
}

void throughFloat(const KernelCall &call) { setNumbers(call, floatInput(call, 0)); }

void stored(const KernelCall &call) { call.outputs[0] = densified(cast<StoredOp>(call.op)); }

/// A sparse constant is dense already once it is read.
void densify(const KernelCall &call) { call.outputs[0] = call.inputs[0]; }

const Kernels conversionKernels = {
    kernelFor<CastOp>(convert),          kernelFor<RealOp>(complexPart<0>),
    kernelFor<ImagOp>(complexPart<1>),   kernelFor<ComplexAbsOp>(complexAbs),
    kernelFor<BitcastOp>(bitcast),       kernelFor<DequantizeOp>(throughFloat),
    kernelFor<QuantizeOp>(throughFloat), kernelFor<StoredOp>(stored),
    kernelFor<DensifyOp>(densify),
};

} // namespace
} // namespace graphkiln::eval
