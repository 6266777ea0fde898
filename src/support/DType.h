#pragma once

#include "support/Error.h"

#include <bit>
#include <complex>
#include <optional>

namespace graphkiln {

/// Element types, numbered as in a .tflite file.
enum class DType : uint8_t {
  Float32 = 0,
  Float16 = 1,
  Int32 = 2,
  UInt8 = 3,
  Int64 = 4,
  String = 5,
  Bool = 6,
  Int16 = 7,
  Complex64 = 8,
  Int8 = 9,
  Float64 = 10,
  Complex128 = 11,
  UInt64 = 12,
  Resource = 13,
  Variant = 14,
  UInt32 = 15,
  UInt16 = 16,
  Int4 = 17,
  BFloat16 = 18,
  Int2 = 19,
  UInt4 = 20,
  Float8E4M3FN = 21,
  Float8E5M2 = 22,
};
constexpr int dtypeCount = 23;

using Float16 = _Float16;

struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value);
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16U); }
  uint16_t bits = 0;
};

/// NumPy's spelling, such as `float32`.
StringRef nameOf(DType type);
std::optional<DType> dtypeNamed(StringRef name);
llvm::raw_ostream &operator<<(llvm::raw_ostream &os, DType type);

/// Bytes an element takes in memory. Types narrower than a byte take a whole one, a string is a
/// `StringRef`, and a resource is an int32 id.
size_t elementSize(DType type);
/// Bits an element takes in a file.
int bitWidth(DType type);

bool isFloat(DType type);
/// True for signed and unsigned integers, but not for bool.
bool isInteger(DType type);
bool isUnsigned(DType type);
bool isComplex(DType type);

/// The ends of an integer type, as far as an int64 holds them.
int64_t lowestOf(DType type);
int64_t highestOf(DType type);

template <typename T> consteval DType dtypeFor() {
  using enum DType;
  if constexpr (std::same_as<T, float>)
    return Float32;
  else if constexpr (std::same_as<T, double>)
    return Float64;
  else if constexpr (std::same_as<T, graphkiln::Float16>)
    return Float16;
  else if constexpr (std::same_as<T, graphkiln::BFloat16>)
    return BFloat16;
  else if constexpr (std::same_as<T, bool>)
    return Bool;
  else if constexpr (std::same_as<T, int8_t>)
    return Int8;
  else if constexpr (std::same_as<T, uint8_t>)
    return UInt8;
  else if constexpr (std::same_as<T, int16_t>)
    return Int16;
  else if constexpr (std::same_as<T, uint16_t>)
    return UInt16;
  else if constexpr (std::same_as<T, int32_t>)
    return Int32;
  else if constexpr (std::same_as<T, uint32_t>)
    return UInt32;
  else if constexpr (std::same_as<T, int64_t>)
    return Int64;
  else if constexpr (std::same_as<T, uint64_t>)
    return UInt64;
  else if constexpr (std::same_as<T, std::complex<float>>)
    return Complex64;
  else if constexpr (std::same_as<T, std::complex<double>>)
    return Complex128;
  else
    static_assert(sizeof(T) == 0, "not an element type");
}

/// Calls `body(T{})` with the C++ type that holds an element of a bool, integer or float type.
template <typename Body> decltype(auto) visitReal(DType type, Body body) {
  switch (type) {
  case DType::Float32: return body(float{});
  case DType::Float64: return body(double{});
  case DType::Float16: return body(Float16{});
  case DType::BFloat16: return body(BFloat16{});
  case DType::Bool: return body(bool{});
  case DType::Int2:
  case DType::Int4:
  case DType::Int8: return body(int8_t{});
  case DType::UInt4:
  case DType::UInt8: return body(uint8_t{});
  case DType::Int16: return body(int16_t{});
  case DType::UInt16: return body(uint16_t{});
  case DType::Int32: return body(int32_t{});
  case DType::UInt32: return body(uint32_t{});
  case DType::Int64: return body(int64_t{});
  case DType::UInt64: return body(uint64_t{});
  default: unsupported("a tensor of ", type, " is used where numbers are needed");
  }
}

} // namespace graphkiln
