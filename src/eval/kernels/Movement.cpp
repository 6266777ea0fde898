// Kernels that rearrange elements without looking at them.

#include "eval/kernels/RealValues.h"
#include "eval/kernels/View.h"
#include "lite/SliceSpec.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

void reshape(const KernelCall &call) {
  call.outputs[0] = call.inputs[0].reshaped(call.shapes[0].sizes());
}

/// The result holds the elements of `view`, in order.
void emit(const KernelCall &call, const View &view) {
  copy(view, call.allocate().reshaped(view.shape()));
}

void transpose(const KernelCall &call) {
  Ints order = call.inputs[1].toInts();
  View view = View(call.inputs[0]).permute(order);
  Ints moved;
  for (auto [axis, size] : llvm::zip(order, view.shape()))
    if (size != 1)
      moved.push_back(normalizeAxis(axis, std::ssize(order)));
  if (llvm::is_sorted(moved))
    reshape(call);
  else
    emit(call, view);
}

/// An operand with the quantisation of the result.
Tensor rescaledInput(const KernelCall &call, unsigned operand) {
  Type from = elementTypeOf(call.op->getOperand(operand));
  Type to = elementTypeOf(call.op->getResult(0));
  auto isPerTensor = [](Type type) { return isa<mlir::quant::UniformQuantizedType>(type); };
  if (from == to || !isPerTensor(from) || !isPerTensor(to))
    return call.inputs[operand];
  return quantize(floatInput(call, operand), to);
}

void concatenation(const KernelCall &call) {
  if (activationOf(call.op) != Activation::None)
    unsupported("CONCATENATION cannot have a fused activation");
  int64_t axis = intOption(call.op, "axis");
  Tensor output = call.allocate();
  int64_t start = 0;
  for (unsigned i = 0; i < call.inputs.size(); ++i) {
    Tensor input = rescaledInput(call, i);
    if (input.size() == 0)
      continue;
    copy(input, View(output).take(axis, start, input.dim(axis)));
    start += input.dim(axis);
  }
}

void pack(const KernelCall &call) {
  Tensor output = foldedAround(call.allocate(), intOption(call.op, "axis"));
  for (auto [i, input] : llvm::enumerate(call.inputs)) {
    View slot = View(output).take(1, static_cast<int64_t>(i), 1);
    copy(input.reshaped(slot.shape()), slot);
  }
}

void unpack(const KernelCall &call) {
  Tensor input = foldedAround(call.inputs[0], intOption(call.op, "axis"));
  for (unsigned i = 0; i < call.outputs.size(); ++i) {
    View slot = View(input).take(1, i, 1);
    copy(slot, call.allocate(i).reshaped(slot.shape()));
  }
}

template <unsigned InputOperand, unsigned AxisOperand> void split(const KernelCall &call) {
  int64_t axis = call.integer(AxisOperand);
  int64_t start = 0;
  for (unsigned i = 0; i < call.outputs.size(); ++i) {
    Tensor &output = call.allocate(i);
    copy(View(call.inputs[InputOperand]).take(axis, start, output.dim(axis)), output);
    start += output.dim(axis);
  }
}

void slice(const KernelCall &call) {
  View view(call.inputs[0]);
  int64_t axis = 0;
  for (int64_t begin : call.inputs[1].toInts()) {
    view.take(axis, begin, call.shapes[0][axis].size());
    ++axis;
  }
  emit(call, view);
}

void stridedSlice(const KernelCall &call) {
  auto bounds = [&](unsigned i) { return llvm::to_vector_of<Dim, 4>(call.inputs[i].toInts()); };
  const Tensor &input = call.inputs[0];
  View view(input);
  int64_t axis = 0;
  for (const SliceStep &step :
       expandSlice(cast<StridedSliceOp>(call.op), input.rank(), bounds(1), bounds(2), bounds(3))) {
    if (step.kind == SliceStep::Kind::NewAxis)
      continue;
    AxisRange range = resolve(step, input.dim(axis)).value();
    view.take(axis++, range.start, range.count, range.step);
  }
  emit(call, view);
}

