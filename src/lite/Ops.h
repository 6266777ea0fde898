#pragma once

#include "lite/OpInfo.h"
#include "support/Tensor.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace graphkiln {
using llvm::cast;
using llvm::dyn_cast;
using llvm::isa;
using mlir::Location;
using mlir::LogicalResult;
using mlir::MLIRContext;
using mlir::ModuleOp;
using mlir::Operation;
using mlir::Type;
using mlir::Value;
using mlir::ValueRange;
using mlir::func::FuncOp;
using Values = SmallVector<Value, 4>;
using OwnedModule = mlir::OwningOpRef<ModuleOp>;
} // namespace graphkiln

namespace graphkiln::lite {

/// A context with the dialects that `lite` needs, which starts no threads.
std::unique_ptr<MLIRContext> makeContext();

/// The text form of a tensor property: a `dense<...>` attribute.
mlir::Attribute tensorToAttribute(MLIRContext *context, const Tensor &tensor);
LogicalResult tensorFromAttribute(Tensor &tensor, mlir::Attribute attribute,
                                  function_ref<mlir::InFlightDiagnostic()> emitError);

/// `%y = lite.add(%a, %b) [activation = relu] {other attributes} : (types) -> type`
mlir::ParseResult parseBuiltin(mlir::OpAsmParser &parser, mlir::OperationState &state);
void printBuiltin(mlir::OpAsmPrinter &printer, Operation *op);

} // namespace graphkiln::lite

#include "lite/Dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "lite/Types.h.inc"
#define GET_ATTRDEF_CLASSES
#include "lite/Attrs.h.inc"

#define GET_OP_CLASSES
#include "lite/Storage.h.inc"
#define GET_OP_CLASSES
#include "lite/Elementwise.h.inc"
#define GET_OP_CLASSES
#include "lite/Network.h.inc"
#define GET_OP_CLASSES
#include "lite/Movement.h.inc"
#define GET_OP_CLASSES
#include "lite/Indexing.h.inc"
#define GET_OP_CLASSES
#include "lite/Reduction.h.inc"
#define GET_OP_CLASSES
#include "lite/Recurrent.h.inc"
#define GET_OP_CLASSES
#include "lite/Control.h.inc"
