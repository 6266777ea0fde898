#include "import/onnx/CustomOps.h"

#include "import/onnx/Session.h"
#include "import/onnx/format/ElementTypes.h"

#include <flatbuffers/flexbuffers.h>

namespace graphkiln::onnx {
namespace {

void addOption(flexbuffers::Builder &buffer, const Attribute &attribute) {
  if (attribute.tensor || attribute.graph ||
      (!attribute.isList &&
       attribute.ints.size() + attribute.floats.size() + attribute.strings.size() != 1))
    unsupported("attribute ", quote(attribute.name), " cannot be an option of a custom op");
  size_t start = attribute.isList ? buffer.StartVector() : 0;
  for (int64_t number : attribute.ints)
    buffer.Int(number);
  for (float number : attribute.floats)
    buffer.Float(number);
  for (StringRef string : attribute.strings)
    buffer.String(string.str());
  if (attribute.isList)
    buffer.EndVector(start, /*typed=*/false, /*fixed=*/false);
}

std::string optionsOf(const NodeDef &def, const Node &node) {
  std::map<std::string, const Attribute *> byName;
  for (const Attribute &attribute : def.attributes)
    if (const Attribute *given = node.findAttr(attribute.name))
      byName.emplace(attribute.name, given);
  flexbuffers::Builder buffer;
  size_t start = buffer.StartMap();
  for (const auto &[name, attribute] : byName) {
    require(name.find('\0') == std::string::npos, "attribute ", quote(name), " has a null byte");
    buffer.Key(name);
    addOption(buffer, *attribute);
  }
  buffer.EndMap(start);
  buffer.Finish();
  return {buffer.GetBuffer().begin(), buffer.GetBuffer().end()};
}

Type declaredResultType(const Node &node, Builder &b, StringRef name) {
  const ValueInfo *info = node.declarationOf(name);
  if (!info || info->elementType == 0)
    unsupported("the model does not declare the type of ", quote(name));
  // Declared sizes may be stale, once flags have changed the inputs'.
  Shape shape = info->shape ? Shape::anonymous(std::ssize(*info->shape)) : Shape::unranked();
  if (info->shape && node.session().options.inputs.empty())
    shape = Shape::of(
        llvm::map_to_vector(*info->shape, [](const DeclaredDim &dim) { return dim.size; }));
  return lite::tensorType(shape, b.type(computeType(dtypeNumbered(info->elementType))));
}

} // namespace

Values passThrough(const NodeDef &def, const Node &node, Builder &b) {
  Values operands;
  for (size_t index = 0; index < node.inputCount(); ++index)
    operands.push_back(node.optionalInput(index));
  SmallVector<Type> types;
  if (!Builder::knowsCustomOp(def.op))
    for (StringRef name : def.outputs)
      types.push_back(declaredResultType(node, b, name));
  return b.custom(def.op, optionsOf(def, node), operands, types);
}

} // namespace graphkiln::onnx
