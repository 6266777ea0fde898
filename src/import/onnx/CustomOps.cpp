#include "import/onnx/CustomOps.h"

#include "import/onnx/Session.h"
#include "import/onnx/format/ElementTypes.h"

namespace graphkiln::onnx {
namespace {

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
  return b.custom(def.op, node.customOptions(node.attributeNames()), operands, types);
}

} // namespace graphkiln::onnx
