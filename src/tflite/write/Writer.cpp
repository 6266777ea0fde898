#include "tflite/Writer.h"

#include "data/Zip.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "lite/Versions.h"
#include "support/Job.h"
#include "support/OutputFile.h"
#include "tflite/write/TensorList.h"

namespace graphkiln::tflite {
namespace {

template <typename T> using Tables = Offset<flatbuffers::Vector<Offset<T>>>;

int opcodeOf(Operation *op) {
  if (const lite::OpInfo *info = lite::infoOf(op))
    return info->opcode;
  if (auto opaque = dyn_cast<lite::OpaqueOp>(op))
    return static_cast<int>(opaque.getOpcode());
  if (isa<lite::CompositeOp>(op))
    return compositeOpcode;
  if (isa<lite::CustomOp>(op))
    return customOpcode;
  unsupported(lite::displayName(op), " cannot be written to a .tflite file");
}

OptionLayout optionLayoutOf(Operation *op) {
  if (const lite::OpInfo *info = lite::infoOf(op))
    return layoutOf(*info);
  const CarriedOp *carried = findCarriedOp(opcodeOf(op));
  return carried ? carried->layout : OptionLayout();
}

ValueRange writtenOperands(Operation *op) {
  ValueRange operands = op->getOperands();
  const lite::OpInfo *info = lite::infoOf(op);
  while (info && !info->writesAbsentOperands && !operands.empty() &&
         lite::isAbsent(operands.back()))
    operands = operands.drop_back();
  return operands;
}

class ModelWriter {
public:
  explicit ModelWriter(ModuleOp module) : module(module) {
    for (auto [index, function] : llvm::enumerate(module.getOps<FuncOp>()))
      subgraphIndices[function.getName()] = static_cast<int>(index);
  }

  FileImage write() {
    std::vector<Offset<schema::Subgraph>> subgraphs;
    for (auto function : module.getOps<FuncOp>())
      subgraphs.push_back(writeSubgraph(function));
    require(!subgraphs.empty(), "the model has no subgraph");
    auto subgraphList = builder.CreateVector(subgraphs);
    auto kernelList = builder.CreateVector(kernels);
    auto signatureList = builder.CreateVector(signatures);
    auto description = writeText(builder, ownDescription);
    auto unnamedMetadata = writeUnnamedMetadata();
    auto metadataList = writeMetadata();
    auto bufferList = buffers.writeTables(builder);
    schema::FinishModelBuffer(
        builder, schema::CreateModel(builder, schemaVersion, kernelList, subgraphList, description,
                                     bufferList, unnamedMetadata, metadataList, signatureList));
    return buffers.layOutAfter(builder);
  }

private:
  Offset<schema::Subgraph> writeSubgraph(FuncOp function) {
    TensorList tensors(builder, buffers, function);
    auto inputs = writeIndices(tensors, function.getArguments());
    std::vector<Offset<schema::Operator>> operators;
    for (Operation &op : function.front().without_terminator())
      if (!isa<lite::ConstOp, lite::StoredOp, lite::NoneOp, lite::VariableOp>(op))
        operators.push_back(writeOperator(tensors, &op));
    auto outputs = writeIndices(tensors, lite::outputsOf(function));

    for (StringRef key : lite::signaturesOf(function))
      signatures.push_back(writeSignature(tensors, function, key));
    StringRef name = lite::signatureOf(function);
    if (auto original = function->getAttrOfType<mlir::StringAttr>(subgraphNameAttr))
      name = original;
    auto label = writeText(builder, name.empty() ? function.getName() : name);
    auto operatorList = builder.CreateVector(operators);
    return schema::CreateSubgraph(builder, tensors.finish(), inputs, outputs, operatorList, label);
  }

  Offset<flatbuffers::Vector<int32_t>> writeIndices(TensorList &tensors, ValueRange values) {
    auto indices = llvm::map_to_vector(values, [&](Value value) { return tensors.indexOf(value); });
    return writeNumbers<int32_t>(builder, indices);
  }

  Offset<flatbuffers::Vector<int32_t>> writeIntermediates(TensorList &tensors, Operation *op) {
    auto types = op->getAttrOfType<mlir::ArrayAttr>(intermediatesAttr);
    if (!types)
      return {};
    SmallVector<int32_t> indices;
    for (Type type : types.getAsValueRange<mlir::TypeAttr>())
      indices.push_back(tensors.addIntermediate(type));
    return writeNumbers<int32_t>(builder, indices);
  }

