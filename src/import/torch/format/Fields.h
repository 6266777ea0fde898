#pragma once

// Checked access to the JSON of an archive.

#include "import/torch/format/Program.h"

#include <simdjson.h>

namespace graphkiln::torch {

// LLVM's parser takes 4 kB for each object, of which a program has tens of thousands.
using Json = simdjson::dom::element;
using JsonDocument = simdjson::dom::document;

/// The result points into `document`.
inline Json parseInto(JsonDocument &document, StringRef content) {
  // Its readers recurse.
  constexpr size_t deepest = 256;
  simdjson::dom::parser parser;
  simdjson::error_code error = parser.allocate(content.size(), deepest);
  if (!error)
    error = parser.parse_into_document(document, content.data(), content.size()).error();
  require(error != simdjson::DEPTH_ERROR, "its JSON nests too deep");
  require(!error, "its JSON is damaged: ", simdjson::error_message(error));
  return document.root();
}

/// Nothing if it is missing or null.
inline std::optional<Json> optionalField(const Json &object, StringRef key) {
  Json found;
  if (object.at_key(key).get(found) || found.is_null())
    return std::nullopt;
  return found;
}

inline Json field(const Json &object, StringRef key) {
  std::optional<Json> found = optionalField(object, key);
  require(found.has_value(), "the field ", quote(key), " is missing");
  return *found;
}

template <typename T> T ofKind(const Json &json, StringRef kind) {
  T value{};
  require(!json.get(value), "a field is not ", kind);
  return value;
}

inline int64_t integerIn(const Json &json) { return ofKind<int64_t>(json, "an integer"); }
inline StringRef stringIn(const Json &json) { return ofKind<std::string_view>(json, "a string"); }
inline auto objectIn(const Json &json) { return ofKind<simdjson::dom::object>(json, "an object"); }
inline SmallVector<Json, 4> listIn(const Json &json) {
  SmallVector<Json, 4> list;
  for (Json each : ofKind<simdjson::dom::array>(json, "a list"))
    list.push_back(each);
  return list;
}

/// A union is an object with one key.
inline std::pair<StringRef, Json> choiceIn(const Json &json) {
  require(objectIn(json).size() == 1, "a union does not have one member");
  return {objectIn(json).begin().key(), objectIn(json).begin().value()};
}

Declaration readDeclaration(const Json &json);
Argument readArgument(const Json &json);
Graph readGraph(const Json &json);

/// The keys of the flattened arguments of `forward`, and of its flattened results. A result that
/// has no key of its own gets an empty one.
std::vector<std::string> inputKeys(const Json &callSignature);
std::vector<std::string> outputKeys(const Json &callSignature);

} // namespace graphkiln::torch
