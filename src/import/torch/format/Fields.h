#pragma once

// Checked access to the JSON of an archive.

#include "import/torch/format/Program.h"
#include "support/Json.h"

namespace graphkiln::torch {

using Json = llvm::json::Value;

/// Null if it is missing or null.
inline const Json *optionalField(const Json &object, StringRef key) {
  const Json *found = object.getAsObject() ? object.getAsObject()->get(key) : nullptr;
  return found && !found->getAsNull() ? found : nullptr;
}

inline const Json &field(const Json &object, StringRef key) {
  const Json *found = optionalField(object, key);
  require(found != nullptr, "the field ", quote(key), " is missing");
  return *found;
}

template <typename Maybe> decltype(auto) ofKind(Maybe value, StringRef kind) {
  if (!value)
    refuse("a field is not ", kind);
  if constexpr (std::is_pointer_v<Maybe>)
    return *value;
  else
    return typename Maybe::value_type(*value);
}

inline int64_t integerIn(const Json &json) { return ofKind(json.getAsInteger(), "an integer"); }
inline StringRef stringIn(const Json &json) { return ofKind(json.getAsString(), "a string"); }
inline const llvm::json::Array &listIn(const Json &json) {
  return ofKind(json.getAsArray(), "a list");
}
inline const llvm::json::Object &objectIn(const Json &json) {
  return ofKind(json.getAsObject(), "an object");
}

/// A union is an object with one key.
inline std::pair<StringRef, const Json &> choiceIn(const Json &json) {
  require(objectIn(json).size() == 1, "a union does not have one member");
  return {objectIn(json).begin()->first, objectIn(json).begin()->second};
}

Declaration readDeclaration(const Json &json);
Argument readArgument(const Json &json);
Graph readGraph(const Json &json);

/// The keys of the flattened arguments of `forward`, and of its flattened results. A result that
/// has no key of its own gets an empty one.
std::vector<std::string> inputKeys(const Json &callSignature);
std::vector<std::string> outputKeys(const Json &callSignature);

} // namespace graphkiln::torch
