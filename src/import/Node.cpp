#include "import/Node.h"

#include <flatbuffers/flexbuffers.h>

namespace graphkiln::importer {
namespace {

template <typename List> auto onlyValue(const List &values, StringRef name, StringRef kind) {
  require(values.size() == 1, "attribute ", quote(name), " is not ", kind);
  return values.front();
}

void addOption(flexbuffers::Builder &buffer, StringRef name, const Attribute &attribute) {
  size_t count = attribute.ints.size() + attribute.floats.size() + attribute.strings.size();
  if (attribute.isOpaque || name.contains('\0') || (!attribute.isList && count > 1))
    unsupported("attribute ", quote(name), " cannot be an option of a custom op");
  size_t start = attribute.isList ? buffer.StartVector() : 0;
  for (int64_t number : attribute.ints)
    attribute.isBool ? buffer.Bool(number != 0) : buffer.Int(number);
  for (float number : attribute.floats)
    buffer.Float(number);
  for (StringRef string : attribute.strings)
    buffer.String(string.str());
  for (const Attribute &list : attribute.lists)
    addOption(buffer, name, list);
  if (attribute.isList)
    buffer.EndVector(start, /*typed=*/false, /*fixed=*/false);
  else if (count == 0)
    buffer.Null();
}

} // namespace

Tensor Node::constantInput(size_t index) const {
  return requiredConstant(input(index), text("input ", index));
}

Ints Node::intsInput(size_t index) const {
  lite::Shape shape = lite::shapeOf(input(index));
  Ints values = shape.elementCount() == 0 ? Ints() : constantInput(index).toInts();
  for (int64_t value : values)
    within32Bits(value, "input ", index);
  return values;
}

int64_t Node::intInput(size_t index) const {
  Ints values = intsInput(index);
  require(values.size() == 1, "input ", index, " is not one number");
  return values.front();
}

const Attribute &Node::read(StringRef name) const {
  const Attribute *attribute = lookUp(name);
  require(attribute != nullptr, "attribute ", quote(name), " is missing");
  wereRead.push_back(attribute);
  return *attribute;
}

int64_t Node::intAttr(StringRef name, std::optional<int64_t> fallback) const {
  return within32Bits(wideIntAttr(name, fallback), "attribute ", quote(name));
}

int64_t Node::wideIntAttr(StringRef name, std::optional<int64_t> fallback) const {
  return fallback && !hasAttr(name) ? *fallback : onlyValue(read(name).ints, name, "an integer");
}

float Node::floatAttr(StringRef name, std::optional<float> fallback) const {
  return fallback && !hasAttr(name) ? *fallback : onlyValue(read(name).floats, name, "a float");
}

StringRef Node::stringAttr(StringRef name, std::optional<StringRef> fallback) const {
  return fallback && !hasAttr(name) ? *fallback : onlyValue(read(name).strings, name, "a string");
}

Ints Node::intsAttr(StringRef name, std::optional<Ints> fallback) const {
  if (fallback && !hasAttr(name))
    return *fallback;
  Ints values = wideIntsAttr(name);
  for (int64_t value : values)
    within32Bits(value, "attribute ", quote(name));
  return values;
}

Ints Node::wideIntsAttr(StringRef name) const {
  require(read(name).floats.empty() && read(name).strings.empty(), "attribute ", quote(name),
          " is not a list of integers");
  return Ints(ArrayRef(read(name).ints));
}

ArrayRef<float> Node::floatsAttr(StringRef name) const {
  if (!hasAttr(name))
    return {};
  require(read(name).ints.empty(), "attribute ", quote(name), " is not a list of floats");
  return read(name).floats;
}

ArrayRef<StringRef> Node::stringsAttr(StringRef name) const {
  return hasAttr(name) ? ArrayRef(read(name).strings) : ArrayRef<StringRef>();
}

void Node::ignoreAttrs(ArrayRef<StringRef> names) const {
  for (StringRef name : names)
    wereRead.push_back(lookUp(name));
}

void Node::refuseUnreadAttrs(ArrayRef<StringRef> names) const {
  for (StringRef name : names)
    if (!name.starts_with("_") && hasAttr(name) && !llvm::is_contained(wereRead, lookUp(name)))
      unsupported("attribute ", quote(name), " is not supported");
}

std::string Node::customOptions(ArrayRef<StringRef> names) const {
  flexbuffers::Builder buffer;
  size_t start = buffer.StartMap();
  for (StringRef name : std::set(names.begin(), names.end())) {
    if (!hasAttr(name))
      continue;
    buffer.Key(name.str());
    addOption(buffer, name, read(name));
  }
  buffer.EndMap(start);
  buffer.Finish();
  return {buffer.GetBuffer().begin(), buffer.GetBuffer().end()};
}

} // namespace graphkiln::importer
