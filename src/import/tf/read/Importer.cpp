#include "import/tf/read/Importer.h"

#include "import/tf/format/Messages.h"
#include "import/tf/format/TensorProto.h"
#include "import/tf/format/graph.pb.h"

namespace graphkiln::tf {
namespace {

SmallVector<std::string> namesLike(StringRef wanted, ArrayRef<RawNode> nodes) {
  constexpr unsigned farthest = 64;
  std::vector<std::pair<unsigned, StringRef>> ranked;
  for (const RawNode &node : nodes) {
    bool isLikely = isPlaceholder(node.op) || node.name.contains_insensitive(wanted);
    ranked.emplace_back(isLikely ? 0 : wanted.edit_distance(node.name, true, farthest), node.name);
  }
  llvm::stable_sort(ranked, llvm::less_first());
  return llvm::map_to_vector(ranked, [](const auto &entry) { return entry.second.str(); });
}

} // namespace

Importer::Importer(ModuleOp module, GraphFile &graph, OpOutputs outputs, ImportOptions options)
    : context(module.getContext()), symbols(module), graph(graph), outputs(std::move(outputs)),
      options(options) {
  context->getOrLoadDialect<TfDialect>();
  module->setAttr(producerAttr, mlir::Builder(context).getI64IntegerAttr(graph.producer()));
}

mlir::NamedAttrList Importer::settingsOf(const RawNode &node, bool withHints) {
  mlir::NamedAttrList settings;
  node.forEachAttr([&](StringRef name, StringRef wire) {
    bool isHint = name == "_output_shapes" || name == "_output_types";
    if (name.empty() || (name.starts_with("_") && !(withHints && isHint)) ||
        (name == "value" && node.op.ends_with("Const")))
      return;
    if (!decoded.contains(wire))
      decoded.try_emplace(wire, decodeAttribute(context, wire));
    settings.set(name, decoded.at(wire));
  });
  return settings;
}

mlir::Attribute Importer::withFunctionsImported(mlir::Attribute setting) {
  if (auto name = dyn_cast<mlir::FlatSymbolRefAttr>(setting))
    return mlir::FlatSymbolRefAttr::get(importFunction(name.getValue()));
  auto list = dyn_cast<mlir::ArrayAttr>(setting);
  if (!list || llvm::none_of(list, llvm::IsaPred<mlir::FlatSymbolRefAttr>))
    return setting;
  return mlir::ArrayAttr::get(context, llvm::map_to_vector(list, [&](mlir::Attribute item) {
                                return withFunctionsImported(item);
                              }));
}

size_t Importer::outputCountOf(const RawNode &node) {
  if (graph.hasFunction(node.op))
    return graph.function(node.op).results.size();
  return outputs.typesOf(node.op, settingsOf(node, /*withHints=*/true).getDictionary(context))
      .size();
}

Port Importer::portFor(StringRef spelling) {
  TensorName name(spelling);
  std::optional<size_t> index = graph.nodes().indexOf(name.node);
  if (!index || name.isControl || !name.port.empty())
    refuse("there is no tensor ", quote(spelling), "\nthe model has ",
           quoteList(namesLike(name.node, graph.nodes().all()), 8));
  const RawNode &node = graph.nodes().all()[*index];
  mlir::DictionaryAttr settings = settingsOf(node, /*withHints=*/true).getDictionary(context);
  Port port{spelling.str(), spelling.str()};
  if (SmallVector<DataType> types = outputs.typesOf(node.op, settings); name.index < types.size())
    port.type = types[name.index];
  if (auto shapes = settings.getAs<mlir::ArrayAttr>("_output_shapes");
      shapes && name.index < shapes.size())
    port.shape = shapeIn(dyn_cast<ShapeAttr>(shapes[name.index]));
  if (node.op == "Const") {
    node.forEachAttr([&](StringRef key, StringRef value) {
      if (key == "value")
        port.shape = decodeShape(parse<pb::AttrValue>(value).tensor().tensor_shape());
    });
  }
  lite::Shape declared = shapeIn(settings.getAs<ShapeAttr>("shape"));
  // Until this version, a placeholder with an empty shape took any.
  constexpr int firstWithScalarPlaceholders = 22;
  if (node.op.starts_with("Placeholder") && declared.hasRank() &&
      (declared.rank() > 0 || graph.producer() >= firstWithScalarPlaceholders))
    port.shape = declared;
  return port;
}

} // namespace graphkiln::tf
