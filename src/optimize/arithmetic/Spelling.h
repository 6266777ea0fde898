#pragma once

// Takes apart a formula. Each of these takes null and gives null, so that they chain.

#include "optimize/Match.h"

namespace graphkiln::optimizer {

/// An operand of the `Op` that gives `value`, unless it has an activation.
template <typename Op> Value operandOf(Value value, unsigned index = 0) {
  auto op = value ? value.getDefiningOp<Op>() : Op();
  return op && activationOf(op) == Activation::None ? op->getOperand(index) : Value();
}

inline bool isNumber(Value value, double number) {
  return value && splatOf(value) == static_cast<float>(number) &&
         shapeOf(value).elementCount() == 1;
}

/// The other operand, if the one at `side` is that number and does not change the shape.
template <typename Op> Value besideNumber(Value value, double number, unsigned side) {
  Value other = operandOf<Op>(value, 1 - side);
  bool holds =
      other && scalarAgainst(operandOf<Op>(value, side), other) == static_cast<float>(number);
  return holds ? other : Value();
}

/// With the number on either side.
template <typename Op> Value besideNumber(Value value, double number) {
  Value other = besideNumber<Op>(value, number, 1);
  return other ? other : besideNumber<Op>(value, number, 0);
}

/// The `x` of `x * x`.
inline Value squaredValue(Value value) {
  Value x = operandOf<MulOp>(value);
  return x && x == operandOf<MulOp>(value, 1) ? x : operandOf<SquareOp>(value);
}

} // namespace graphkiln::optimizer
