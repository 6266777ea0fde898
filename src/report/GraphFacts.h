#pragma once

#include "report/Describe.h"

#include "llvm/ADT/MapVector.h"

namespace graphkiln {

/// The tensors and operators of a module, numbered in the order of the file.
class GraphFacts {
public:
  explicit GraphFacts(ModuleOp module);

  struct Layer {
    Operation *op;
    /// Of the constants that it is the first to read, also through a DEQUANTIZE or DENSIFY.
    int64_t constantBytes = 0;
    int64_t multiplyAccumulates = 0;
  };

  ArrayRef<Layer> layers() const { return layerList; }
  size_t layerNumber(Operation *op) const { return layerNumbers.at(op); }
  size_t tensorNumber(Value value) const { return tensorNumbers.find(value)->second; }
  int64_t constantBytes() const;
  int64_t multiplyAccumulates() const;

  /// Adds `subgraphs`, `tensors`, `layers`, `constant_bytes` and `multiply_accumulates`.
  /// Each entry of the first three goes through `amend`, with its list's key and its number.
  using Amendment = function_ref<void(StringRef list, size_t number, llvm::json::Object &entry)>;
  void describeIn(llvm::json::Object &report, Amendment amend = {}) const;

private:
  llvm::json::Array numbersOf(ValueRange values) const;
  llvm::json::Object describeLayer(const Layer &layer) const;

  ModuleOp module;
  mlir::SymbolTable symbols;
  std::vector<Layer> layerList;
  llvm::DenseMap<Operation *, size_t> layerNumbers;
  llvm::DenseMap<Operation *, size_t> subgraphNumbers;
  llvm::MapVector<Value, size_t> tensorNumbers;
};

} // namespace graphkiln
