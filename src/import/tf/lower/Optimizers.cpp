// The update steps of optimisers, for models that train on the device.

#include "import/tf/lower/Variables.h"

namespace graphkiln::tf {
namespace {

/// Input 0 is the variable that is trained.
Items descendBy(const Step &step, Value amount) {
  return writeVariable(step, 0, step.b.sub(currentValue(step, 0), amount));
}

/// Moves the variable at `input` toward `target`, keeping the share `decay` of the distance.
Value updateAverage(const Step &step, size_t input, Value target, Value decay) {
  Builder &b = step.b;
  Value old = currentValue(step, input);
  Value average = b.add(old, b.mul(b.sub(target, old), b.sub(1, decay)));
  writeVariable(step, input, average);
  return average;
}

Items applyGradientDescent(const Step &step) {
  return descendBy(step, step.b.mul(step.tensor(1), step.tensor(2)));
}

/// Keras keeps the learning rate inside the velocity, and TensorFlow 1 outside.
Items applyMomentum(const Step &step) {
  Builder &b = step.b;
  bool isKeras = step.op().contains("Keras");
  Value rate = step.tensor(2);
  Value push = isKeras ? b.mul(step.tensor(3), b.sub(0, rate)) : step.tensor(3);
  Value momentum = step.tensor(4);
  Value velocity = b.add(b.mul(currentValue(step, 1), momentum), push);
  writeVariable(step, 1, velocity);
  if (step.boolAttr("use_nesterov", false))
    velocity = b.add(b.mul(velocity, momentum), push);
  return descendBy(step, isKeras ? b.sub(0, velocity) : b.mul(velocity, rate));
}

Items applyAdam(const Step &step) {
  enum Input : uint8_t {
    Mean = 1,
    Square,
    Beta1Power,
    Beta2Power,
    Rate,
    Beta1,
    Beta2,
    Epsilon,
    Gradient
  };
  Builder &b = step.b;
  Value gradient = step.tensor(Gradient);
  Value beta1 = step.tensor(Beta1);
  Value mean = updateAverage(step, Mean, gradient, beta1);
  Value square = updateAverage(step, Square, b.mul(gradient, gradient), step.tensor(Beta2));
  if (step.boolAttr("use_nesterov", false))
    mean = b.add(b.mul(mean, beta1), b.mul(gradient, b.sub(1, beta1)));
  Value rate =
      b.div(b.mul(step.tensor(Rate), b.op<lite::SqrtOp>(b.sub(1, step.tensor(Beta2Power)))),
            b.sub(1, step.tensor(Beta1Power)));
  return descendBy(
      step, b.div(b.mul(mean, rate), b.add(b.op<lite::SqrtOp>(square), step.tensor(Epsilon))));
}

Items applyRmsProp(const Step &step) {
  enum Input : uint8_t { Square = 1, Velocity, Rate, Decay, Momentum, Epsilon, Gradient };
  Builder &b = step.b;
  Value gradient = step.tensor(Gradient);
  Value square = updateAverage(step, Square, b.mul(gradient, gradient), step.tensor(Decay));
  Value push = b.div(b.mul(gradient, step.tensor(Rate)),
                     b.op<lite::SqrtOp>(b.add(square, step.tensor(Epsilon))));
  Value velocity = b.add(b.mul(currentValue(step, Velocity), step.tensor(Momentum)), push);
  writeVariable(step, Velocity, velocity);
  return descendBy(step, velocity);
}

const Handlers optimizerHandlers{
    {"ApplyGradientDescent ResourceApplyGradientDescent", applyGradientDescent,
     HandlerEntry::Writes},
    {"ResourceApplyMomentum ResourceApplyKerasMomentum", applyMomentum, HandlerEntry::Writes},
    {"ResourceApplyAdam", applyAdam, HandlerEntry::Writes},
    {"ResourceApplyRMSProp", applyRmsProp, HandlerEntry::Writes},
};

} // namespace
} // namespace graphkiln::tf
