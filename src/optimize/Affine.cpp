#include "optimize/Affine.h"

namespace graphkiln::optimizer {
namespace {

constexpr double largestModestShift = 1024;

/// False for a number that float32 would turn into an infinity or a zero, or hold with few digits.
bool fitsFloat(double number) { return number == 0 || std::isnormal(static_cast<float>(number)); }

struct ChannelValues {
  int64_t axis = -1;
  SmallVector<double, 1> values;
};

std::optional<ChannelValues> channelValues(Value constant, Value input) {
  const Tensor *tensor = constantOf(constant);
  if (!tensor || tensor->size() == 0 || !broadcastsInto(shapeOf(constant), shapeOf(input)))
    return std::nullopt;
  ChannelValues result;
  if (std::optional<double> splat = tensor->splatValue()) {
    result.values = {*splat};
  } else {
    const int64_t *longAxis = llvm::find(tensor->shape(), tensor->size());
    if (longAxis == tensor->shape().end())
      return std::nullopt;
    result.axis = longAxis - tensor->shape().end();
    llvm::append_range(result.values, tensor->values<float>());
  }
  auto isFinite = [](double value) { return std::isfinite(value); };
  return llvm::all_of(result.values, isFinite) ? std::optional(result) : std::nullopt;
}

SmallVector<double, 1> negated(ArrayRef<double> values) {
  return llvm::map_to_vector<1>(values, std::negate<>());
}

} // namespace

bool Affine::scales() const {
  return llvm::any_of(scale, [](double value) { return static_cast<float>(value) != 1; });
}

bool Affine::shifts() const {
  return llvm::any_of(shift, [](double value) { return value != 0; });
}

bool Affine::hasModestShift() const {
  return llvm::all_of(shift, [](double value) { return std::abs(value) <= largestModestShift; });
}

std::optional<Affine> matchAffine(Operation *op) {
  if (!llvm::isa_and_present<AddOp, SubOp, MulOp, DivOp, NegOp>(op) || !isFloat32(op->getResult(0)))
    return std::nullopt;
  if (isa<NegOp>(op))
    return Affine{.input = op->getOperand(0), .scale = {-1.0}};

  bool constantIsFirst = constantOf(op->getOperand(1)) == nullptr;
  Value input = op->getOperand(constantIsFirst ? 1 : 0);
  std::optional<ChannelValues> constant =
      channelValues(op->getOperand(constantIsFirst ? 0 : 1), input);
  if (!constant)
    return std::nullopt;

  Affine affine{.input = input, .axis = constant->axis};
  if (isa<AddOp>(op)) {
    affine.shift = constant->values;
  } else if (isa<MulOp>(op)) {
    affine.scale = constant->values;
  } else if (isa<SubOp>(op)) {
    affine.scale = {constantIsFirst ? -1.0 : 1.0};
    affine.shift = constantIsFirst ? constant->values : negated(constant->values);
  } else {
    affine.scale = llvm::map_to_vector<1>(constant->values, [](double value) { return 1 / value; });
    if (constantIsFirst || !llvm::all_of(affine.scale, fitsFloat))
      return std::nullopt;
  }
  return affine;
}

std::optional<Affine> soleAffineProducer(Value value) {
  Operation *producer = soleProducer(value);
  if (!producer || activationOf(producer) != Activation::None)
    return std::nullopt;
  return matchAffine(producer);
}

std::optional<Affine> compose(const Affine &outer, const Affine &inner) {
  if (!outer.isUniform() && !inner.isUniform() && outer.axis != inner.axis)
    return std::nullopt;
  Affine both{inner.input, outer.isUniform() ? inner.axis : outer.axis, {}, {}};
  for (int64_t i = 0; i < std::max(outer.channels(), inner.channels()); ++i) {
    both.scale.push_back(outer.scaleAt(i) * inner.scaleAt(i));
    if (std::abs(outer.scaleAt(i) * inner.shiftAt(i)) > largestCancelledShift)
      return std::nullopt;
    both.shift.push_back(outer.scaleAt(i) * inner.shiftAt(i) + outer.shiftAt(i));
  }
  for (SmallVector<double, 1> *values : {&both.scale, &both.shift}) {
    if (!llvm::all_of(*values, fitsFloat))
      return std::nullopt;
    if (llvm::all_equal(*values))
      values->truncate(1);
  }
  if (both.isUniform())
    both.axis = -1;
  return both;
}

Value channelConstant(Builder &b, ArrayRef<double> values, int64_t axis) {
  if (values.size() == 1)
    return b.scalar(values.front(), DType::Float32);
  Ints shape(-axis, 1);
  shape.front() = std::ssize(values);
  return b.constant(Tensor::fromDoubles(DType::Float32, shape, values));
}

} // namespace graphkiln::optimizer
