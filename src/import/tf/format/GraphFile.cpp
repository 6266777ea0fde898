#include "import/tf/format/GraphFile.h"

#include "import/tf/format/Messages.h"
#include "import/tf/format/graph.pb.h"
#include "support/Limits.h"

namespace graphkiln::tf {
namespace {

RawFunction readFunction(StringRef wire) {
  RawFunction function;
  llvm::DenseMap<StringRef, StringRef> returned;
  forEachBytesField(wire, [&](int number, StringRef payload) {
    if (number == pb::FunctionDef::kNodeDefFieldNumber)
      function.nodes.add(payload);
    else if (number == pb::FunctionDef::kRetFieldNumber)
      returned[bytesField(payload, pb::NameEntry::kKeyFieldNumber)] =
          bytesField(payload, pb::NameEntry::kValueFieldNumber);
    else if (number == pb::FunctionDef::kControlRetFieldNumber)
      function.effects.push_back(bytesField(payload, pb::NameEntry::kValueFieldNumber));
    else if (number == pb::FunctionDef::kAttrFieldNumber &&
             bytesField(payload, pb::AttrEntry::kKeyFieldNumber) == "_implements")
      function.implements = bytesField(payload, pb::AttrEntry::kValueFieldNumber);
  });
  // The order of a map in the file is arbitrary.
  llvm::sort(function.effects);
  auto signature = parse<pb::OpDef>(bytesField(wire, pb::FunctionDef::kSignatureFieldNumber));
  for (const pb::OpDef::ArgDef &argument : signature.input_arg())
    function.arguments.push_back({argument.name(), dataTypeNumbered(argument.type())});
  for (const pb::OpDef::ArgDef &result : signature.output_arg()) {
    require(returned.contains(result.name()), "function ", quote(signature.name()),
            " does not return its result ", quote(result.name()));
    function.results.push_back({result.name(), dataTypeNumbered(result.type())});
    function.returned.push_back(returned[result.name()]);
  }
  return function;
}

} // namespace

void RawNode::forEachAttr(function_ref<void(StringRef, StringRef)> visit) const {
  forEachBytesField(wire, [&](int number, StringRef entry) {
    if (number == pb::NodeDef::kAttrFieldNumber)
      visit(bytesField(entry, pb::AttrEntry::kKeyFieldNumber),
            bytesField(entry, pb::AttrEntry::kValueFieldNumber));
  });
}

void NodeList::add(StringRef wire) {
  require(std::ssize(nodes) < limits::nodes, "the graph has over ", limits::nodes, " nodes");
  RawNode &node = nodes.emplace_back();
  node.wire = wire;
  forEachBytesField(wire, [&](int number, StringRef payload) {
    if (number == pb::NodeDef::kNameFieldNumber)
      node.name = payload;
    else if (number == pb::NodeDef::kOpFieldNumber)
      node.op = payload;
    else if (number == pb::NodeDef::kInputFieldNumber)
      node.inputs.push_back(payload);
  });
  require(!node.name.empty() && !node.op.empty(), "a node has no name or no op");
  if (!indices.try_emplace(node.name, nodes.size() - 1).second)
    refuse("two nodes are named ", quote(node.name));
}

std::optional<size_t> NodeList::indexOf(StringRef name) const {
  auto found = indices.find(name);
  return found == indices.end() ? std::nullopt : std::optional(found->second);
}

TensorName::TensorName(StringRef spelling) {
  isControl = spelling.consume_front("^");
  auto [head, last] = spelling.rsplit(':');
  if (last.getAsInteger(10, index))
    head = spelling;
  std::tie(node, port) = head.split(':');
}

GraphFile::GraphFile(Bytes bytes) : content(std::move(bytes)) {
  auto addFunction = [&](int number, StringRef function) {
    if (number != pb::FunctionDefLibrary::kFunctionFieldNumber)
      return;
    StringRef signature = bytesField(function, pb::FunctionDef::kSignatureFieldNumber);
    library[bytesField(signature, pb::OpDef::kNameFieldNumber)] = function;
  };
  forEachBytesField(content.str(), [&](int number, StringRef payload) {
    if (number == pb::GraphDef::kNodeFieldNumber)
      topLevel.add(payload);
    else if (number == pb::GraphDef::kLibraryFieldNumber)
      forEachBytesField(payload, addFunction);
    else if (number == pb::GraphDef::kVersionsFieldNumber)
      producerVersion = parse<pb::VersionDef>(payload).producer();
  });
}

const RawFunction &GraphFile::function(StringRef name) {
  auto found = readFunctions.find(name);
  if (found != readFunctions.end())
    return found->second;
  require(hasFunction(name), "the graph calls the function ", quote(name), ", which it lacks");
  return readFunctions[name.str()] = readFunction(library[name]);
}

int64_t GraphFile::inlinedSizeOf(StringRef name) {
  return inlinedSizes.of(name, [&](StringRef caller, function_ref<void(StringRef)> callee) {
    ArrayRef<RawNode> nodes =
        hasFunction(caller) ? function(caller).nodes.all() : ArrayRef<RawNode>();
    auto visitNamed = [&](StringRef message, int wanted) {
      forEachBytesField(message, [&](int number, StringRef named) {
        if (number == wanted)
          callee(bytesField(named, pb::NameAttrList::kNameFieldNumber));
      });
    };
    for (const RawNode &node : nodes) {
      callee(node.op);
      node.forEachAttr([&](StringRef, StringRef value) {
        visitNamed(value, pb::AttrValue::kFuncFieldNumber);
        visitNamed(bytesField(value, pb::AttrValue::kListFieldNumber),
                   pb::AttrValue::ListValue::kFuncFieldNumber);
      });
    }
    return std::ssize(nodes);
  });
}

} // namespace graphkiln::tf
