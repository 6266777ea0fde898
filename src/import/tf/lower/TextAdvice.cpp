#include "import/tf/lower/TextAdvice.h"

namespace graphkiln::tf {
namespace {

bool worksOnText(Operation *node) {
  StringRef kind = kindOf(node);
  return kind.contains("String") || kind.contains("Regex") || kind.starts_with("Unicode") ||
         kind == "Substr" || kind.ends_with("Cross");
}

/// The layer that a node belongs to: its name, up to the end of the part that Keras gave it.
StringRef layerOf(Operation *node) {
  StringRef name = nodeName(node);
  size_t end = 0;
  // The names of ops, and of the scopes around them, begin with a capital.
  for (size_t slash = name.find('/'); slash != StringRef::npos && !llvm::isUpper(name[end]);
       slash = name.find('/', end))
    end = slash + 1;
  return name.take_front(end);
}

} // namespace

std::string adviceOnText(ArrayRef<Operation *> refused) {
  llvm::SetVector<Operation *> nodes;
  for (Operation *node : llvm::make_filter_range(refused, worksOnText))
    nodes.insert(node);
  if (nodes.empty())
    return "";
  // What follows from them in their own layers, such as the look-up of the words, goes with them.
  llvm::StringSet<> layers;
  for (Operation *node : nodes)
    layers.insert(layerOf(node));
  layers.erase("");
  auto isInLayers = [&](Operation *node) {
    return isa<NodeOp>(node) && llvm::any_of(layers.keys(), [&](StringRef layer) {
             return nodeName(node).starts_with(layer);
           });
  };
  for (size_t next = 0; next < nodes.size(); ++next)
    for (Operation *user : llvm::make_filter_range(nodes[next]->getUsers(), isInLayers))
      nodes.insert(user);
  std::vector<std::string> cuts;
  for (Operation *node : nodes)
    for (mlir::OpResult edge : dataOutputs(node))
      if (llvm::any_of(edge.getUsers(), [&](Operation *user) { return !nodes.contains(user); }))
        cuts.push_back(text(nodeName(node), ':', edge.getResultNumber()));
  return text(
      "LiteRT cannot split, rewrite or hash strings, so the application must: cut the model at ",
      quoteList(cuts, 4),
      "\ngive that to --input-tensor (for a SavedModel, after `graphkiln freeze`), or export only "
      "the layers after it");
}

} // namespace graphkiln::tf
