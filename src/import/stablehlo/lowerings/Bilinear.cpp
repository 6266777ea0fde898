#include "import/stablehlo/lowerings/Bilinear.h"

#include "decompose/nn/Resize.h"

namespace graphkiln::stablehlo {
namespace {

/// JAX finds the positions in float32, which is all that may differ.
bool interpolates(const Tensor &weights, int64_t inputAxis) {
  int64_t inputs = weights.dim(inputAxis);
  int64_t outputs = weights.dim(1 - inputAxis);
  double tolerance = 2.5e-7 * static_cast<double>(inputs);
  ArrayRef<float> values = weights.values<float>();
  for (int64_t output = 0; output < outputs; ++output) {
    double position = (static_cast<double>(output) + 0.5) * static_cast<double>(inputs) /
                          static_cast<double>(outputs) -
                      0.5;
    position = std::clamp(position, 0.0, static_cast<double>(inputs - 1));
    for (int64_t input = 0; input < inputs; ++input) {
      double expected = std::max(1 - std::abs(position - static_cast<double>(input)), 0.0);
      float given = values[inputAxis == 0 ? input * outputs + output : output * inputs + input];
      if (!(std::abs(given - expected) <= tolerance))
        return false;
    }
  }
  return true;
}

} // namespace

Value asBilinearResize(Builder &b, const Array &image, int64_t axis, const Array &weights,
                       int64_t weightsAxis) {
  constexpr int64_t longestSide = 4096;
  if (image.rank() != 4 || weights.rank() != 2 || !weights.shape().isStatic() ||
      image.type() != DType::Float32 || weights.type() != DType::Float32)
    return {};
  int64_t inputs = weights.dim(weightsAxis).size();
  int64_t outputs = weights.dim(1 - weightsAxis).size();
  if (inputs < 2 || outputs <= inputs || outputs > longestSide)
    return {};
  std::optional<Tensor> matrix = computeConstant(weights.dense(b));
  if (!matrix || !interpolates(*matrix, weightsAxis))
    return {};
  // The other axis has been resized just before, and moved by its product.
  Value input = image.dense(b);
  Ints order = sequence(0, 4);
  if (Operation *moved = input.getDefiningOp<lite::TransposeOp>()) {
    order = lite::constantInts(moved->getOperand(1)).value_or(order);
    input = lite::constantOf(moved->getOperand(1)) ? moved->getOperand(0) : input;
  }
  SmallVector<nn::ResizedAxis> axes{{order[axis], b.intScalar(outputs), {}}};
  if (Operation *first = input.getDefiningOp<lite::ResizeBilinearOp>();
      first && lite::intOption(first, "half_pixel_centers") != 0 &&
      (order[axis] == 1 || order[axis] == 2) &&
      shapeOf(first->getOperand(0))[order[axis]] == inputs) {
    int64_t other = 3 - order[axis];
    axes.insert(axes.begin() + (other == 1 ? 0 : 1), {other, b.dim(input, other), {}});
    input = first->getOperand(0);
  }
  return b.transpose(
      nn::resize(b, input, axes, {nn::Interpolation::Linear, nn::Coordinates::HalfPixel}), order);
}

} // namespace graphkiln::stablehlo
