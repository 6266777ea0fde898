#include "decompose/nn/Quantized.h"

namespace graphkiln::nn {

Type runtimeQuantizedType(lite::Storage storage, Value scales, Value zeroPoints, int64_t axis) {
  if (!lite::constantOf(scales) || (zeroPoints && !lite::constantOf(zeroPoints)) ||
      !llvm::is_contained({DType::Int8, DType::UInt8, DType::Int16}, storage.type))
    return {};
  std::vector<double> steps = lite::constantOf(scales)->toDoubles();
  Ints zeros =
      zeroPoints ? lite::constantOf(zeroPoints)->convertedTo(DType::Int64).toInts() : Ints{0};
  if (zeros.size() == 1)
    zeros.resize(steps.size(), zeros.front());
  auto isUsableStep = [](double step) {
    return std::isnormal(static_cast<float>(step)) && step > 0;
  };
  auto isStored = [&](int64_t zero) { return zero >= storage.lowest && zero <= storage.highest; };
  if (steps.empty() || steps.size() != zeros.size() || !llvm::all_of(steps, isUsableStep) ||
      !llvm::all_of(zeros, isStored) || (storage.type == DType::Int16 && zeros != Ints{0}))
    return {};
  return lite::quantizedType(scales.getContext(), storage, steps, zeros, axis);
}

} // namespace graphkiln::nn
