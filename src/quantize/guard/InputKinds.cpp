#include "quantize/Layer.h"
#include "quantize/graph/Kernels.h"
#include "quantize/guard/Inputs.h"

namespace graphkiln::quantize {
namespace {

double rootMeanSquare(const Tensor &constant) {
  double sum = 0;
  for (double value : constant.values<float>())
    sum += value * value;
  return std::sqrt(sum / static_cast<double>(std::max<int64_t>(constant.size(), 1)));
}

} // namespace

std::optional<int64_t> colourAxisOf(Value input) {
  constexpr int64_t leastSide = 16;
  lite::Shape shape = lite::shapeOf(input);
  if (!shape.hasRank() || shape.rank() < 3 || shape.rank() > 4)
    return std::nullopt;
  Ints sizes = shape.sizesOrDynamic();
  auto isSide = [&](int64_t axis) { return sizes[axis] < 0 || sizes[axis] >= leastSide; };
  auto isColour = [&](int64_t axis) {
    return sizes[axis] == 3 || (shape.rank() == 4 && (sizes[axis] == 1 || sizes[axis] == 4));
  };
  int64_t last = shape.rank() - 1;
  if (isColour(last) && isSide(last - 1) && isSide(last - 2))
    return last;
  if (isColour(last - 2) && isSide(last) && isSide(last - 1))
    return last - 2;
  return std::nullopt;
}

std::optional<double> gainOf(Value input) {
  constexpr int mostOpsBetween = 12;
  double gain = 1;
  for (int step = 0; step < mostOpsBetween; ++step) {
    auto user = llvm::find_if_not(input.getUsers(), llvm::IsaPred<lite::ShapeOp>);
    Operation *op = user == input.user_end() ? nullptr : *user;
    if (!op || op->getNumResults() == 0)
      break;
    if (std::optional<Layer> layer = Layer::of(op); layer && isFloat32(layer->filter()))
      return gain * rootMeanSquare(*lite::constantOf(layer->filter())) *
             std::sqrt(static_cast<double>(layer->rowLength()));
    if (isa<lite::AddOp, lite::SubOp, lite::MulOp, lite::DivOp>(op)) {
      const Tensor *constant = lite::constantOf(op->getOperand(op->getOperand(0) == input ? 1 : 0));
      if (!constant || constant->dtype() != DType::Float32)
        break;
      if (isa<lite::MulOp, lite::DivOp>(op))
        gain *= std::pow(rootMeanSquare(*constant), isa<lite::MulOp>(op) ? 1 : -1);
    } else if (!keepsScale(op)) {
      break;
    }
    input = op->getResult(0);
  }
  return std::nullopt;
}

} // namespace graphkiln::quantize
