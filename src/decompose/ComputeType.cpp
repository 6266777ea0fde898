#include "decompose/ComputeType.h"

namespace graphkiln {

using namespace lite;

DType computeType(DType type) {
  if (type == DType::Int4)
    return DType::Int8;
  if (type == DType::UInt4)
    return DType::UInt8;
  return isFloat(type) ? DType::Float32 : type;
}

Value roundedTo(Builder &b, Value x, DType target) {
  if (target == DType::Float16 || target == DType::BFloat16) {
    if (const Tensor *tensor = constantOf(x))
      return b.constant(tensor->convertedTo(target).convertedTo(DType::Float32));
    x = b.cast(b.cast(x, DType::Float32), target);
  }
  return b.cast(x, computeType(target));
}

} // namespace graphkiln
