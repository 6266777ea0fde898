#include "eval/kernels/Broadcast.h"
#include "eval/kernels/Convolver.h"
#include "eval/kernels/RealValues.h"
#include "lite/Queries.h"
#include "quantize/guard/Gradients.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;
using eval::View;

Tensor floatsLike(const Tensor &tensor) { return Tensor::allocate(DType::Float32, tensor.shape()); }
Tensor zerosLike(const Tensor &tensor) { return Tensor::zeros(DType::Float32, tensor.shape()); }

/// `b` broadcasts to the shape of `a`.
template <typename Combine> Tensor combined(const Tensor &a, const Tensor &b, Combine combine) {
  Tensor result = floatsLike(a);
  eval::combineElements<float, float>(a, b, result, combine);
  return result;
}

Tensor timesNumber(const Tensor &tensor, double factor) {
  return combined(tensor, Tensor::fromDoubles(DType::Float32, {}, factor), std::multiplies());
}

/// Undoes a broadcast.
Tensor summedTo(const Tensor &whole, ArrayRef<int64_t> shape) {
  if (whole.size() == product(shape))
    return whole.reshaped(shape);
  Tensor sums = Tensor::zeros(DType::Float32, shape);
  float *to = sums.mutableValues<float>().data();
  const float *from = whole.values<float>().data();
  eval::forEachRow({View(sums).broadcast(whole.shape()), whole}, eval::Order::Sequential,
                   [&](const eval::Row &row) {
                     for (int64_t i = 0; i < row.count; ++i)
                       to[row.start[0] + i * row.step[0]] += from[row.start[1] + i * row.step[1]];
                   });
  return sums;
}

/// The gradient before the op's fused activation.
Tensor beforeClamp(const Backward &run) {
  Activation activation = activationOf(run.op);
  if (activation == Activation::None || activation > Activation::Relu6)
    return run.gradients[0];
  auto [low, high] = eval::clampRange(activation);
  return combined(run.gradients[0], run.outputs[0],
                  [=](float g, float y) { return y > low && y < high ? g : 0; });
}

/// `rows` times the transpose of `matrix`, whose rows fall into `groups`.
Tensor rowProducts(Operation *op, const Tensor &rows, const Tensor &matrix, int64_t groups = 1) {
  std::unique_ptr<eval::KernelCache> cache;
  Tensor pixels = eval::asPixels(rows);
  Tensor result = Tensor::allocate(DType::Float32, {pixels.dim(0), 1, 1, matrix.dim(0)});
  eval::makeConvolver({.op = op, .cache = &cache},
                      {.filter = eval::asPixels(matrix), .groups = groups})
      ->run(pixels, result);
  return result;
}

/// The windows of an op over `image`, each of which gives a pixel of `positions`.
struct Windows {
  Windows(Operation *op, const Tensor &image, const Tensor &positions, int64_t height,
          int64_t width)
      : image(image.shape()), positions(positions.shape()), down(op, "h", image.dim(1), height),
        across(op, "w", image.dim(2), width) {}

  int64_t taps() const { return down.taps * across.taps; }

  /// Calls `body(pixel of the image, window)` wherever `tap` lies inside the image.
  template <typename Body> void forEachPixel(int64_t tap, Body body) const {
    eval::withWideVectors([&] {
      for (int64_t line = 0; line < positions[0] * positions[1]; ++line) {
        int64_t y = down.at(line % positions[1], tap / across.taps);
        for (int64_t column = 0; y >= 0 && y < image[1] && column < positions[2]; ++column)
          if (int64_t x = across.at(column, tap % across.taps); x >= 0 && x < image[2])
            body((line / positions[1] * image[1] + y) * image[2] + x, line * positions[2] + column);
      }
    });
  }

  Ints image, positions;
  eval::WindowAxis down, across;
};

/// The weights `[groups, out, in]` of one tap of a filter, as `[groups * in, out]`.
Tensor reversedTap(const Tensor &filter, int64_t tap, int64_t groups) {
  int64_t outputs = filter.dim(0) / groups;
  Tensor taps = filter.reshaped({groups, outputs, filter.dim(1) * filter.dim(2), filter.dim(3)});
  return eval::materialize(View(taps).take(2, tap, 1).permute({0, 2, 3, 1}))
      .reshaped({groups * filter.dim(3), outputs});
}

