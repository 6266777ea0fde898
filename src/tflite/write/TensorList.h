#pragma once

#include "tflite/write/BufferPool.h"

namespace graphkiln::tflite {

/// The tensors of one subgraph. Each is written when it is first asked for.
class TensorList {
public:
  /// Sets aside the names of the function's inputs and outputs, so that no other tensor takes one.
  TensorList(FlatBufferBuilder &builder, BufferPool &buffers, FuncOp function);

  int indexOf(Value value);
  /// A tensor without data that no operator reads or writes.
  int addIntermediate(Type type);
  Offset<flatbuffers::Vector<Offset<schema::Tensor>>> finish();

private:
  struct Contents {
    uint32_t buffer = 0;
    bool isState = false;
    Offset<schema::Sparsity> sparsity;
    mlir::DenseI64ArrayAttr initialShape;
  };

  int addValue(Value value);
  int add(Type type, const std::string &name, const Contents &contents);
  int addConstant(const Tensor &tensor, StringRef stem);
  Offset<schema::Quantization> writeQuantization(Type type, StringRef name);
  Offset<schema::Quantization> writeBlocks(Type type, StringRef name);
  std::string nameFor(Value value);
  std::string uniqueName(StringRef stem);

  FlatBufferBuilder &builder;
  BufferPool &buffers;
  FuncOp function;
  std::vector<Offset<schema::Tensor>> tables;
  llvm::DenseMap<Value, int> indexByValue;
  llvm::DenseMap<std::pair<Type, uint32_t>, int> indexByConstant;
  llvm::DenseMap<Value, std::string> portNames;
  /// For each name that is taken, the last suffix that was tried after it.
  llvm::StringMap<int64_t> takenNames;
};

} // namespace graphkiln::tflite