  Offset<schema::Operator> writeOperator(TensorList &tensors, Operation *op) {
    uint32_t kernel = kernelIndex(op);
    auto inputs = writeIndices(tensors, writtenOperands(op));
    auto outputs = writeIndices(tensors, op->getResults());
    auto intermediates = writeIntermediates(tensors, op);
    OptionLayout layout = optionLayoutOf(op);
    auto options = writeOptions(builder, op, layout, subgraphIndices);
    Offset<flatbuffers::Vector<uint8_t>> customOptions;
    if (auto custom = dyn_cast<lite::CustomOp>(op); custom && !custom.getOptions().empty())
      customOptions = writeBlob(builder, custom.getOptions());

    schema::OperatorBuilder table(builder);
    table.add_kernel(kernel);
    table.add_inputs(inputs);
    table.add_outputs(outputs);
    table.add_intermediates(intermediates);
    table.add_custom_options(customOptions);
    if (layout.isLater) {
      table.add_later_options(options);
      table.add_later_options_kind(layout.table);
    } else {
      table.add_options(options);
      table.add_options_kind(layout.table);
    }
    return table.Finish();
  }

  uint32_t kernelIndex(Operation *op) {
    constexpr int largestShortOpcode = 127;
    auto custom = dyn_cast<lite::CustomOp>(op);
    StringRef name = custom ? custom.getCode() : "";
    int opcode = opcodeOf(op);
    int version = lite::versionOf(op);
    auto [entry, isNew] = kernelIndices.try_emplace({opcode, version, name}, kernels.size());
    if (isNew)
      kernels.push_back(
          schema::CreateKernel(builder, static_cast<int8_t>(std::min(opcode, largestShortOpcode)),
                               custom ? writeText(builder, name) : 0, version, opcode));
    return entry->second;
  }

  Tables<schema::Port> writePorts(TensorList &tensors, FuncOp function, ValueRange values,
                                  std::string (*keyOf)(FuncOp, unsigned)) {
    std::vector<Offset<schema::Port>> ports;
    for (auto [i, value] : llvm::enumerate(values)) {
      auto key = writeText(builder, keyOf(function, i));
      ports.push_back(schema::CreatePort(builder, key, tensors.indexOf(value)));
    }
    return builder.CreateVector(ports);
  }

  Offset<schema::Signature> writeSignature(TensorList &tensors, FuncOp function, StringRef key) {
    auto inputs = writePorts(tensors, function, function.getArguments(), lite::inputName);
    auto outputs = writePorts(tensors, function, lite::outputsOf(function), lite::outputName);
    return schema::CreateSignature(builder, inputs, outputs, writeText(builder, key),
                                   subgraphIndices.at(function.getName()));
  }

  Tables<schema::Metadata> writeMetadata() {
    std::vector<Offset<schema::Metadata>> entries;
    auto add = [&](StringRef name, StringRef content) {
      entries.push_back(schema::CreateMetadata(builder, writeText(builder, name),
                                               buffers.add(Bytes::copyOf(content))));
    };
    constexpr size_t releaseBytes = 16;
    std::string release = lite::oldestRuntime(module).str();
    release.resize(releaseBytes);
    add(runtimeMetadata, release);
    if (auto metadata = module->getAttrOfType<mlir::DictionaryAttr>(lite::metadataAttr))
      for (mlir::NamedAttribute entry : metadata)
        if (entry.getName() != runtimeMetadata)
          add(entry.getName(), cast<mlir::StringAttr>(entry.getValue()));
    if (buffers.settleLayout(builder))
      add(locationMetadata, "outside flatbuffers");
    return builder.CreateVector(entries);
  }

  Offset<flatbuffers::Vector<int32_t>> writeUnnamedMetadata() {
    auto entries = module->getAttrOfType<mlir::ArrayAttr>(unnamedMetadataAttr);
    if (!entries)
      return {};
    SmallVector<uint32_t> indices;
    for (StringRef content : entries.getAsValueRange<mlir::StringAttr>())
      indices.push_back(buffers.add(Bytes::copyOf(content)));
    return writeNumbers<int32_t>(builder, indices);
  }

  ModuleOp module;
  FlatBufferBuilder builder;
  BufferPool buffers;
  SubgraphIndices subgraphIndices;
  std::map<std::tuple<int, int, StringRef>, uint32_t> kernelIndices;
  std::vector<Offset<schema::Kernel>> kernels;
  std::vector<Offset<schema::Signature>> signatures;
};

} // namespace

FileImage serialize(ModuleOp module) {
  if (module->hasAttr(renumberedAttr))
    unsupported("a subgraph that no builtin op calls would get a new number, which breaks any ",
                "custom op that calls it\nname a --signature to leave such subgraphs out");
  if (auto losses = module->getAttrOfType<mlir::ArrayAttr>(lossesAttr))
    for (StringRef message : losses.getAsValueRange<mlir::StringAttr>())
      warn(message.str());
  FileImage image = ModelWriter(module).write();
  if (auto trailer = module->getAttrOfType<mlir::StringAttr>(trailerAttr))
    image.pieces.push_back(Bytes::copyOf(trailer));
  if (auto archive = module->getAttrOfType<mlir::StringAttr>(archiveAttr))
    image.pieces.push_back(data::relocateZip(Bytes::copyOf(archive), image.size()));
  return image;
}

} // namespace graphkiln::tflite
