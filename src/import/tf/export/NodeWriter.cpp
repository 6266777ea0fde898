#include "import/tf/export/NodeWriter.h"

#include "import/tf/format/TensorProto.h"
#include "import/tf/format/graph.pb.h"
#include "support/Protobuf.h"

namespace graphkiln::tf {
namespace {

std::string validNodeName(StringRef wanted) {
  std::string name = wanted.str();
  for (char &letter : name)
    if (!llvm::isAlnum(letter) && !StringRef("_./->").contains(letter))
      letter = '_';
  return name.empty() || !(llvm::isAlnum(name[0]) || name[0] == '.') ? "node" + name : name;
}

void appendAttr(std::string &node, StringRef name, StringRef value) {
  std::string entry;
  appendField(entry, pb::AttrEntry::kKeyFieldNumber, name);
  appendField(entry, pb::AttrEntry::kValueFieldNumber, value);
  appendField(node, pb::NodeDef::kAttrFieldNumber, entry);
}

void appendAttrs(std::string &wire, Operation *op) {
  if (auto node = dyn_cast<NodeOp>(op)) {
    for (mlir::NamedAttribute setting : node.getSettings())
      appendAttr(wire, setting.getName(), encodeAttribute(setting.getValue()));
    return;
  }
  auto constant = cast<ConstOp>(op);
  std::string value;
  appendField(value, pb::AttrValue::kTensorFieldNumber,
              encodeTensor(constant.getValue(), constant.getDtypeAttr().getValue()));
  appendAttr(wire, "dtype", encodeAttribute(constant.getDtypeAttr()));
  appendAttr(wire, "value", value);
}

bool closesLoop(Operation *op) { return kindOf(op).ends_with("NextIteration"); }

} // namespace

void appendField(std::string &wire, int number, StringRef payload) {
  appendFieldHeader(wire, number, payload.size());
  wire += payload;
}

std::string NodeWriter::claimName(StringRef wanted) {
  std::string stem = validNodeName(wanted);
  std::string name = stem;
  while (!taken.insert(name).second)
    name = text(stem, '_', ++suffixes[stem]);
  return name;
}

void NodeWriter::nameNode(Operation *op) {
  if (!nodeNames.contains(op))
    nodeNames[op] = claimName(nodeName(op));
}

void NodeWriter::nameNodes(FuncOp function) {
  // A suffix must not take the name of a later node.
  for (Operation &op : function.front().without_terminator())
    if (!taken.contains(nodeName(&op)))
      nameNode(&op);
  for (Operation &op : function.front().without_terminator()) {
    nameNode(&op);
    if (closesLoop(&op))
      backEdges[{op.getBlock(), op.getAttr(backEdgeAttr)}] = &op;
  }
}

std::string NodeWriter::inputFor(Value edge) const {
  auto output = dyn_cast<mlir::OpResult>(edge);
  if (!output)
    return argumentNames.at(edge);
  StringRef node = nameOf(output.getOwner());
  unsigned index = output.getResultNumber();
  if (isControl(edge))
    return text('^', node);
  if (scope == Scope::Graph)
    return index == 0 ? node.str() : text(node, ':', index);
  // Constants, calls and whatever freezing made all call their results `output`.
  auto ports = output.getOwner()->getAttrOfType<mlir::ArrayAttr>(portsAttr);
  return ports ? text(node, ':', cast<mlir::StringAttr>(ports[index]).getValue())
               : text(node, ":output:", index);
}

std::string NodeWriter::serialize(Operation *op) const {
  std::string wire;
  appendField(wire, pb::NodeDef::kNameFieldNumber, nameOf(op));
  appendField(wire, pb::NodeDef::kOpFieldNumber, kindOf(op));
  auto addInput = [&](StringRef input) {
    appendField(wire, pb::NodeDef::kInputFieldNumber, input);
  };
  for (Value edge : dataInputs(op))
    addInput(inputFor(edge));
  if (Operation *next = backEdges.lookup({op->getBlock(), op->getAttr(backEdgeAttr)});
      next && !closesLoop(op))
    addInput(scope == Scope::Graph ? nameOf(next).str() : text(nameOf(next), ":output:0"));
  for (Value edge : llvm::SetVector<Value>(llvm::from_range, controlInputs(op)))
    addInput(inputFor(edge));
  appendAttrs(wire, op);
  return wire;
}

} // namespace graphkiln::tf
