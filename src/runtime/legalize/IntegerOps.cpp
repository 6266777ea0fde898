// Spells out the integer ops that have no kernel, in ops that have one.

#include "decompose/array/Axes.h"
#include "runtime/legalize/KernelLimits.h"

namespace graphkiln::runtime {
namespace {

using namespace lite;

/// Each estimate in float32 settles about 22 more bits of the quotient.
Value floorDivide(Builder &b, Value dividend, Value divisor) {
  Value approximate = b.cast(divisor, DType::Float32);
  auto estimate = [&](Value rest) { return b.div(b.cast(rest, DType::Float32), approximate); };
  Value first = b.cast(estimate(dividend), DType::Int64);
  Value rest = b.sub(b.sub(dividend, b.mul(first, divisor)), b.floorMod(dividend, divisor));
  Value second = b.cast(estimate(rest), DType::Int64);
  rest = b.sub(rest, b.mul(second, divisor));
  return b.add(b.add(first, second), b.cast(b.op<RoundOp>(estimate(rest)), DType::Int64));
}

Value truncatingDivide(Builder &b, Value dividend, Value divisor) {
  Value floor = b.floorDiv(dividend, divisor);
  Value wasRounded = b.logicalAnd(b.less(floor, 0), b.notEqual(b.mul(floor, divisor), dividend));
  return b.add(floor, b.cast(wasRounded, DType::Int64));
}

/// By squaring. From 64 on only 0, 1 and -1 have powers that fit, and for those the parity decides.
Value power(Builder &b, Value base, Value exponent) {
  constexpr int bitCount = 7;
  Value bits = b.minimum(exponent, b.add(b.floorMod(exponent, 2), 1U << (bitCount - 1U)));
  bits = b.cast(bits, DType::Int32);
  Value result = b.select(b.equal(b.floorMod(bits, 2), 1), base, 1);
  for (int bit = 1; bit < bitCount; ++bit) {
    bits = b.floorDiv(bits, 2);
    if (shapeOf(bits) == Shape() && splatOf(bits) == 0)
      break;
    base = b.mul(base, base);
    result = b.select(b.equal(b.floorMod(bits, 2), 1), b.mul(result, base), result);
  }
  return result;
}

/// The first place that equals the extreme.
Value argExtremum(Builder &b, Operation *op) {
  Value input = op->getOperand(0);
  Values operands{input, b.vector({op->getOperand(1)})};
  Value extreme = isa<ArgMaxOp>(op) ? b.op<ReduceMaxOp>(operands, {{"keep_dims", true}})
                                    : b.op<ReduceMinOp>(operands, {{"keep_dims", true}});
  return b.op<ArgMaxOp>({b.cast(b.equal(input, extreme), DType::Int8), op->getOperand(1)},
                        {{"output_type", intOption(op, "output_type")}});
}

Value matrixProduct(Builder &b, BatchMatMulOp op) {
  auto oriented = [&](Value matrices, bool isAdjoint) {
    return isAdjoint ? b.moveAxis(matrices, -1, -2) : matrices;
  };
  Value products = b.mul(b.expandDims(oriented(op.getLhs(), op.getAdjX()), -1),
                         b.expandDims(oriented(op.getRhs(), op.getAdjY()), -3));
  return b.reduce<SumOp>(products, rankOf(products) - 2);
}

/// Null, with nothing built, for an op that has no other spelling.
Value spellOutUnary(Builder &b, Operation *op) {
  Value x = op->getOperand(0);
  if (isa<FloorOp, CeilOp, RoundOp>(op))
    return x;
  if (isa<SquareOp>(op))
    return b.mul(x, x);
  if (isa<AbsOp>(op))
    return isUnsigned(dtypeOf(x)) ? x : b.maximum(x, b.op<NegOp>(x));
  if (isa<SignOp>(op))
    return b.minimum(isUnsigned(dtypeOf(x)) ? x : b.maximum(x, -1), 1);
  if (isa<ReluOp>(op))
    return b.maximum(x, 0);
  if (isa<Relu6Op>(op))
    return b.minimum(b.maximum(x, 0), 6);
  return {};
}

Value spellOutBinary(Builder &b, Operation *op) {
  Value lhs = op->getOperand(0);
  Value rhs = op->getOperand(1);
  if (isa<SquaredDifferenceOp>(op)) {
    Value difference = b.sub(lhs, rhs);
    return b.mul(difference, difference);
  }
  if (auto product = dyn_cast<BatchMatMulOp>(op))
    return matrixProduct(b, product);
  if (dtypeOf(lhs) != DType::Int64)
    return {};
  if (isa<FloorDivOp>(op))
    return floorDivide(b, lhs, rhs);
  if (isa<DivOp>(op))
    return truncatingDivide(b, lhs, rhs);
  if (isa<PowOp>(op))
    return power(b, lhs, rhs);
  return isa<ArgMaxOp, ArgMinOp>(op) ? argExtremum(b, op) : Value();
}

// abs(x: int64)  ->  maximum(x, neg(x)), and the like.
// Holds for plain integers and no fused activation.
LogicalResult spellOutIntegerOp(Operation *op, Rewriter &rewriter) {
  Type rejected = rejectedType(op);
  if (!rejected || isQuantized(rejected) || !isInteger(dtypeOf(rejected)))
    return rewriter.decline("the kernel lacks no integer type");
  if (activationOf(op) != Activation::None)
    return rewriter.decline("an activation is fused");
  Value result = op->getNumOperands() == 1   ? spellOutUnary(rewriter, op)
                 : op->getNumOperands() == 2 ? spellOutBinary(rewriter, op)
                                             : Value();
  return result ? rewriter.replaceWith(result) : rewriter.decline("there is no other spelling");
}

// add_n(a, b, c)  ->  add(add(a, b), c)
LogicalResult chainAdditions(AddNOp op, Rewriter &rewriter) {
  return rejectedType(op) ? addInPairs(op, rewriter)
                          : rewriter.decline("the kernel takes the type");
}

// zeros_like(x)  ->  fill(shape(x), 0)
LogicalResult fillZeros(ZerosLikeOp op, Rewriter &rewriter) {
  if (!rejectedType(op) || isQuantized(op.getInput()))
    return rewriter.decline("the kernel takes the type, or it is quantized");
  return rewriter.replaceWith(array::zerosLike(rewriter, op.getInput()));
}

const Rewrite spelling(group::limits, "spell-out-integer-op", spellOutIntegerOp);
const Rewrite additions(group::limits, "chain-additions", chainAdditions, 3);
const Rewrite zeros(group::limits, "fill-zeros", fillZeros, 3);

} // namespace
} // namespace graphkiln::runtime
