#include "quantize/graph/StandIns.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;
using std::numbers::pi;

constexpr int64_t largestInt16 = 32767;
/// Beyond this, a step of 16 bits is more than a thirtieth of a radian.
constexpr double largestAngle = 1024;

/// Arithmetic on 16-bit tensors, each on the grid that reaches a given magnitude.
struct WideArithmetic {
  Builder &b;

  Type reaching(double magnitude) const {
    return Grid::covering({0, magnitude}, DType::Int16).type(b.context());
  }
  Value number(double value) const {
    Type type = reaching(std::abs(value));
    return b.constant(storedValues(Tensor::fromDoubles(DType::Float32, {}, value), type), type);
  }
  Value add(Value x, double term, double magnitude) const {
    return b.typedOp<AddOp>(reaching(magnitude), {x, number(term)}, {{"pot_scale_int16", false}});
  }
  Value mul(Value x, Value y, double magnitude) const {
    return b.typedOp<MulOp>(reaching(magnitude), {x, y});
  }
  Value abs(Value x) const { return b.typedOp<AbsOp>(elementTypeOf(x), x); }
};

// The cosine is even about every multiple of pi, so folding an angle there halves its range. In
// the end cos(t) = sin(|t - pi| - pi / 2), of which three terms err by less than 1e-4.
Value cosineOf(Builder &b, Value angle, double phase) {
  WideArithmetic wide{b};
  double reach = Grid::of(angle)->reach().magnitude() + std::abs(phase);
  Value folded = wide.abs(phase == 0 ? angle : wide.add(angle, phase, reach));
  for (int folds = std::max(static_cast<int>(std::ceil(std::log2(reach / pi))), 1); folds-- > 0;) {
    double middle = std::ldexp(pi, folds);
    // The room to spare keeps the lowest integer, which has no opposite, out of ABS.
    folded = wide.abs(wide.add(folded, -middle, 1.01 * middle));
  }
  Value x = wide.add(folded, -pi / 2, 1.6);
  Value square = wide.mul(x, x, 2.6);
  Value inner = wide.add(wide.mul(square, wide.number(0.0075134), 0.02), -0.16567, 0.17);
  return wide.mul(x, wide.add(wide.mul(square, inner, 0.4), 0.9996949, 1), 1);
}

// The kernel of CAST reads no scale, so its result can be declared to be on a grid of step 1.
Value onUnitGrid(Builder &b, Value integers) {
  // Larger ones than the samples had must saturate, as on any grid, and not wrap.
  if (bitWidth(dtypeOf(integers)) > 16)
    integers = b.minimum(b.maximum(integers, -largestInt16), largestInt16);
  return b.typedOp<CastOp>(Grid::uniform(DType::Int16, 1).type(b.context()), integers);
}

} // namespace

bool hasStandIn(Operation *op, const Ranges &ranges) {
  if (!isa<CastOp, SinOp, CosOp>(op) || !isFloat32(op->getResult(0)) ||
      !ranges.isKnown(op->getResult(0)))
    return false;
  Value input = op->getOperand(0);
  if (!isa<CastOp>(op))
    return ranges.isKnown(input) && ranges.observed(input).magnitude() <= largestAngle;
  return !isQuantized(input) &&
         llvm::is_contained(
             {DType::Bool, DType::Int8, DType::UInt8, DType::Int16, DType::Int32, DType::Int64},
             dtypeOf(input)) &&
         ranges.chosen(op->getResult(0), DType::Int16).magnitude() <= largestInt16;
}

Value buildStandIn(Builder &b, Operation *op, Activations &activations) {
  Value input = op->getOperand(0);
  if (isa<CastOp>(op))
    return b.typedOp<QuantizeOp>(
        activations.resultGrid(op->getResult(0), DType::Int16, 0x1p-14).type(b.context()),
        onUnitGrid(b, activations.convert(input, std::nullopt)));
  return cosineOf(b, activations.convert(input, activations.naturalGrid(input, DType::Int16)),
                  isa<SinOp>(op) ? -pi / 2 : 0);
}

} // namespace graphkiln::quantize
