#pragma once

// What several families of lowerings share.

#include "decompose/array/Axes.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Window.h"
#include "import/torch/Lowering.h"
#include "import/torch/Session.h"

namespace graphkiln::torch {

using namespace lite;
using array::vectorOf;
using nn::infinity;
using nn::knownSize;

inline Value toFloat(Builder &b, Value x) { return b.cast(x, DType::Float32); }
inline Value toInt32(Builder &b, Value x) { return b.cast(x, DType::Int32); }
inline Value toBool(Builder &b, Value x) { return b.cast(x, DType::Bool); }
/// For ops that have no kernel for truth values.
inline Value asNumbers(Builder &b, Value x) {
  return dtypeOf(x) == DType::Bool ? toInt32(b, x) : x;
}
/// PyTorch lets a scalar stand for a vector of one element.
inline Value withAnAxis(Builder &b, Value x) { return rankOf(x) == 0 ? b.reshape(x, 1) : x; }

// These leave out an op that would change nothing.
inline Value scaled(Builder &b, Value x, Operand factor) {
  return (factor.value ? splatOf(factor.value) : factor.number) == 1.0 ? x : b.mul(x, factor);
}
inline Value scaledBy(const Node &node, Builder &b, Value x, StringRef key) {
  return node.has(key) ? scaled(b, x, node.tensor(key, dtypeOf(x))) : x;
}
inline Value plusOptional(Builder &b, Value x, Value offset) {
  return offset ? b.add(x, offset) : x;
}

/// The listed axes, counted from the start and in order. None stand for all.
inline Ints reducedAxes(const Node &node, Value x, StringRef key = "dim") {
  Ints axes = node.integers(key, sequence(0, rankOf(x)));
  return rankOf(x) == 0 ? Ints() : array::sortedAxes(axes, x);
}

/// The N of `max_poolNd`.
inline int64_t spatialRankOf(const Node &node) {
  StringRef op = node.op();
  return op[op.find_first_of("123")] - '0';
}

/// The type in which the first two arguments are compared.
inline DType commonType(const Node &node) {
  DType first = dtypeOf(node.input(0));
  DType second = dtypeOf(node.input(1));
  if (isFloat(first) || isFloat(second))
    return first == DType::Float64 || second == DType::Float64 ? DType::Float64 : DType::Float32;
  const Argument &other = node.at(1);
  bool fits = isInteger(first) && other.kind == Argument::Number && !other.ints.empty() &&
              other.ints[0] >= lowestOf(first) && other.ints[0] <= highestOf(first);
  return fits || (first == second && isInteger(first)) ? first
         : first == second                             ? DType::Int32
                                                       : DType::Int64;
}

/// `Function(b, x)` and `Function(b, x, y)`, of the first arguments in the type of the result.
template <auto Function> Values unary(const Node &node, Builder &b) {
  return {Function(b, node.promoted())};
}
template <auto Function> Values binary(const Node &node, Builder &b) {
  Value x = node.input(0, node.type(0, false));
  return {Function(b, x, node.input(1, dtypeOf(x)))};
}
template <typename Op> Value plainOp(Builder &b, Value x) { return b.op<Op>(x); }
template <typename Op> Value binaryOp(Builder &b, Value x, Value y) { return b.binary<Op>(x, y); }

/// `(sum |x|^order)^(1/order)`, with its limits for 0 and the infinities.
Value vectorNorm(Builder &b, Value x, double order, ArrayRef<int64_t> axes, bool keepDims);

} // namespace graphkiln::torch
