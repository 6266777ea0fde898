#pragma once

#include "decompose/Float64.h"
#include "import/Float16Weights.h"
#include "import/Ledger.h"
#include "import/SourceOptions.h"
#include "import/onnx/BranchGuesses.h"
#include "import/onnx/format/TensorLoader.h"

namespace graphkiln::onnx {

/// What all the graphs of a model share during one attempt to lower it.
struct Session : importer::Ledger {
  Session(const Model &model, const ModelFiles &files, const SourceOptions &options,
          BranchGuesses &guesses)
      : model(model), options(options), guesses(guesses), tensors(model, files) {}

  /// Every float becomes float32.
  Tensor load(const StoredTensor &stored);

  const Model &model;
  const SourceOptions &options;
  BranchGuesses &guesses;
  TensorLoader tensors;
  Float64Values float64;
  /// Whether a float32 that is no constant may stand for a float64.
  bool computesFloat64 = false;
  /// Whether the source rounds the inputs of its layers to 8 bits as it runs.
  bool hasDynamicRanges = model.hasDynamicRanges;
  /// For the scores of a classifier: the class of each column.
  llvm::DenseMap<Value, Tensor> classes;
};

using importer::restoreFloat16Weights;

} // namespace graphkiln::onnx
