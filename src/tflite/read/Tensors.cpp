#include "tflite/read/Tensors.h"

#include "builder/Builder.h"
#include "lite/QuantizedTypes.h"
#include "lite/Sparse.h"
#include "support/Limits.h"
#include "tflite/Encoding.h"

namespace graphkiln::tflite {
namespace {

Ints sizesIn(const flatbuffers::Vector<int32_t> *shape) {
  require(std::cmp_less_equal(sizeOf(shape), limits::rank), "rank ", sizeOf(shape),
          " is over the limit of ", limits::rank);
  return numbersOf<int64_t>(shape);
}

Type affineType(MLIRContext *context, DType storage, const schema::Tensor &tensor,
                ArrayRef<double> scales) {
  Ints zeroPoints = numbersOf<int64_t>(tensor.quantization()->zero_points());
  if (zeroPoints.size() == 1)
    zeroPoints.resize(scales.size(), zeroPoints.front());
  if (scales.size() == 1)
    return lite::quantizedType(context, storage, scales, zeroPoints);
  Ints shape = initialShapeOf(tensor);
  // Old converters gave the bias of a depthwise convolution the axis of its filter.
  int axis = shape.size() == 1 ? 0 : tensor.quantization()->axis();
  require(axis >= 0 && axis < std::ssize(shape) && shape[axis] == std::ssize(scales), scales.size(),
          " scales do not fit axis ", axis, " of shape ", shape);
  return lite::quantizedType(context, storage, scales, zeroPoints, axis);
}

} // namespace

DType storageOf(const schema::Tensor &tensor) {
  if (tensor.dtype() < 0 || tensor.dtype() >= dtypeCount)
    unsupported("element type ", int{tensor.dtype()}, " is not supported");
  return static_cast<DType>(tensor.dtype());
}

Ints initialShapeOf(const schema::Tensor &tensor) { return sizesIn(tensor.shape()); }

lite::Shape declaredShapeOf(const ModelFile &file, const schema::Tensor &tensor) {
  Ints sizes = initialShapeOf(tensor);
  if (sizes.empty() && !tensor.has_rank() && file.marksRanks())
    return lite::Shape::unranked();
  // The runtime starts from `shape`, and reads the other field only to learn what may be resized.
  if (Ints dynamic = sizesIn(tensor.dynamic_shape()); dynamic.size() == sizes.size())
    for (auto [size, marked] : llvm::zip(sizes, dynamic))
      size = marked < 0 ? -1 : size;
  return lite::Shape::of(sizes);
}

bool TensorReader::hasData(const schema::Tensor &tensor) const {
  return file.buffer(tensor.buffer()).size() > 0;
}

Type TensorReader::elementType(const schema::Subgraph &subgraph, const schema::Tensor &tensor,
                               DType storage) {
  Type plain = lite::elementTypeFor(module.getContext(), storage);
  const schema::Quantization *quantization = tensor.quantization();
  if (!quantization)
    return plain;
  if (quantization->scheme_as_Blocks() && isInteger(storage))
    return blockwiseType(subgraph, tensor, storage);
  if (quantization->scheme_type() != schema::Scheme::NONE)
    unsupported("only quantisation per tensor, per axis and in blocks is supported");

  file.countCopied(sizeOf(quantization->scales()));
  auto scales = numbersOf<double>(quantization->scales());
  // Old converters wrote a scale of zero for none, even on shapes and indices.
  bool isPlaceholder =
      scales.size() == 1 && scales.front() == 0 && (bitWidth(storage) > 16 || !hasData(tensor));
  if (isFloat(storage) && sizeOf(quantization->observed_min()) > 0)
    noteLoss(module, "the ranges that a calibration has noted on float tensors are left out");
  if (scales.empty() || isPlaceholder || !isInteger(storage))
    return plain;
  return affineType(module.getContext(), storage, tensor, scales);
}

Type TensorReader::blockwiseType(const schema::Subgraph &subgraph, const schema::Tensor &tensor,
                                 DType dtype) {
  const schema::Blocks &blocks = *tensor.quantization()->scheme_as_Blocks();
  if (sizeOf(blocks.shape()) > 0)
    unsupported("only blocks along the last axis are supported");
  Ints grid = initialShapeOf(tensor);
  require(!grid.empty() && blocks.size() > 0 && grid.back() % blocks.size() == 0, "blocks of ",
          blocks.size(), " do not fit shape ", grid);
  grid.back() /= blocks.size();

  Tensor scales = valueOf(tensorIn(subgraph, blocks.scales_tensor())).reshaped(grid);
  noteBlockScaleType(scales.dtype());
  file.countCopied(scales.size());
  Tensor zeroPoints = blocks.zero_points_tensor() == absentTensor
                          ? Tensor::zeros(DType::Int32, grid)
                          : valueOf(tensorIn(subgraph, blocks.zero_points_tensor()));
  Ints points = zeroPoints.toInts();
  require(std::ssize(points) == scales.size(), "it has ", counted(scales.size(), "scale"), " but ",
          counted(points.size(), "zero point"));
  for (double scale : scales.toDoubles())
    require(std::isfinite(scale), "it has the scale ", scale);
  for (int64_t point : points)
    require(point >= lowestOf(dtype) && point <= highestOf(dtype), "it has the zero point ", point);
  return lite::blockwiseType(module.getContext(), dtype, scales, points, blocks.size());
}

void TensorReader::noteBlockScaleType(DType type) {
  if ((type != DType::Float16 && type != DType::Float32) || blockScaleType.value_or(type) != type)
    unsupported("the scales of blocks must be all float16 or all float32");
  blockScaleType = type;
  if (type == DType::Float32)
    module->setAttr(wideBlockScalesAttr, mlir::UnitAttr::get(module.getContext()));
}

Tensor TensorReader::valueOf(const schema::Tensor &tensor) {
  Ints shape = initialShapeOf(tensor);
  Tensor &value = values[{tensor.buffer(), storageOf(tensor), shape}];
  if (!value) {
    Bytes content = file.buffer(tensor.buffer());
    value = decode(storageOf(tensor), shape, content);
    if (value.bytes().data() != content.data())
      file.countCopied(content.size());
  }
  return value;
}

Value TensorReader::makeSource(mlir::OpBuilder &builder, const schema::Subgraph &subgraph,
                               const schema::Tensor &tensor) {
  if (tensor.external_buffer() != 0)
    unsupported("its data is in another file, which is not supported");
  Builder b(builder, lite::namedLocation(builder.getContext(), textOf(tensor.name())));
  Ints shape = initialShapeOf(tensor);
  require(llvm::all_of(shape, [](int64_t size) { return size >= 0; }), "it has the shape ", shape);
  lite::Shape sizes = lite::Shape::of(shape);
  Type element = elementType(subgraph, tensor);
  if (tensor.is_state()) {
    require(!hasData(tensor), "a variable tensor cannot have initial data");
    return b.variable(sizes, element);
  }
  bool isOpaque = storageOf(tensor) == DType::Resource || storageOf(tensor) == DType::Variant;
  if (!tensor.sparsity() && !isOpaque && (hasData(tensor) || product(shape) == 0))
    return b.constant(valueOf(tensor), element);
  // A tensor without data is scratch space, or is filled by whoever runs the model.
  mlir::OperationState state(b.currentLocation(), lite::StoredOp::getOperationName());
  state.addTypes(lite::tensorType(sizes, element));
  auto stored = cast<lite::StoredOp>(builder.create(state));
  if (Bytes content = file.buffer(tensor.buffer()); content.size() > 0 || tensor.sparsity())
    stored.getProperties().bytes = Tensor(DType::UInt8, std::ssize(content), content);
  if (tensor.sparsity())
    stored->setAttr(lite::sparsityAttr, readSparsity(builder.getContext(), *tensor.sparsity()));
  return stored.getOutput();
}

} // namespace graphkiln::tflite
