#include "import/onnx/Lowering.h"

#include "import/onnx/Quantized.h"
#include "import/onnx/Scope.h"
#include "import/onnx/Sequence.h"
#include "import/onnx/format/ElementTypes.h"

namespace graphkiln::onnx {
namespace {

std::map<StringRef, LoweringEntry> &registry() {
  static std::map<StringRef, LoweringEntry> entries;
  return entries;
}

template <typename List> auto onlyValue(const List &values, StringRef name, StringRef kind) {
  require(values.size() == 1, "attribute ", quote(name), " is not ", kind);
  return values.front();
}

} // namespace

Lowerings::Lowerings(std::initializer_list<LoweringEntry> entries) {
  for (const LoweringEntry &entry : entries)
    for (StringRef op : llvm::split(entry.ops, ' '))
      registry().emplace(op, entry);
}

const std::map<StringRef, LoweringEntry> &allLowerings() { return registry(); }

Node::Node(const NodeDef &def, Scope &scope, Builder &b, Values inputs)
    : def(def), scope(scope), b(b), operands(std::move(inputs)), inputWasRead(operands.size()),
      attributeWasRead(def.attributes.size()) {}

int64_t Node::opset() const { return scope.frame.opsetOf(def.domain); }
Session &Node::session() const { return scope.session; }
std::string Node::path() const { return scope.frame.pathOf(def); }
const ValueInfo *Node::declarationOf(StringRef name) const {
  return scope.declarations.lookup(name);
}

bool Node::needsOutput(size_t index) const {
  return index < outputCount() && scope.isRead(def.outputs[index]);
}

Value Node::rawInput(size_t index) const {
  require(hasInput(index), "input ", index, " is missing");
  inputWasRead[index] = true;
  return operands[index];
}

Value Node::input(size_t index) const {
  Value value = rawInput(index);
  require(isTensor(value), "input ", index, " is not a tensor");
  return storedIntegers(b, value);
}

Values Node::inputs() const {
  Values values{input(0)};
  for (size_t index = 1; index < inputCount(); ++index)
    values.push_back(input(index));
  return values;
}

Value Node::scalarInput(size_t index) const { return b.reshape(input(index), {}); }

Value Node::sizesInput(size_t index) const {
  Value sizes = input(index);
  if (dtypeOf(sizes) == DType::Int64)
    for (int64_t size : lite::constantInts(sizes).value_or(Ints()))
      within32Bits(size, "input ", index);
  return b.cast(sizes, DType::Int32);
}

Tensor Node::constantInput(size_t index) const {
  return requiredConstant(input(index), text("input ", index));
}

Ints Node::intsInput(size_t index) const {
  Shape shape = shapeOf(input(index));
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

std::optional<Ints> Node::intsArgument(StringRef name, size_t index, int64_t since) const {
  if (opset() >= since)
    return hasInput(index) ? std::optional(intsInput(index)) : std::nullopt;
  return hasAttr(name) ? std::optional(intsAttr(name)) : std::nullopt;
}

void Node::ignoreInput(size_t index) const {
  if (hasInput(index))
    inputWasRead[index] = true;
}

const Attribute *Node::findAttr(StringRef name) const {
  for (auto [index, attribute] : llvm::enumerate(def.attributes)) {
    if (attribute.name == name) {
      attributeWasRead[index] = true;
      return scope.frame.resolve(attribute);
    }
  }
  return nullptr;
}

const Attribute &Node::get(StringRef name) const {
  const Attribute *attribute = findAttr(name);
  require(attribute != nullptr, "attribute ", quote(name), " is missing");
  return *attribute;
}

int64_t Node::intAttr(StringRef name, std::optional<int64_t> fallback) const {
  return within32Bits(wideIntAttr(name, fallback), "attribute ", quote(name));
}

int64_t Node::wideIntAttr(StringRef name, std::optional<int64_t> fallback) const {
  return fallback && !hasAttr(name) ? *fallback : onlyValue(get(name).ints, name, "an integer");
}

float Node::floatAttr(StringRef name, std::optional<float> fallback) const {
  return fallback && !hasAttr(name) ? *fallback : onlyValue(get(name).floats, name, "a float");
}

StringRef Node::stringAttr(StringRef name, std::optional<StringRef> fallback) const {
  return fallback && !hasAttr(name) ? *fallback : onlyValue(get(name).strings, name, "a string");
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
  require(get(name).floats.empty(), "attribute ", quote(name), " is not a list of integers");
  return Ints(ArrayRef(get(name).ints));
}

ArrayRef<float> Node::floatsAttr(StringRef name) const {
  if (!hasAttr(name))
    return {};
  require(get(name).ints.empty(), "attribute ", quote(name), " is not a list of floats");
  return get(name).floats;
}

ArrayRef<StringRef> Node::stringsAttr(StringRef name) const {
  return hasAttr(name) ? ArrayRef(get(name).strings) : ArrayRef<StringRef>();
}

Tensor Node::tensorAttr(StringRef name) const {
  const std::optional<StoredTensor> &stored = get(name).tensor;
  if (!stored)
    refuse("attribute ", quote(name), " is not a tensor");
  return session().load(*stored);
}

DType Node::typeAttr(StringRef name, std::optional<DType> fallback) const {
  return fallback && intAttr(name, 0) == 0 ? *fallback : dtypeNumbered(intAttr(name));
}

const Graph &Node::graphAttr(StringRef name) const {
  require(get(name).graph != nullptr, "attribute ", quote(name), " is not a graph");
  return *get(name).graph;
}

void Node::ignoreAttrs(ArrayRef<StringRef> names) const {
  for (StringRef name : names)
    findAttr(name);
}

void Node::refuseUnread() const {
  for (auto [attribute, wasRead] : llvm::zip_equal(def.attributes, attributeWasRead))
    if (!wasRead && !attribute.name.starts_with("_") && scope.frame.resolve(attribute))
      unsupported("attribute ", quote(attribute.name), " is not supported");
  for (size_t index = 0; index < inputCount(); ++index)
    if (hasInput(index) && !inputWasRead[index])
      unsupported("input ", index, " is not supported");
}

Values Node::lowerGraph(Builder &inner, StringRef attribute, ArrayRef<Value> arguments) const {
  const Graph &graph = graphAttr(attribute);
  if (!llvm::any_of(def.attributes,
                    [&](const Attribute &own) { return own.graph.get() == &graph; }))
    unsupported("a graph that is passed to a function is not supported");
  return lowerNested(inner, graph, arguments, Scope(scope.session, scope.frame, &scope));
}

} // namespace graphkiln::onnx