Tensor throughConvolution(const Backward &run, const Tensor &gradient) {
  const Tensor &input = run.inputs[0], &filter = run.inputs[1];
  Windows windows(run.op, input, gradient, filter.dim(1), filter.dim(2));
  int64_t depth = input.dim(3), groups = depth / filter.dim(3);
  if (windows.taps() == 1 && input.shape().drop_back() == gradient.shape().drop_back())
    return rowProducts(run.op, gradient, reversedTap(filter, 0, groups), groups);
  Tensor result = zerosLike(input);
  float *to = result.mutableValues<float>().data();
  for (int64_t tap = 0; tap < windows.taps(); ++tap) {
    Tensor shares = rowProducts(run.op, gradient, reversedTap(filter, tap, groups), groups);
    const float *from = shares.values<float>().data();
    windows.forEachPixel(tap, [=](int64_t pixel, int64_t window) {
      for (int64_t i = 0; i < depth; ++i)
        to[pixel * depth + i] += from[window * depth + i];
    });
  }
  return result;
}

Tensor throughTransposedConvolution(const Backward &run, const Tensor &gradient) {
  const Tensor &input = run.inputs[2], &filter = run.inputs[1];
  Windows windows(run.op, gradient, input, filter.dim(1), filter.dim(2));
  int64_t depth = gradient.dim(3);
  Tensor result = zerosLike(input);
  const float *from = gradient.values<float>().data();
  for (int64_t tap = 0; tap < windows.taps(); ++tap) {
    Tensor under = Tensor::zeros(DType::Float32, {input.size() / input.dim(3), depth});
    float *to = under.mutableValues<float>().data();
    windows.forEachPixel(tap, [=](int64_t pixel, int64_t window) {
      std::copy_n(from + pixel * depth, depth, to + window * depth);
    });
    result = summed(result, rowProducts(run.op, under, reversedTap(filter, tap, 1)));
  }
  return result;
}

Tensor throughDepthwise(const Backward &run, const Tensor &gradient) {
  const Tensor &input = run.inputs[0], &filter = run.inputs[1];
  Windows windows(run.op, input, gradient, filter.dim(1), filter.dim(2));
  int64_t depth = gradient.dim(3);
  Ints shape{input.dim(0), input.dim(1), input.dim(2), input.dim(3), depth / input.dim(3)};
  Tensor result = Tensor::zeros(DType::Float32, shape);
  float *to = result.mutableValues<float>().data();
  const float *from = gradient.values<float>().data();
  for (int64_t tap = 0; tap < windows.taps(); ++tap) {
    const float *weights = filter.values<float>().data() + tap * depth;
    windows.forEachPixel(tap, [=](int64_t pixel, int64_t window) {
      for (int64_t i = 0; i < depth; ++i)
        to[pixel * depth + i] += from[window * depth + i] * weights[i];
    });
  }
  shape.back() = 1;
  return summedTo(result, shape);
}

Tensor throughPool(const Backward &run, const Tensor &gradient) {
  const Tensor &input = run.inputs[0];
  // Most of a larger window only ever lies on padding.
  int64_t height = intOption(run.op, "filter_height"), width = intOption(run.op, "filter_width");
  if (height > 2 * input.dim(1) || width > 2 * input.dim(2))
    return zerosLike(input);
  Windows windows(run.op, input, gradient, height, width);
  int64_t depth = input.dim(3);
  bool isMax = isa<MaxPool2DOp>(run.op);
  float share = isMax ? 1 : 1 / static_cast<float>(windows.taps());
  Tensor result = zerosLike(input);
  float *to = result.mutableValues<float>().data();
  const float *from = gradient.values<float>().data(), *x = input.values<float>().data(),
              *y = run.outputs[0].values<float>().data();
  for (int64_t tap = 0; tap < windows.taps(); ++tap)
    windows.forEachPixel(tap, [=](int64_t pixel, int64_t window) {
      for (int64_t at = pixel * depth, i = window * depth; at < (pixel + 1) * depth; ++at, ++i)
        to[at] += !isMax || x[at] == y[i] ? from[i] * share : 0;
    });
  return result;
}

