// Convolutions and matrix products, all of which come down to a `Convolver`.

#include "eval/kernels/Convolver.h"
#include "eval/kernels/ProductArithmetic.h"
#include "eval/kernels/RealValues.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

struct PreparedProduct {
  ProductArithmetic arithmetic;
  std::unique_ptr<Convolver> convolver;
};

/// `describe` turns a spec that holds the op's weights into the convolution to run.
std::shared_ptr<PreparedProduct> prepare(const KernelCall &call, ProductOperands operands,
                                         ArrayRef<int64_t> key,
                                         function_ref<void(ConvolutionSpec &)> describe) {
  return call.prepared({operands.weights, operands.bias}, key, [&] {
    ProductArithmetic arithmetic(call, operands);
    ConvolutionSpec spec{.filter = arithmetic.weights(call),
                         .bias = arithmetic.floatBias(call),
                         .activation = arithmetic.floatActivation(call)};
    describe(spec);
    return PreparedProduct{arithmetic, makeConvolver(call, spec)};
  });
}

void convolution(const KernelCall &call) {
  bool isDepthwise = isa<DepthwiseConv2DOp>(call.op);
  ArrayRef<int64_t> image = call.inputs[0].shape().drop_front();
  auto prepared = prepare(call, {.channelAxis = isDepthwise ? 3 : 0}, image, [&](auto &spec) {
    if (isDepthwise)
      spec.filter = transposed(spec.filter, {3, 1, 2, 0});
    spec.y = {call.op, "h", image[0], spec.filter.dim(1)};
    spec.x = {call.op, "w", image[1], spec.filter.dim(2)};
    spec.groups = image[2] / spec.filter.dim(3);
  });
  Tensor sums = allocateNumbers(call, DType::Float32);
  prepared->convolver->run(prepared->arithmetic.input(call), sums);
  prepared->arithmetic.finish(call, sums);
}

void fullyConnected(const KernelCall &call) {
  if (intOption(call.op, "weights_format") != 0)
    unsupported("the evaluator cannot run shuffled weights");
  auto prepared = prepare(call, {}, {}, [](auto &spec) { spec.filter = asPixels(spec.filter); });
  Tensor sums = allocateNumbers(call, DType::Float32);
  Tensor pixels = asPixels(sums);
  Tensor rows =
      prepared->arithmetic.input(call).reshaped({pixels.dim(0), 1, 1, call.inputs[1].dim(1)});
  prepared->convolver->run(rows, pixels);
  prepared->arithmetic.finish(call, sums);
}

/// Number `index` of the parts that the last `axes` make up, in the same rank.
Tensor partAt(const Tensor &whole, int64_t index, size_t axes) {
  Ints shape(whole.shape());
  llvm::fill(MutableArrayRef(shape).drop_back(axes), 1);
  size_t size = product(shape) * sizeof(float);
  return {DType::Float32, shape, whole.bytes().slice(index * size, size)};
}

/// Matrix `index` of a stack, with one pixel for each row.
Tensor matrixAt(const Tensor &stack, int64_t index) {
  return partAt(stack, index, 2).reshaped({stack.dim(-2), 1, 1, stack.dim(-1)});
}

/// Which matrix of `stack` goes into each matrix of `result`.
Ints broadcastIndices(const Tensor &stack, const Tensor &result) {
  ArrayRef<int64_t> batch = stack.shape().drop_back(2);
  Tensor indices = Tensor::from<int64_t>(batch, sequence(0, product(batch)));
  return materialize(View(indices).broadcast(result.shape().drop_back(2))).toInts();
}

void batchMatMul(const KernelCall &call) {
  auto op = cast<BatchMatMulOp>(call.op);
  Tensor sums = allocateNumbers(call, DType::Float32);
  ProductArithmetic arithmetic(call,
                               {.channelAxis = call.inputs[1].rank() - (op.getAdjY() ? 2 : 1)});
  auto convolvers = call.prepared({1}, {}, [&] {
    Tensor rhs = arithmetic.weights(call);
    if (!op.getAdjY())
      rhs = transposedMatrices(rhs);
    std::vector<std::unique_ptr<Convolver>> result;
    for (int64_t i = 0; i < product(rhs.shape().drop_back(2)); ++i)
      result.push_back(makeConvolver(call, {matrixAt(rhs, i)}));
    return result;
  });
  Tensor lhs = arithmetic.input(call);
  if (op.getAdjX())
    lhs = transposedMatrices(lhs);
  int64_t next = 0;
  for (auto [left, right] :
       llvm::zip(broadcastIndices(lhs, sums), broadcastIndices(call.inputs[1], sums)))
    (*convolvers)[right]->run(matrixAt(lhs, left), matrixAt(sums, next++));
  arithmetic.finish(call, sums);
}

/// The windows over the spatial axes of `image`.
SmallVector<WindowAxis, 3> windowsOver(Operation *op, const Tensor &image, ArrayRef<int64_t> taps) {
  SmallVector<WindowAxis, 3> windows;
  StringRef suffixes = StringRef("dhw").take_back(taps.size());
  for (size_t i = 0; i < taps.size(); ++i)
    windows.emplace_back(op, suffixes.substr(i, 1), image.shape()[i + 1], taps[i]);
  return windows;
}

