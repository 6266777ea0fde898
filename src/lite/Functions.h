#pragma once

// A module holds one function for each subgraph. Public functions are its entry points, and the
// first function becomes subgraph 0.

#include "lite/Ops.h"

namespace graphkiln::lite {

/// On an entry function: its signature key. An entry function of a .tflite file may have none.
constexpr llvm::StringLiteral signatureAttr = "lite.signature";
/// On an argument or result: its key in the signature.
constexpr llvm::StringLiteral nameAttr = "lite.name";
/// On an argument or result: the tensor's name, where that is not the key.
constexpr llvm::StringLiteral tensorNameAttr = "lite.tensor_name";
/// On an argument or result: its channels come first in the source, and last here.
constexpr llvm::StringLiteral channelsLastAttr = "lite.channels_last";
/// On a function that a StableHLO op takes as its region. The kernel reads its ops and does not
/// run them, so none may be added.
constexpr llvm::StringLiteral regionAttr = "lite.region";
/// On the module: a dictionary of metadata names to their bytes, as strings.
constexpr llvm::StringLiteral metadataAttr = "lite.metadata";

OwnedModule makeModule(MLIRContext *context);

/// Appends a private function with an empty body. Its name starts with `stem` and is unique.
FuncOp addFunction(ModuleOp module, StringRef stem);
/// For a module that was parsed: keeps `addFunction` off the names that it has.
void reserveFunctionNames(ModuleOp module);
/// Appends a public function with an empty body.
FuncOp addEntryFunction(ModuleOp module, StringRef signature);
/// Adds an argument, giving its anonymous sizes symbols. `name` may be empty.
Value addInput(FuncOp function, StringRef name, const Shape &shape, Type elementType);
/// Ends the body. `names` is empty, or has a name for each result.
void setOutputs(FuncOp function, ValueRange results, ArrayRef<std::string> names = {});
/// Makes the function's type agree with its arguments and with what it returns.
void refreshFunctionType(FuncOp function);

SmallVector<FuncOp> entryFunctions(ModuleOp module);
/// Empty when the function has no signature.
StringRef signatureOf(FuncOp function);
/// The key, else the tensor's name, else `input_N` or `output_N`.
std::string inputName(FuncOp function, unsigned index);
std::string outputName(FuncOp function, unsigned index);
mlir::OperandRange outputsOf(FuncOp function);

/// The functions that an op refers to.
SmallVector<FuncOp, 2> calleesOf(Operation *op, const mlir::SymbolTable &symbols);
/// Refuses a name that is not there.
FuncOp functionNamed(StringRef name, const mlir::SymbolTable &symbols);
bool callsFunctions(Operation *op);
/// Whether the op, and whatever it calls, neither reads nor changes state.
bool isPure(Operation *op, const mlir::SymbolTable &symbols);
/// Whether the op becomes an operator in the file, rather than a tensor or nothing.
bool isOperator(Operation *op);
int64_t countOperators(ModuleOp module);

/// Erases pure ops that nothing uses, and private functions that nothing calls.
void removeDeadCode(ModuleOp module);

// Several signatures may call one entry function.
/// Every key that calls the function, `signatureOf` first. Empty if it has none.
SmallVector<StringRef, 1> signaturesOf(FuncOp function);
/// Makes a further key call a function that has one.
void addSignature(FuncOp function, StringRef key);

} // namespace graphkiln::lite
