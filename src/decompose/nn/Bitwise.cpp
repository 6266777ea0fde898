#include "decompose/nn/Elementary.h"

#include "decompose/array/Axes.h"

namespace graphkiln::nn {
namespace {

using array::bitsAs;
using lite::dtypeOf;

/// As int32. A 64-bit number becomes two along a new last axis.
Value toWords(Builder &b, Value x) {
  require(isInteger(dtypeOf(x)), "a bitwise op is given ", dtypeOf(x));
  return bitWidth(dtypeOf(x)) < 32 ? b.cast(x, DType::Int32) : bitsAs(b, x, DType::Int32);
}

Value fromWords(Builder &b, Value words, DType type) {
  return bitWidth(type) < 32 ? b.cast(words, type) : bitsAs(b, words, type);
}

Value exclusiveOr(Builder &b, Operand x, Operand y) { return b.binary<lite::BitwiseXorOp>(x, y); }
Value shifted(Builder &b, Value x, Operand count) { return b.binary<lite::RightShiftOp>(x, count); }

// x + y = (x ^ y) + 2 (x & y), applied above the lowest bit so that nothing overflows.
Value commonBits(Builder &b, Value x, Value y) {
  Value sum = b.add(shifted(b, x, 1), shifted(b, y, 1));
  Value upper = b.sub(sum, shifted(b, exclusiveOr(b, x, y), 1));
  Value lowest = b.floorMod(x, 2);
  return b.add(upper, b.mul(lowest, b.floorMod(y, 2)));
}

/// An int32 count within the width of its type.
Value clampedCount(Builder &b, Value count) {
  int width = bitWidth(dtypeOf(count));
  Value wide =
      b.cast(count, width < 32 || dtypeOf(count) == DType::Int32 ? DType::Int32 : DType::Int64);
  return b.cast(b.minimum(b.maximum(wide, 0), width - 1), DType::Int32);
}

Value powerOfTwo(Builder &b, Value exponent, DType type) {
  int width = bitWidth(type);
  Ints powers;
  for (int bit = 0; bit < width; ++bit)
    powers.push_back(llvm::SignExtend64(uint64_t{1} << bit, width));
  return b.gather(b.constant(Tensor::fromInts(type, {width}, powers)), exponent);
}

} // namespace

Value bitwiseNot(Builder &b, Value x) {
  DType type = dtypeOf(x);
  if (!isUnsigned(type))
    return b.sub(-1, x);
  return fromWords(b, b.sub(bitWidth(type) < 32 ? (1 << bitWidth(type)) - 1 : -1, toWords(b, x)),
                   type);
}

Value bitwiseAnd(Builder &b, Value x, Value y) {
  Value left = toWords(b, x);
  return fromWords(b, commonBits(b, left, toWords(b, y)), dtypeOf(x));
}

Value bitwiseOr(Builder &b, Value x, Value y) {
  Value left = toWords(b, x);
  Value right = toWords(b, y);
  Value common = commonBits(b, left, right);
  return fromWords(b, exclusiveOr(b, exclusiveOr(b, left, right), common), dtypeOf(x));
}

Value bitwiseXor(Builder &b, Value x, Value y) {
  if (bitWidth(dtypeOf(x)) <= 32)
    return exclusiveOr(b, x, y);
  Value left = toWords(b, x);
  return fromWords(b, exclusiveOr(b, left, toWords(b, y)), dtypeOf(x));
}

Value shiftLeft(Builder &b, Value x, Value count) {
  DType type = dtypeOf(x);
  bool wide = bitWidth(type) == 64;
  Value factor = powerOfTwo(b, clampedCount(b, count), wide ? DType::Int64 : DType::Int32);
  return fromWords(b, b.mul(wide ? bitsAs(b, x, DType::Int64) : toWords(b, x), factor), type);
}

Value shiftRight(Builder &b, Value x, Value count) {
  DType type = dtypeOf(x);
  Value bits = clampedCount(b, count);
  if (bitWidth(type) <= 32)
    return shifted(b, x, b.cast(bits, type));

  // Each word of the result comes from a 64-bit window on [low, high, fill].
  Values words = b.unpack(toWords(b, x), -1);
  Value fill = isUnsigned(type) ? b.intScalar(0) : shifted(b, words[1], 31);
  Value far = b.greaterEqual(bits, 32);
  Value rest = b.floorMod(bits, 32);
  auto window = [&](Value low, Value high) {
    Value kept = shifted(b, bitsAs(b, low, DType::UInt32), b.cast(rest, DType::UInt32));
    Value entering = b.mul(shiftLeft(b, high, b.sub(31, rest)), 2);
    return b.add(bitsAs(b, kept, DType::Int32), entering);
  };
  Value middle = b.select(far, fill, words[1]);
  Value low = window(b.select(far, words[1], words[0]), middle);
  return fromWords(b, b.pack({low, window(middle, fill)}, -1), type);
}

Value populationCount(Builder &b, Value x) {
  Ints counts;
  for (unsigned byte = 0; byte < 256; ++byte)
    counts.push_back(std::popcount(byte));
  Value bytes = b.cast(bitsAs(b, x, DType::UInt8), DType::Int32);
  Value perByte = b.gather(b.ints(counts), bytes);
  bool oneByte = bitWidth(dtypeOf(x)) == 8;
  return b.cast(oneByte ? perByte : b.reduce<lite::SumOp>(perByte, {-1}), DType::UInt8);
}

} // namespace graphkiln::nn
