#pragma once

// Reading and editing graphs in the `tf` dialect. An `Operation` here is a node or a constant.

#include "import/tf/dialect/Dialect.h"

#include "mlir/IR/SymbolTable.h"

namespace graphkiln::tf {

/// TensorFlow's name for the op. Empty for a function's return.
StringRef kindOf(Operation *op);
inline bool isKind(Operation *op, ArrayRef<StringRef> kinds) {
  return op && llvm::is_contained(kinds, kindOf(op));
}
StringRef nodeName(Operation *op);
/// `node 'dense/MatMul' (MatMul)`.
std::string describe(Operation *op);

inline bool isControl(Value edge) { return isa<ControlType>(edge.getType()); }
/// These two also take a function's return.
mlir::OperandRange dataInputs(Operation *op);
mlir::OperandRange controlInputs(Operation *op);
inline mlir::ResultRange dataOutputs(Operation *op) { return op->getResults().drop_back(); }
inline Value controlOutput(Operation *op) { return op->getResults().back(); }
/// Refuses a node with too few inputs.
Value dataInput(Operation *op, size_t index);
void addControlInputs(Operation *op, ValueRange controls);
inline Operation *returnOf(FuncOp function) { return &function.front().back(); }
/// What a chain of Identity nodes passes on.
Value skipIdentities(Value edge);

/// Null if the node has no such attribute, or one of another kind.
template <typename Attr = mlir::Attribute> Attr settingOf(Operation *op, StringRef name) {
  auto node = dyn_cast<NodeOp>(op);
  return node ? llvm::dyn_cast_or_null<Attr>(node.getSettings().get(name)) : Attr();
}
StringRef stringSetting(Operation *op, StringRef name);
void changeSetting(NodeOp node, StringRef name, mlir::Attribute value);

NodeOp makeNode(mlir::OpBuilder &builder, Location name, StringRef kind, ValueRange inputs,
                size_t outputCount, ArrayRef<mlir::NamedAttribute> settings = {});
ConstOp makeConstant(mlir::OpBuilder &builder, Location name, Tensor value, DataType type,
                     ValueRange controls = {});
/// `replacement` has at least as many outputs as are read.
void replaceNode(Operation *op, Operation *replacement);
/// A private function with an empty body. Its name starts with `stem` and is unique.
FuncOp makeFunction(mlir::SymbolTable &symbols, StringRef stem);
/// Replaces the control edges that a function returns.
void setEffects(FuncOp function, ValueRange controls);

inline bool isCall(Operation *op) {
  return isKind(op, {"PartitionedCall", "StatefulPartitionedCall", "BatchFunction"});
}
inline bool isWhile(Operation *op) { return isKind(op, {"While", "StatelessWhile"}); }
inline bool isBranch(Operation *op) {
  return isKind(op, {"If", "StatelessIf", "Case", "StatelessCase"});
}
inline bool isSwitch(Operation *op) { return isKind(op, {"Switch", "RefSwitch", "_SwitchN"}); }
inline bool isMerge(Operation *op) { return isKind(op, {"Merge", "RefMerge"}); }
/// Whether the body of a loop returns an argument as it came.
bool isLoopInvariant(FuncOp body, size_t position);
/// Every function that the node's attributes name.
SmallVector<FuncOp, 2> functionsOf(Operation *op, const mlir::SymbolTable &symbols);
/// Refuses a node whose attribute `name` is not a function.
FuncOp functionOf(Operation *op, StringRef name, const mlir::SymbolTable &symbols);
/// Null if the module has none.
FuncOp initializerOf(ModuleOp module);
/// The entry functions and the initialiser.
SmallVector<FuncOp> rootFunctions(ModuleOp module);
/// Every function, after those that its nodes name.
std::vector<FuncOp> calleesFirst(ModuleOp module);

/// A variable of TensorFlow 1, which any op may read as if it were a tensor.
inline bool isRefVariable(Operation *op) { return isKind(op, {"VariableV2", "Variable"}); }
inline bool isVariable(Operation *op) { return isRefVariable(op) || isKind(op, {"VarHandleOp"}); }
bool isTable(Operation *op);
/// Whether an op of this kind changes the reference variable that is its first input.
bool writesThroughRef(StringRef kind);
/// Equal for the nodes that stand for one variable or table.
std::string resourceName(Operation *op);

void sortInputsFirst(FuncOp function);

} // namespace graphkiln::tf
