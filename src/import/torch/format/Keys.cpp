// Names inputs and outputs after their place in the nested arguments and results of `forward`.

#include "import/torch/format/Fields.h"

namespace graphkiln::torch {
namespace {

/// A tree is JSON inside a string, after its version.
Json treeIn(const Json &signature, StringRef key, JsonDocument &document) {
  auto versioned = listIn(parseInto(document, stringIn(field(signature, key))));
  require(versioned.size() == 2, "the field ", quote(key), " is damaged");
  return versioned.back();
}

auto childrenOf(const Json &tree) { return listIn(field(tree, "children_spec")); }

/// Of a dict, a dataclass or the like. Empty for a container that has none.
std::vector<std::string> keysOf(const Json &tree) {
  std::optional<Json> context = optionalField(tree, "context");
  if (!context)
    return {};
  JsonDocument document;
  Json list = context->is_string() && stringIn(*context).starts_with("[")
                  ? parseInto(document, stringIn(*context))
                  : *context;
  list = optionalField(list, "dict_context").value_or(list);
  // A dataclass lists the fields that are set, and then the others.
  if (list.at(0).is_array())
    list = listIn(list).front();
  std::vector<std::string> keys;
  if (list.is_array() && listIn(list).size() == childrenOf(tree).size())
    for (const Json &key : listIn(list))
      keys.push_back(key.is_string() ? stringIn(key).str() : simdjson::minify(key));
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
  JsonDocument document;
  Json tree = treeIn(callSignature, "in_spec", document);
  require(childrenOf(tree).size() == 2, "the field 'in_spec' is damaged");
  SmallVector<Json, 4> names;
  if (std::optional<Json> listed = optionalField(callSignature, "forward_arg_names"))
    names = listIn(*listed);
  std::vector<std::string> leaves;
  for (auto [index, argument] : llvm::enumerate(childrenOf(childrenOf(tree)[0]))) {
    addLeaves(argument, index < names.size() ? stringIn(names[index]).str() : text("args_", index),
              leaves);
  }
  addLeaves(childrenOf(tree)[1], "", leaves);
  return leaves;
}

std::vector<std::string> outputKeys(const Json &callSignature) {
  JsonDocument document;
  Json tree = treeIn(callSignature, "out_spec", document);
  std::vector<std::string> leaves;
  addLeaves(tree, "", leaves);
  if (keysOf(tree).empty())
    leaves.assign(leaves.size(), "");
  return leaves;
}

} // namespace graphkiln::torch