/// Pairs up, for each tap, its channels of `patches` with the pixels of `image` under that tap.
/// `patches` has a pixel for each window position, which holds the channels of every tap in turn.
void forEachTap(ArrayRef<WindowAxis> windows, const Tensor &image, const Tensor &patches,
                function_ref<void(const View &pixels, const View &slots)> body) {
  int64_t channels = image.dim(-1);
  for (int64_t tap = 0; patches.size() > 0 && tap * channels < patches.dim(-1); ++tap) {
    View pixels(image);
    View slots = View(patches).take(-1, tap * channels, channels);
    for (int64_t axis = std::ssize(windows), rest = tap; axis > 0; --axis) {
      const WindowAxis &window = windows[axis - 1];
      int64_t origin = window.at(0, rest % window.taps);
      rest /= window.taps;
      auto positionsBelow = [&](int64_t bound) {
        return std::min(ceilDiv(std::max<int64_t>(bound - origin, 0), window.stride),
                        patches.dim(axis));
      };
      int64_t first = positionsBelow(0), count = positionsBelow(image.dim(axis)) - first;
      pixels.take(axis, origin + first * window.stride, count, window.stride);
      slots.take(axis, first, count);
    }
    body(pixels, slots);
  }
}

void conv3d(const KernelCall &call) {
  ArrayRef<int64_t> filter = call.inputs[1].shape();
  int64_t depth = product(filter.drop_back());
  auto prepared = prepare(call, {.channelAxis = 4}, {}, [&](auto &spec) {
    spec.filter = asPixels(transposed(spec.filter.reshaped({depth, filter[4]}), {1, 0}));
  });
  Tensor input = prepared->arithmetic.input(call);
  Tensor sums = allocateNumbers(call, DType::Float32);
  auto windows = windowsOver(call.op, input, filter.take_front(3));
  int64_t padding = windows.front().before;
  // A plane of the result at a time, as the patches of a whole video are many times its size.
  Tensor patches = call.temporary(DType::Float32, {1, 1, sums.dim(2), sums.dim(3), depth});
  for (int64_t plane = 0; sums.size() > 0 && plane < sums.dim(0) * sums.dim(1); ++plane) {
    windows.front().before = padding - plane % sums.dim(1) * windows.front().stride;
    llvm::fill(patches.mutableValues<float>(), 0);
    forEachTap(windows, partAt(input, plane / sums.dim(1), 4), patches, copy);
    prepared->convolver->run(asPixels(patches), asPixels(partAt(sums, plane, 3)));
  }
  prepared->arithmetic.finish(call, sums);
}

void addInto(const View &target, const View &source) {
  float *to = target.tensor().mutableValues<float>().data();
  const float *from = source.tensor().values<float>().data();
  forEachRow({target, source}, Order::Any, [&](const Row &row) {
    for (int64_t i = 0; i < row.count; ++i)
      to[row.start[0] + i * row.step[0]] += from[row.start[1] + i * row.step[1]];
  });
}

/// Multiplies each input pixel with the whole filter, and adds up the patches where they overlap.
void transposedConvolution(const KernelCall &call) {
  bool is2d = isa<TransposeConvOp>(call.op);
  ProductOperands operands{.input = 2, .bias = 3, .channelAxis = is2d ? 0 : 3};
  auto prepared = prepare(call, operands, {}, [&](auto &spec) {
    spec = {asPixels(is2d ? transposed(spec.filter, {1, 2, 0, 3}) : spec.filter)};
  });
  const ProductArithmetic &arithmetic = prepared->arithmetic;
  ArrayRef<int64_t> filter = call.inputs[1].shape();
  Tensor input = arithmetic.input(call);
  Ints shape(input.shape());
  shape.back() = product(filter.drop_back());
  Tensor patches = call.temporary(DType::Float32, shape);
  prepared->convolver->run(asPixels(input), asPixels(patches));

  Tensor sums = allocateNumbers(call, DType::Float32);
  Tensor bias = arithmetic.floatBias(call);
  copy(View(bias ? bias.reshaped(bias.size()) : Tensor::zeros(DType::Float32, {}))
           .broadcast(sums.shape()),
       sums);
  forEachTap(windowsOver(call.op, sums, is2d ? filter.slice(1, 2) : filter.take_front(3)), sums,
             patches, addInto);
  activate(sums.mutableValues<float>(), arithmetic.floatActivation(call));
  arithmetic.finish(call, sums);
}

const Kernels productsKernels = {
    kernelFor<Conv2DOp>(convolution),
    kernelFor<DepthwiseConv2DOp>(convolution),
    kernelFor<FullyConnectedOp>(fullyConnected),
    kernelFor<BatchMatMulOp>(batchMatMul),
    kernelFor<Conv3DOp>(conv3d),
    kernelFor<TransposeConvOp>(transposedConvolution),
    kernelFor<Conv3DTransposeOp>(transposedConvolution),
};

} // namespace
} // namespace graphkiln::eval
