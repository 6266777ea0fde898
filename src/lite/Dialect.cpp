#include "lite/Ops.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/IR/DialectImplementation.h"

#include "lite/Dialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "lite/Types.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "lite/Attrs.cpp.inc"

namespace graphkiln::lite {

void LiteDialect::initialize() {
  addTypes<StringType, ResourceType, VariantType>();
  addAttributes<DimsAttr>();
  addStorageOps();
  addElementwiseOps();
  addNetworkOps();
  addMovementOps();
  addIndexingOps();
  addReductionOps();
  addRecurrentOps();
  addControlOps();
  llvm::sort(builtins, [](const OpInfo *a, const OpInfo *b) { return a->opcode < b->opcode; });
}

std::unique_ptr<MLIRContext> makeContext() {
  auto context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
  context->loadDialect<LiteDialect>();
  return context;
}

} // namespace graphkiln::lite
