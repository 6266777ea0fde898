#include "import/onnx/Lowering.h"

#include "import/onnx/Scope.h"
#include "import/onnx/Sequence.h"
#include "import/onnx/format/ElementTypes.h"

namespace graphkiln::onnx {

Node::Node(const NodeDef &def, Scope &scope, Builder &b, Values inputs)
    : def(def), scope(scope), b(b), operands(std::move(inputs)), inputWasRead(operands.size()) {}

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

std::optional<Ints> Node::intsArgument(StringRef name, size_t index, int64_t since) const {
  if (opset() >= since)
    return hasInput(index) ? std::optional(intsInput(index)) : std::nullopt;
  return hasAttr(name) ? std::optional(intsAttr(name)) : std::nullopt;
}

void Node::ignoreInput(size_t index) const {
  if (hasInput(index))
    inputWasRead[index] = true;
}

const Attribute *Node::lookUp(StringRef name) const {
  auto found = std::ranges::find(def.attributes, name, &Attribute::name);
  return found == def.attributes.end() ? nullptr : scope.frame.resolve(*found);
}

SmallVector<StringRef> Node::attributeNames() const {
  return llvm::map_to_vector(def.attributes, [](const Attribute &own) { return own.name; });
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

void Node::refuseUnread() const {
  refuseUnreadAttrs(attributeNames());
  for (size_t index = 0; index < inputCount(); ++index)
    if (hasInput(index) && !inputWasRead[index])
      unsupported("input ", index, " is not supported");
}

Values Node::lowerAs(StringRef op, Values inputs) const {
  Node other(def, scope, b, std::move(inputs));
  Values results = Lowerings::find(op)->lower(other, b);
  other.refuseUnread();
  ignoreAttrs(attributeNames());
  return results;
}

Values Node::lowerGraph(Builder &inner, StringRef attribute, ArrayRef<Value> arguments) const {
  const Graph &graph = graphAttr(attribute);
  if (!llvm::any_of(def.attributes,
                    [&](const Attribute &own) { return own.graph.get() == &graph; }))
    unsupported("a graph that is passed to a function is not supported");
  return lowerNested(inner, graph, arguments, Scope(scope.session, scope.frame, &scope));
}

} // namespace graphkiln::onnx
