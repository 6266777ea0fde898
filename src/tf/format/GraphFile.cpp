#include "tf/format/GraphFile.h"

#include "support/Limits.h"
#include "tf/format/Wire.h"
#include "tf/format/graph.pb.h"

namespace graphkiln::tf {
namespace {

RawFunction readFunction(StringRef wire) {
  RawFunction function;
  llvm::DenseMap<StringRef, StringRef> returned;
  forEachField(wire, [&](int number, StringRef payload) {
    if (number == pb::FunctionDef::kNodeDefFieldNumber)
      function.nodes.add(payload);
    else if (number == pb::FunctionDef::kRetFieldNumber)
      returned[fieldOf(payload, pb::NameEntry::kKeyFieldNumber)] =
          fieldOf(payload, pb::NameEntry::kValueFieldNumber);
    else if (number == pb::FunctionDef::kControlRetFieldNumber)
      function.effects.push_back(fieldOf(payload, pb::NameEntry::kValueFieldNumber));
  });
  // The order of a map in the file is arbitrary.
  llvm::sort(function.effects);
  auto signature = parse<pb::OpDef>(fieldOf(wire, pb::FunctionDef::kSignatureFieldNumber));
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
  forEachField(wire, [&](int number, StringRef entry) {
    if (number == pb::NodeDef::kAttrFieldNumber)
      visit(fieldOf(entry, pb::AttrEntry::kKeyFieldNumber),
            fieldOf(entry, pb::AttrEntry::kValueFieldNumber));
  });
}

void NodeList::add(StringRef wire) {
  require(std::ssize(nodes) < limits::nodes, "the graph has over ", limits::nodes, " nodes");
  RawNode &node = nodes.emplace_back();
  node.wire = wire;
  forEachField(wire, [&](int number, StringRef payload) {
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
    StringRef signature = fieldOf(function, pb::FunctionDef::kSignatureFieldNumber);
    library[fieldOf(signature, pb::OpDef::kNameFieldNumber)] = function;
  };
  forEachField(content.str(), [&](int number, StringRef payload) {
    if (number == pb::GraphDef::kNodeFieldNumber)
      topLevel.add(payload);
    else if (number == pb::GraphDef::kLibraryFieldNumber)
      forEachField(payload, addFunction);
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

} // namespace graphkiln::tf
