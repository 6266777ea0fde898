#include "import/onnx/format/ElementTypes.h"

namespace graphkiln::onnx {

DType dtypeNumbered(int64_t number) {
  switch (number) {
  case 1: return DType::Float32;
  case 2: return DType::UInt8;
  case 3: return DType::Int8;
  case 4: return DType::UInt16;
  case 5: return DType::Int16;
  case 6: return DType::Int32;
  case 7: return DType::Int64;
  case 8: return DType::String;
  case 9: return DType::Bool;
  case 10: return DType::Float16;
  case 11: return DType::Float64;
  case 12: return DType::UInt32;
  case 13: return DType::UInt64;
  case 14: return DType::Complex64;
  case 16: return DType::BFloat16;
  case 21: return DType::UInt4;
  case 22: return DType::Int4;
  case 15: unsupported("complex128 is not supported");
  case 17:
  case 18:
  case 19:
  case 20:
  case 24: unsupported("8-bit floats are not supported");
  case 23: unsupported("4-bit floats are not supported");
  case 27:
  case 28: unsupported("6-bit floats are not supported");
  case 25:
  case 26: unsupported("2-bit integers are not supported");
  default: refuse("element type ", number, " is unknown");
  }
}

} // namespace graphkiln::onnx
