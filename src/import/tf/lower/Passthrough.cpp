
#include "import/tf/format/Messages.h"
#include "import/tf/format/graph.pb.h"
#include "import/tf/lower/Interpreter.h"
#include "import/tf/read/OpOutputs.h"

#include <flatbuffers/flexbuffers.h>

namespace graphkiln::tf {
namespace {

/// The node's attributes, with types narrowed as its inputs are.
mlir::NamedAttrList publicSettings(NodeOp node) {
  auto narrow = [](mlir::Attribute value) -> mlir::Attribute {
    auto type = dyn_cast<DataTypeAttr>(value);
    if (isa<mlir::FlatSymbolRefAttr>(value))
      unsupported("an op that calls a function cannot be written as it is");
    if (!type || narrowed(storageOf(type.getValue())) == storageOf(type.getValue()))
      return value;
    return DataTypeAttr::get(value.getContext(),
                             dataTypeStoredAs(narrowed(storageOf(type.getValue()))));
  };
  mlir::NamedAttrList settings;
  for (mlir::NamedAttribute setting : node.getSettings()) {
    if (setting.getName().getValue().starts_with("_"))
      continue;
    auto list = dyn_cast<mlir::ArrayAttr>(setting.getValue());
    settings.set(setting.getName(),
                 list ? mlir::ArrayAttr::get(node.getContext(), llvm::map_to_vector(list, narrow))
                      : narrow(setting.getValue()));
  }
  return settings;
}

/// The op's name, then its NodeDef.
std::string flexOptions(const Step &step) {
  pb::NodeDef definition;
  definition.set_name(step.name().str());
  definition.set_op(step.op().str());
  for (size_t input = 0; input < step.items.size(); ++input)
    definition.add_input("");
  for (mlir::NamedAttribute setting : publicSettings(step.node)) {
    pb::AttrEntry *entry = definition.add_attr();
    entry->set_key(setting.getName().str());
    parseInto(*entry->mutable_value(), encodeAttribute(setting.getValue()));
  }
  flexbuffers::Builder buffer;
  buffer.Vector([&] {
    buffer.String(step.op().str());
    buffer.String(definition.SerializeAsString());
  });
  buffer.Finish();
  return {buffer.GetBuffer().begin(), buffer.GetBuffer().end()};
}

std::string customOptions(const Step &step) {
  return step.customOptions(
      llvm::map_to_vector(publicSettings(step.node),
                          [](mlir::NamedAttribute own) { return own.getName().getValue(); }));
}

SmallVector<Type> hintedResultTypes(const Step &step) {
  auto types = settingOf<mlir::ArrayAttr>(step.node, "_output_types");
  auto shapes = settingOf<mlir::ArrayAttr>(step.node, "_output_shapes");
  if (!types || types.size() < dataOutputs(step.node).size())
    unsupported("the graph does not tell the types of its outputs");
  SmallVector<Type> results;
  for (auto [index, hint] : llvm::enumerate(types.getAsRange<DataTypeAttr>())) {
    if (hint.getValue() == DataType::Invalid)
      unsupported("the graph does not tell the types of its outputs");
    DType type = narrowed(storageOf(hint.getValue()));
    if (type == DType::Resource || type == DType::Variant)
      unsupported("an op that gives a ", type, " cannot be written as it is");
    bool hasShape = shapes && index < shapes.size();
    results.push_back(lite::tensorType(
        shapeIn(hasShape ? dyn_cast<ShapeAttr>(shapes[index]) : nullptr), step.b.type(type)));
  }
  return results;
}

} // namespace

bool canPassThrough(const SourceOptions &options, StringRef kind) {
  return options.allowFlex || options.allowCustomOps || Builder::knowsCustomOp(kind);
}

Items passThrough(const Step &step) {
  const SourceOptions &options = step.interpreter.options;
  if (options.keepsDetectionOp && step.op() == detectionPostProcess) {
    SmallVector<Type> types(4,
                            lite::tensorType(lite::Shape::unranked(), step.b.type(DType::Float32)));
    Values results = step.b.custom(step.op(), customOptions(step), step.inputs(), types);
    return {results.begin(), results.end()};
  }
  if (!canPassThrough(options, step.op()))
    unsupported("the op is not supported");
  bool isPlugin = Builder::knowsCustomOp(step.op());
  bool isFlex =
      options.allowFlex && !isPlugin && (!options.allowCustomOps || isTensorFlowOp(step.op()));
  Values results = step.b.custom(text(isFlex ? "Flex" : "", step.op()),
                                 isFlex ? flexOptions(step) : customOptions(step), step.inputs(),
                                 isPlugin ? SmallVector<Type>() : hintedResultTypes(step));
  return {results.begin(), results.end()};
}

} // namespace graphkiln::tf
