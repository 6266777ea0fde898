#include "lite/OpInfo.h"

#include "lite/Ops.h"
#include "lite/Values.h"

#include <limits>

namespace graphkiln::lite {
namespace {

bool lists(StringRef types, Type elementType) {
  std::string name = text(isQuantized(elementType) ? "q" : "", dtypeOf(elementType));
  return llvm::is_contained(llvm::split(types, ' '), name);
}

} // namespace

bool OpInfo::takes(Type elementType) const { return types == "any" || lists(types, elementType); }

bool OpInfo::takesLater(Type elementType) const { return lists(laterTypes, elementType); }

bool OpInfo::mayLack(unsigned operand) const {
  return llvm::is_contained(optionalOperands, operand);
}

const OpInfo *infoOf(mlir::OperationName name) {
  auto *dialect = llvm::dyn_cast_if_present<LiteDialect>(name.getDialect());
  return dialect ? dialect->infoByType.lookup(name.getTypeID()) : nullptr;
}

const OpInfo *infoOf(Operation *op) { return infoOf(op->getName()); }

ArrayRef<const OpInfo *> allBuiltins(MLIRContext *context) {
  return context->getLoadedDialect<LiteDialect>()->builtins;
}

std::string displayName(Operation *op) {
  if (const OpInfo *info = infoOf(op))
    return info->builtinName.str();
  if (auto custom = dyn_cast<CustomOp>(op))
    return custom.getCode().str();
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    return opaque.getBuiltinName().str();
  if (isa<CompositeOp>(op))
    return "STABLEHLO_COMPOSITE";
  return op->getName().getStringRef().str();
}

mlir::Attribute scalarOptionAttr(MLIRContext *context, const OptionInfo &option, double value) {
  mlir::Builder builder(context);
  if (option.kind == OptionKind::Bool)
    return builder.getBoolAttr(value != 0);
  if (option.kind == OptionKind::Float)
    return builder.getF32FloatAttr(static_cast<float>(value));
  double limit = option.kind == OptionKind::Byte ? 127 : std::numeric_limits<int32_t>::max();
  require(value >= -limit - 1 && value <= limit, option.name, " cannot be ", value);
  auto number = static_cast<int64_t>(value);
  require(option.enumNames.empty() ||
              (number >= 0 && std::cmp_less_equal(number, option.enumNames.count(' '))),
          option.name, " cannot be ", value);
  return builder.getI64IntegerAttr(number);
}

mlir::Attribute defaultOptionAttr(MLIRContext *context, const OptionInfo &option) {
  switch (option.kind) {
  case OptionKind::Ints: return mlir::DenseI64ArrayAttr::get(context, {});
  case OptionKind::Floats: return mlir::DenseF32ArrayAttr::get(context, {});
  case OptionKind::String: return mlir::StringAttr::get(context);
  case OptionKind::Subgraph: return nullptr;
  default: return scalarOptionAttr(context, option, option.defaultValue);
  }
}

Activation activationOf(Operation *op) {
  auto attr = op->getAttrOfType<mlir::IntegerAttr>("activation");
  return attr ? static_cast<Activation>(attr.getInt()) : Activation::None;
}

} // namespace graphkiln::lite
