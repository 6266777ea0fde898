#include "optimize/Clamp.h"

namespace graphkiln::optimizer {

std::optional<Clamp> matchClamp(Operation *op) {
  if (!llvm::isa_and_present<ReluOp, Relu6Op, ReluN1To1Op, Relu0To1Op, MaximumOp, MinimumOp>(op) ||
      !isFloat32(op->getResult(0)))
    return std::nullopt;
  Value input = op->getOperand(0);
  if (isa<ReluOp>(op))
    return Clamp{input, {.low = 0}};
  if (isa<Relu6Op, Relu0To1Op>(op))
    return Clamp{input, {0, isa<Relu6Op>(op) ? 6.0 : 1.0}};
  if (isa<ReluN1To1Op>(op))
    return Clamp{input, {-1, 1}};

  Value limit = op->getOperand(1);
  if (constantOf(input))
    std::swap(input, limit);
  std::optional<double> number = scalarAgainst(limit, input);
  if (!number || std::isnan(*number))
    return std::nullopt;
  return Clamp{input, isa<MaximumOp>(op) ? Bounds{.low = *number} : Bounds{.high = *number}};
}

std::optional<Bounds> boundsOf(Activation activation) {
  switch (activation) {
  case Activation::None: return Bounds();
  case Activation::Relu: return Bounds{.low = 0};
  case Activation::Relu6: return Bounds{0, 6};
  case Activation::ReluN1To1: return Bounds{-1, 1};
  default: return std::nullopt;
  }
}

std::optional<Activation> activationFor(const Bounds &bounds) {
  using enum Activation;
  for (Activation activation : {None, Relu, Relu6, ReluN1To1})
    if (boundsOf(activation) == bounds)
      return activation;
  return std::nullopt;
}

} // namespace graphkiln::optimizer
