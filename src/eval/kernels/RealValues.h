#pragma once

// Between the elements that a tensor stores and the numbers that they stand for.

#include "eval/Kernel.h"

namespace graphkiln::eval {

/// `type` is a quantised tensor or element type: per tensor, per axis or blockwise.
Tensor dequantize(const Tensor &stored, Type type);
/// Rounds halves away from zero, and saturates.
Tensor quantize(const Tensor &real, Type type);

/// The stored element that stands for zero, or the empty string, as a scalar.
Tensor zeroOf(Type type);

/// An operand as float32, dequantised if need be.
Tensor floatInput(const KernelCall &call, unsigned operand);
/// An operand in the type that arithmetic on it is done in: float32, float64, int64 or complex.
Tensor numericInput(const KernelCall &call, unsigned operand);
/// Converts numbers that are not quantised. Refuses integers narrower than a byte as the target.
Tensor convertedNumbers(const Tensor &numbers, DType target);
/// Room for the numbers of a result, to be passed to `setNumbers` when it is filled.
Tensor allocateNumbers(const KernelCall &call, DType type, unsigned result = 0);
/// Converts or quantises `numbers` to the type of a result.
void setNumbers(const KernelCall &call, const Tensor &numbers, unsigned result = 0);

/// The shape of a reduction's input, with 1 for each axis that it reduces.
Ints reducedShape(const KernelCall &call);

/// Refuses operands whose element types differ.
void requireSameType(const Tensor &a, const Tensor &b);
[[noreturn]] void unsupportedType(const KernelCall &call, unsigned operand = 0);

/// The interval that a fused activation clamps to. Refuses one that is no clamp.
std::pair<float, float> clampRange(lite::Activation activation);
/// Applies any activation in place.
void activate(MutableArrayRef<float> values, lite::Activation activation);

/// Calls `body(T{})` for the type of a `numericInput` that is not complex.
template <typename Body> void visitNumeric(const KernelCall &call, DType type, Body body) {
  switch (type) {
  case DType::Float32: return body(float{});
  case DType::Float64: return body(double{});
  case DType::Int64: return body(int64_t{});
  default: unsupportedType(call);
  }
}

/// Arithmetic that wraps around for integers, as it does in the runtime.
template <typename T, typename Operator> T wrapping(T a, T b, Operator apply) {
  if constexpr (std::integral<T>)
    return static_cast<T>(apply(static_cast<uint64_t>(a), static_cast<uint64_t>(b)));
  else
    return apply(a, b);
}
constexpr auto plus = [](auto a, auto b) { return wrapping(a, b, std::plus()); };
constexpr auto minus = [](auto a, auto b) { return wrapping(a, b, std::minus()); };
constexpr auto times = [](auto a, auto b) { return wrapping(a, b, std::multiplies()); };
constexpr auto larger = [](auto a, auto b) { return a > b ? a : b; };
constexpr auto smaller = [](auto a, auto b) { return a < b ? a : b; };

} // namespace graphkiln::eval