/// The part of the padded `output` that holds the input.
View interior(const Tensor &output, ArrayRef<int64_t> inputShape, ArrayRef<int64_t> paddings) {
  require(paddings.size() == 2 * inputShape.size(), "the paddings do not fit the input's rank");
  View view(output);
  for (auto [axis, size] : llvm::enumerate(inputShape))
    view.take(static_cast<int64_t>(axis), paddings[2 * axis], size);
  return view;
}

void pad(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  Ints paddings = call.inputs[1].toInts();
  Tensor value = call.has(2) ? call.inputs[2] : zeroOf(call.op->getResult(0).getType());
  View window(call.allocate());
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    int64_t before = paddings[2 * axis], size = input.dim(axis);
    fill(View(window).take(axis, 0, before), value);
    fill(View(window).take(axis, before + size, paddings[2 * axis + 1]), value);
    window.take(axis, before, size);
  }
  copy(input, window);
}

void mirrorPad(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  Ints paddings = call.inputs[1].toInts();
  Tensor &output = call.allocate();
  copy(input, interior(output, input.shape(), paddings));
  int64_t skip = cast<MirrorPadOp>(call.op).getMode() == MirrorMode::Reflect ? 1 : 0;
  Ints done(input.shape());
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    int64_t before = std::exchange(paddings[2 * axis], 0);
    int64_t after = paddings[2 * axis + 1];
    int64_t size = std::exchange(done[axis], output.dim(axis));
    View whole = interior(output, done, paddings);
    View source = View(whole).take(axis, before, size);
    copy(View(source).take(axis, before - 1 + skip, before, -1), View(whole).take(axis, 0, before));
    copy(source.take(axis, size - 1 - skip, after, -1), whole.take(axis, before + size, after));
  }
}

void tile(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  Ints spaced, repeated;
  for (auto [size, multiple] : llvm::zip(input.shape(), call.inputs[1].toInts())) {
    spaced.append({1, size});
    repeated.append({multiple, size});
  }
  emit(call, View(input.reshaped(spaced)).broadcast(repeated));
}

void broadcastTo(const KernelCall &call) {
  emit(call, View(call.inputs[0]).broadcast(call.shapes[0].sizes()));
}

void reverse(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  View view(input);
  for (int64_t axis : call.inputs[1].toInts())
    view.take(axis, input.dim(axis) - 1, input.dim(axis), -1);
  emit(call, view);
}

void reverseSequence(const KernelCall &call) {
  int64_t time = intOption(call.op, "seq_dim");
  int64_t batch = intOption(call.op, "batch_dim");
  const Tensor &input = call.inputs[0];
  Tensor &output = call.allocate();
  copy(input, output);
  int64_t item = 0;
  for (int64_t length : call.inputs[1].toInts()) {
    require(length >= 0, "a sequence has the length ", length);
    copy(View(input).take(batch, item, 1).take(time, length - 1, length, -1),
         View(output).take(batch, item, 1).take(time, 0, length));
    ++item;
  }
}

void spaceToDepth(const KernelCall &call) {
  const Tensor &x = call.inputs[0];
  int64_t block = intOption(call.op, "block_size");
  Tensor cut = x.reshaped({x.dim(0), x.dim(1) / block, block, x.dim(2) / block, block, x.dim(3)});
  emit(call, View(cut).permute({0, 1, 3, 2, 4, 5}));
}

void depthToSpace(const KernelCall &call) {
  const Tensor &x = call.inputs[0];
  int64_t block = intOption(call.op, "block_size");
  Tensor cut = x.reshaped({x.dim(0), x.dim(1), x.dim(2), block, block, x.dim(3) / block / block});
  emit(call, View(cut).permute({0, 1, 3, 2, 4, 5}));
}