/// Each matrix of `lhs` times the transpose of that of `rhs`, whose batch broadcasts.
Tensor stackProducts(Operation *op, const Tensor &lhs, const Tensor &rhs) {
  auto withMatrix = [&](int64_t rows, int64_t columns) {
    Ints shape(lhs.shape().drop_back(2));
    shape.append({rows, columns});
    return shape;
  };
  Tensor right = eval::materialize(View(rhs).broadcast(withMatrix(rhs.dim(-2), rhs.dim(-1))));
  Tensor result = Tensor::allocate(DType::Float32, withMatrix(lhs.dim(-2), rhs.dim(-2)));
  for (int64_t i = 0; i < product(lhs.shape().drop_back(2)); ++i) {
    auto matrixOf = [&](const Tensor &stack) {
      size_t bytes = stack.dim(-2) * stack.dim(-1) * sizeof(float);
      return Tensor(DType::Float32, stack.shape().take_back(2),
                    stack.bytes().slice(i * bytes, bytes));
    };
    llvm::copy(rowProducts(op, matrixOf(lhs), matrixOf(right)).values<float>(),
               matrixOf(result).mutableValues<float>().begin());
  }
  return result;
}

Tensor throughProduct(const Backward &run, unsigned operand, const Tensor &gradient) {
  auto op = cast<BatchMatMulOp>(run.op);
  auto turned = [](const Tensor &stack, bool turns) {
    return turns ? eval::transposedMatrices(stack) : stack;
  };
  Tensor whole =
      operand == 0
          ? turned(stackProducts(op, gradient, turned(run.inputs[1], op.getAdjY())), op.getAdjX())
          : turned(stackProducts(op, turned(gradient, true), turned(run.inputs[0], !op.getAdjX())),
                   !op.getAdjY());
  return summedTo(whole, run.inputs[operand].shape());
}

Tensor throughReduction(const Backward &run, const Tensor &gradient) {
  const Tensor &input = run.inputs[0];
  Ints kept = eval::reducedShape({.op = run.op, .inputs = run.inputs});
  Tensor spread = eval::materialize(View(gradient.reshaped(kept)).broadcast(input.shape()));
  if (isa<MeanOp>(run.op))
    return timesNumber(spread,
                       static_cast<double>(gradient.size()) / static_cast<double>(input.size()));
  if (isa<SumOp>(run.op))
    return spread;
  Tensor isExtreme = combined(input, run.outputs[0].reshaped(kept),
                              [](float x, float y) { return x == y ? 1.0F : 0.0F; });
  return combined(spread, isExtreme, std::multiplies());
}

Tensor throughSoftmax(const Backward &run, const Tensor &gradient) {
  const Tensor &y = run.outputs[0];
  Ints ofRows(y.shape());
  ofRows.back() = 1;
  if (isa<LogSoftmaxOp>(run.op))
    return summed(gradient, combined(y, summedTo(gradient, ofRows),
                                     [](float log, float sum) { return -std::exp(log) * sum; }));
  Tensor mean = summedTo(combined(gradient, y, std::multiplies()), ofRows);
  return combined(combined(gradient, mean, std::minus()), y,
                  [beta = cast<SoftmaxOp>(run.op).getBeta()](float g, float share) {
                    return beta * g * share;
                  });
}

/// By running the op again, a small step further from zero.
Tensor throughElementwise(const Backward &run, unsigned operand) {
  const Tensor &input = run.inputs[operand];
  SmallVector<Tensor> moved(run.inputs);
  moved[operand] =
      combined(input, input, [](float x, float) { return x * 1.004F + std::copysign(1e-5F, x); });
  Tensor rise = combined(eval::evaluate(run.op, moved).front(), run.outputs[0], std::minus());
  Tensor slope = combined(rise, combined(moved[operand], input, std::minus()), std::divides());
  return summedTo(
      combined(run.gradients[0], slope,
               [](float g, float factor) { return std::abs(factor) < HUGE_VALF ? g * factor : 0; }),
      input.shape());
}

