#pragma once

#include "import/onnx/format/Model.h"
#include "support/ModelFiles.h"
#include "support/Tensor.h"

namespace graphkiln::onnx {

/// Decodes tensors. Raw and external data stay in their mapped files.
class TensorLoader {
public:
  TensorLoader(const Model &model, const ModelFiles &files) : model(model), files(files) {}

  Tensor load(const StoredTensor &stored);
  /// Reads no data.
  static std::pair<DType, Ints> typeAndShape(const StoredTensor &stored);

private:
  Tensor loadDense(StringRef message);
  Tensor loadSparse(StringRef message);
  Bytes externalData(const std::map<StringRef, StringRef> &entries, uint64_t expectedSize);
  Bytes rangeOfModel(StringRef range) const;

  const Model &model;
  const ModelFiles &files;
  std::map<StringRef, Bytes> externalFiles;
};

} // namespace graphkiln::onnx
