// Names inputs and outputs after their place in the nested arguments and results of `forward`.

#include "import/torch/format/Fields.h"

namespace graphkiln::torch {
namespace {

/// A tree is JSON inside a string, after its version.
Json treeIn(const Json &signature, StringRef key) {
  Json versioned = parseJson(stringIn(field(signature, key)));
  require(listIn(versioned).size() == 2, "the field ", quote(key), " is damaged");
  return std::move(versioned.getAsArray()->back());
}

const llvm::json::Array &childrenOf(const Json &tree) {
  return listIn(field(tree, "children_spec"));
}

/// Of a dict, a dataclass or the like. Empty for a container that has none.
std::vector<std::string> keysOf(const Json &tree) {
  const Json *context = optionalField(tree, "context");
  if (!context)
    return {};
  Json parsed = context->getAsString().value_or("").starts_with("[")
                    ? parseJson(*context->getAsString())
                    : *context;
  const Json *inner = optionalField(parsed, "dict_context");
  const llvm::json::Array *list = (inner ? *inner : parsed).getAsArray();
  // A dataclass lists the fields that are set, and then the others.
  if (list && !list->empty() && list->front().getAsArray())
    list = list->front().getAsArray();
  std::vector<std::string> keys;
  if (list && list->size() == childrenOf(tree).size())
    for (const Json &key : *list)
      keys.push_back(key.getAsString() ? key.getAsString()->str() : text(key));
  return keys;
}

void addLeaves(const Json &tree, const std::string &key, std::vector<std::string> &leaves) {
  constexpr size_t longestKey = 4096;
  require(key.size() <= longestKey, "the name of an input or output is too long");
  if (!optionalField(tree, "type"))
    return leaves.push_back(key);
  std::vector<std::string> keys = keysOf(tree);
  for (auto [index, child] : llvm::enumerate(childrenOf(tree)))
    addLeaves(child, text(key, key.empty() ? "" : "_", keys.empty() ? text(index) : keys[index]),
              leaves);
}

} // namespace

std::vector<std::string> inputKeys(const Json &callSignature) {
  Json tree = treeIn(callSignature, "in_spec");
  require(childrenOf(tree).size() == 2, "the field 'in_spec' is damaged");
  const Json *names = optionalField(callSignature, "forward_arg_names");
  std::vector<std::string> leaves;
  for (auto [index, argument] : llvm::enumerate(childrenOf(childrenOf(tree)[0]))) {
    bool isNamed = names && index < listIn(*names).size();
    addLeaves(argument, isNamed ? stringIn(listIn(*names)[index]).str() : text("args_", index),
              leaves);
  }
  addLeaves(childrenOf(tree)[1], "", leaves);
  return leaves;
}

std::vector<std::string> outputKeys(const Json &callSignature) {
  Json tree = treeIn(callSignature, "out_spec");
  std::vector<std::string> leaves;
  addLeaves(tree, "", leaves);
  if (keysOf(tree).empty())
    leaves.assign(leaves.size(), "");
  return leaves;
}

} // namespace graphkiln::torch
