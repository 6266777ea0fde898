#pragma once

#include "tflite/read/ModelFile.h"

namespace graphkiln::tflite {

DType storageOf(const schema::Tensor &tensor);
/// The `shape` field, in which a dynamic size has some value to start with.
Ints initialShapeOf(const schema::Tensor &tensor);
/// What the file claims. In one that does not mark ranks, a shape without sizes is a scalar's.
lite::Shape declaredShapeOf(const ModelFile &file, const schema::Tensor &tensor);

/// Reads types and constants for all subgraphs of a file.
class TensorReader {
public:
  TensorReader(ModelFile &file, ModuleOp module) : file(file), module(module) {}

  Type elementType(const schema::Subgraph &subgraph, const schema::Tensor &tensor) {
    return elementType(subgraph, tensor, storageOf(tensor));
  }
  /// With the tensor's scales over another storage type.
  Type elementType(const schema::Subgraph &subgraph, const schema::Tensor &tensor, DType storage);
  /// The op for a tensor that no operator writes: a constant, or state.
  Value makeSource(mlir::OpBuilder &builder, const schema::Subgraph &subgraph,
                   const schema::Tensor &tensor);
  bool hasData(const schema::Tensor &tensor) const;

private:
  Tensor valueOf(const schema::Tensor &tensor);
  Type blockwiseType(const schema::Subgraph &subgraph, const schema::Tensor &tensor, DType storage);
  void noteBlockScaleType(DType type);

  ModelFile &file;
  ModuleOp module;
  /// Subgraphs share buffers, and unpacking one takes memory.
  std::map<std::tuple<uint32_t, DType, Ints>, Tensor> values;
  std::optional<DType> blockScaleType;
};

} // namespace graphkiln::tflite