/// Absent if there is no rule.
Tensor throughArithmetic(const Backward &run, unsigned operand, const Tensor &gradient) {
  Operation *op = run.op;
  ArrayRef<int64_t> shape = run.inputs[operand].shape();
  if (isa<AddOp, AddNOp, SubOp>(op))
    return summedTo(isa<SubOp>(op) && operand == 1 ? timesNumber(gradient, -1) : gradient, shape);
  if (isa<MulOp>(op))
    return summedTo(combined(gradient, run.inputs[1 - operand], std::multiplies()), shape);
  if (isa<BatchMatMulOp>(op))
    return throughProduct(run, operand, gradient);
  Role role = infoOf(op)->role;
  if (role == Role::Unary || role == Role::Binary)
    return isa<FloorOp, CeilOp, RoundOp, SignOp, FloorDivOp, FakeQuantOp>(op)
               ? Tensor()
               : throughElementwise(run, operand);
  if (std::cmp_not_equal(operand, infoOf(op)->typedOperand) ||
      (isLayer(op) && run.inputs[1].dtype() != DType::Float32))
    return {};
  if (isa<FullyConnectedOp>(op))
    return rowProducts(op, gradient, eval::transposedMatrices(run.inputs[1]));
  if (isa<Conv2DOp>(op))
    return throughConvolution(run, gradient);
  if (isa<DepthwiseConv2DOp>(op))
    return throughDepthwise(run, gradient);
  if (isa<TransposeConvOp>(op))
    return throughTransposedConvolution(run, gradient);
  if (isa<MaxPool2DOp, AveragePool2DOp>(op))
    return throughPool(run, gradient);
  if (isa<MeanOp, SumOp, ReduceMaxOp, ReduceMinOp>(op))
    return throughReduction(run, gradient);
  return isa<SoftmaxOp, LogSoftmaxOp>(op) ? throughSoftmax(run, gradient) : Tensor();
}

bool isComputedFloat(Value value) { return isFloat32(value) && !constantOf(value); }

/// Moves the numbers of the elements in their place, which shows where each came from.
SmallVector<Tensor> throughMovement(const Backward &run) {
  SmallVector<Tensor> numbered(run.inputs);
  uint32_t count = 1;
  for (auto [operand, tensor] : llvm::zip(run.op->getOperands(), numbered)) {
    if (isFloat32(operand))
      tensor = zerosLike(tensor);
    if (isComputedFloat(operand))
      for (uint32_t &number : tensor.mutableValues<uint32_t>())
        number = count++;
  }
  Tensor sums = Tensor::zeros(DType::Float32, count);
  MutableArrayRef<float> to = sums.mutableValues<float>();
  for (auto [moved, gradient] : llvm::zip(eval::evaluate(run.op, numbered), run.gradients))
    if (gradient)
      for (auto [number, share] : llvm::zip(moved.values<uint32_t>(), gradient.values<float>()))
        to[number < count ? number : 0] += share;
  SmallVector<Tensor> gradients(run.inputs.size());
  size_t begin = sizeof(float);
  for (auto [operand, input, gradient] : llvm::zip(run.op->getOperands(), run.inputs, gradients)) {
    if (!isComputedFloat(operand))
      continue;
    gradient = {DType::Float32, input.shape(), sums.bytes().slice(begin, input.byteSize())};
    begin += input.byteSize();
  }
  return gradients;
}

} // namespace

Tensor summed(const Tensor &a, const Tensor &b) {
  return combined(a, b.reshaped(a.shape()), std::plus());
}

SmallVector<Tensor> operandGradients(const Backward &run) {
  Operation *op = run.op;
  auto isEmpty = [](const Tensor &tensor) { return tensor && tensor.size() == 0; };
  if (!infoOf(op) || op->getNumResults() == 0 || !llvm::all_of(op->getResults(), isFloat32) ||
      !mlir::isMemoryEffectFree(op) || llvm::any_of(run.outputs, isEmpty))
    return {};
  SmallVector<Tensor> gradients(run.inputs.size());
  if (llvm::none_of(op->getOperands(), isComputedFloat))
    return gradients;
  if (isa<ReshapeOp, SqueezeOp, ExpandDimsOp>(op)) {
    gradients[0] = run.gradients[0].reshaped(run.inputs[0].shape());
    return gradients;
  }
  if (infoOf(op)->role == Role::Movement)
    return throughMovement(run);
  if (op->getNumResults() != 1 || llvm::any_of(run.inputs, isEmpty))
    return {};
  Tensor gradient = beforeClamp(run);
  for (auto [i, operand] : llvm::enumerate(op->getOperands())) {
    if (!isComputedFloat(operand))
      continue;
    Tensor own = throughArithmetic(run, i, gradient);
    if (!own)
      return {};
    gradients[i] = own.reshaped(run.inputs[i].shape());
  }
  return gradients;
}

} // namespace graphkiln::quantize