/// The padded or uncropped form of a tensor whose blocks are in its batch axis.
struct SpatialForm {
  SpatialForm(const Tensor &batched, int64_t batch, ArrayRef<int64_t> block, Ints margins)
      : paddings(std::move(margins)) {
    Ints shape(batched.shape());
    shape[0] = batch;
    for (auto [axis, size] : llvm::enumerate(block))
      shape[axis + 1] *= size;
    whole = Tensor::allocate(batched.dtype(), shape);
    paddings.insert(paddings.begin(), 2, 0);
    paddings.resize(2 * shape.size());

    Ints cut = {batch};
    Ints blockAxes, otherAxes = {0};
    for (auto [axis, size] : llvm::enumerate(block)) {
      otherAxes.push_back(std::ssize(cut));
      blockAxes.push_back(std::ssize(cut) + 1);
      cut.append({batched.shape()[axis + 1], size});
    }
    otherAxes.push_back(std::ssize(cut));
    cut.push_back(product(batched.shape().drop_front(block.size() + 1)));
    blockAxes.append(otherAxes);
    inBatchOrder = View(whole.reshaped(cut)).permute(blockAxes);
  }

  Ints paddings;
  Tensor whole;
  std::optional<View> inBatchOrder;
};

void spaceToBatch(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  Tensor &output = call.allocate();
  SpatialForm form(output, input.dim(0), call.inputs[1].toInts(), call.inputs[2].toInts());
  fill(form.whole, zeroOf(call.op->getResult(0).getType()));
  copy(input, interior(form.whole, input.shape(), form.paddings));
  copy(*form.inBatchOrder, output.reshaped(form.inBatchOrder->shape()));
}

void batchToSpace(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  Tensor &output = call.allocate();
  SpatialForm form(input, output.dim(0), call.inputs[1].toInts(), call.inputs[2].toInts());
  copy(input.reshaped(form.inBatchOrder->shape()), *form.inBatchOrder);
  copy(interior(form.whole, output.shape(), form.paddings), output);
}

void dynamicUpdateSlice(const KernelCall &call) {
  const Tensor &update = call.inputs[1];
  Tensor &output = call.allocate();
  copy(call.inputs[0], output);
  View window(output);
  int64_t axis = 0;
  for (int64_t start : call.inputs[2].toInts()) {
    int64_t size = update.dim(axis);
    window.take(axis, std::min(std::max<int64_t>(start, 0), output.dim(axis) - size), size);
    ++axis;
  }
  copy(update, window);
}

const Kernels movementKernels = {
    kernelFor<ReshapeOp>(reshape),
    kernelFor<ExpandDimsOp>(reshape),
    kernelFor<SqueezeOp>(reshape),
    kernelFor<TransposeOp>(transpose),
    kernelFor<ConcatenationOp>(concatenation),
    kernelFor<PackOp>(pack),
    kernelFor<UnpackOp>(unpack),
    kernelFor<SplitOp>(split<1, 0>),
    kernelFor<SplitVOp>(split<0, 2>),
    kernelFor<SliceOp>(slice),
    kernelFor<StridedSliceOp>(stridedSlice),
    kernelFor<PadOp>(pad),
    kernelFor<PadV2Op>(pad),
    kernelFor<MirrorPadOp>(mirrorPad),
    kernelFor<TileOp>(tile),
    kernelFor<BroadcastToOp>(broadcastTo),
    kernelFor<ReverseV2Op>(reverse),
    kernelFor<ReverseSequenceOp>(reverseSequence),
    kernelFor<SpaceToDepthOp>(spaceToDepth),
    kernelFor<DepthToSpaceOp>(depthToSpace),
    kernelFor<SpaceToBatchNdOp>(spaceToBatch),
    kernelFor<BatchToSpaceNdOp>(batchToSpace),
    kernelFor<DynamicUpdateSliceOp>(dynamicUpdateSlice),
};

} // namespace
} // namespace graphkiln::eval
