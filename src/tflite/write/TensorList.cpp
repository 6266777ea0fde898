#include "tflite/write/TensorList.h"

#include "lite/Functions.h"
#include "lite/Values.h"
#include "tflite/Encoding.h"
#include "tflite/State.h"

namespace graphkiln::tflite {
namespace {

std::string portName(mlir::DictionaryAttr attrs, std::string key) {
  auto name = attrs ? attrs.getAs<mlir::StringAttr>(lite::tensorNameAttr) : nullptr;
  return name ? name.str() : std::move(key);
}

bool isState(FuncOp function, Value value) {
  auto argument = dyn_cast<mlir::BlockArgument>(value);
  return argument ? function.getArgAttr(argument.getArgNumber(), stateAttr) != nullptr
                  : isa<lite::VariableOp>(value.getDefiningOp()) ||
                        keepsItsResult(value.getDefiningOp());
}

mlir::DenseI64ArrayAttr initialShapeOf(FuncOp function, Value value) {
  if (auto argument = dyn_cast<mlir::BlockArgument>(value))
    return function.getArgAttrOfType<mlir::DenseI64ArrayAttr>(argument.getArgNumber(),
                                                              initialShapeAttr);
  auto result = cast<mlir::OpResult>(value);
  auto shapes = result.getOwner()->getAttrOfType<mlir::ArrayAttr>(initialShapeAttr);
  if (!shapes || shapes.size() != result.getOwner()->getNumResults())
    return nullptr;
  return cast<mlir::DenseI64ArrayAttr>(shapes[result.getResultNumber()]);
}

/// The file knows only blocks that run along the last axis and are one element wide in the others.
int64_t blockLength(mlir::quant::UniformQuantizedSubChannelType type, ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> grid = type.getScales().getType().getShape();
  if (shape.empty() || grid.size() != shape.size() || grid.drop_back() != shape.drop_back() ||
      grid.back() == 0 || shape.back() % grid.back() != 0)
    unsupported("scales of shape ", grid, " are not blocks along the last axis of ", shape);
  return shape.back() / grid.back();
}

} // namespace

TensorList::TensorList(FlatBufferBuilder &builder, BufferPool &buffers, FuncOp function)
    : builder(builder), buffers(buffers), function(function) {
  if (!function.isPublic())
    return;
  for (auto [i, input] : llvm::enumerate(function.getArguments()))
    portNames[input] =
        uniqueName(portName(function.getArgAttrDict(i), lite::inputName(function, i)));
  for (auto [i, output] : llvm::enumerate(lite::outputsOf(function)))
    if (!portNames.contains(output))
      portNames[output] =
          uniqueName(portName(function.getResultAttrDict(i), lite::outputName(function, i)));
}

int TensorList::indexOf(Value value) {
  if (lite::isAbsent(value))
    return absentTensor;
  auto [entry, isNew] = indexByValue.try_emplace(value);
  if (isNew)
    entry->second = addValue(value);
  return entry->second;
}

int TensorList::addIntermediate(Type type) { return add(type, uniqueName("intermediate"), {}); }

Offset<flatbuffers::Vector<Offset<schema::Tensor>>> TensorList::finish() {
  return builder.CreateVector(tables);
}

int TensorList::addValue(Value value) {
  Contents contents{.isState = isState(function, value),
                    .initialShape = initialShapeOf(function, value)};
  if (auto stored = value.getDefiningOp<lite::StoredOp>()) {
    if (const Tensor &bytes = stored.getProperties().bytes)
      contents.buffer = buffers.add(bytes.bytes());
    contents.sparsity = writeSparsity(builder, stored);
  }
  const Tensor *constant = lite::constantOf(value);
  if (constant)
    contents.buffer = buffers.add(encode(*constant));
  if (!constant || portNames.contains(value))
    return add(value.getType(), nameFor(value), contents);
  auto [entry, isNew] = indexByConstant.try_emplace({value.getType(), contents.buffer});
  if (isNew)
    entry->second = add(value.getType(), nameFor(value), contents);
  return entry->second;
}

int TensorList::add(Type type, const std::string &name, const Contents &contents) {
  lite::Shape shape = lite::shapeOf(type);
  Offset<flatbuffers::Vector<int32_t>> dynamicShape;
  if (shape.hasRank() && !shape.isStatic())
    dynamicShape = writeNumbers<int32_t>(builder, shape.sizesOrDynamic());
  auto initialShape =
      writeNumbers<int32_t>(builder, lite::initialSizes(shape, contents.initialShape));
  auto quantization = writeQuantization(type, name);
  auto label = writeText(builder, name);
  tables.push_back(schema::CreateTensor(
      builder, initialShape, static_cast<int8_t>(lite::dtypeOf(type)), contents.buffer, label,
      quantization, contents.isState, contents.sparsity, dynamicShape, shape.hasRank()));
  return static_cast<int>(tables.size()) - 1;
}

int TensorList::addConstant(const Tensor &tensor, StringRef stem) {
  Type type = lite::tensorType(lite::Shape::of(tensor.shape()),
                               lite::elementTypeFor(function.getContext(), tensor.dtype()));
  return add(type, uniqueName(stem), {.buffer = buffers.add(encode(tensor))});
}

Offset<schema::Quantization> TensorList::writeQuantization(Type type, StringRef name) {
  auto write = [&](ArrayRef<double> scales, ArrayRef<int64_t> zeroPoints, int axis) {
    auto scaleList = writeNumbers<float>(builder, scales);
    auto zeroPointList = writeNumbers<int64_t>(builder, zeroPoints);
    return schema::CreateQuantization(builder, 0, 0, scaleList, zeroPointList, schema::Scheme::NONE,
                                      0, axis);
  };
  Type element = lite::elementTypeOf(type);
  if (auto whole = dyn_cast<mlir::quant::UniformQuantizedType>(element))
    return write(whole.getScale(), whole.getZeroPoint(), 0);
  if (auto perAxis = dyn_cast<mlir::quant::UniformQuantizedPerAxisType>(element))
    return write(perAxis.getScales(), perAxis.getZeroPoints(), perAxis.getQuantizedDimension());
  if (isa<mlir::quant::UniformQuantizedSubChannelType>(element))
    return writeBlocks(type, name);
  if (lite::isQuantized(type))
    unsupported(quote(name), " is quantised in a way that a .tflite file cannot hold");
  return {};
}

Offset<schema::Quantization> TensorList::writeBlocks(Type type, StringRef name) {
  auto blocks = cast<mlir::quant::UniformQuantizedSubChannelType>(lite::elementTypeOf(type));
  auto length = static_cast<int32_t>(blockLength(blocks, lite::shapeOf(type).sizes()));
  ArrayRef<int64_t> grid = blocks.getScales().getType().getShape();

  std::vector<double> scales;
  for (const llvm::APFloat &scale : blocks.getScales().getValues<llvm::APFloat>())
    scales.push_back(scale.convertToDouble());
  DType scaleType =
      function->getParentOp()->hasAttr(wideBlockScalesAttr) ? DType::Float32 : DType::Float16;
  int scalesTensor =
      addConstant(Tensor::fromDoubles(scaleType, grid, scales), text(name, "_scales"));

  std::vector<int64_t> zeroPoints;
  for (const llvm::APInt &point : blocks.getZeroPoints().getValues<llvm::APInt>())
    zeroPoints.push_back(blocks.isSigned() ? point.getSExtValue()
                                           : static_cast<int64_t>(point.getZExtValue()));
  int zeroPointsTensor = absentTensor;
  if (llvm::any_of(zeroPoints, [](int64_t point) { return point != 0; }))
    zeroPointsTensor =
        addConstant(Tensor::fromInts(DType::Int32, grid, zeroPoints), text(name, "_zero_points"));

  auto scheme = schema::CreateBlocks(builder, scalesTensor, zeroPointsTensor, length);
  return schema::CreateQuantization(builder, 0, 0, 0, 0, schema::Scheme::Blocks, scheme.Union());
}

std::string TensorList::nameFor(Value value) {
  if (auto port = portNames.find(value); port != portNames.end())
    return port->second;
  if (std::string source = lite::sourceName(value.getLoc()); !source.empty())
    return uniqueName(source);
  Operation *producer = value.getDefiningOp();
  return uniqueName(producer ? producer->getName().stripDialect() : "input");
}

std::string TensorList::uniqueName(StringRef stem) {
  std::string name = stem.str();
  while (!takenNames.try_emplace(name).second)
    name = text(stem, '_', ++takenNames[stem]);
  return name;
}

} // namespace graphkiln::tflite
