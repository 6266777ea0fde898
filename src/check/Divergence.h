#pragma once

// Where two forms of a model part ways.

#include "data/Metrics.h"
#include "eval/Evaluator.h"

#include "llvm/ADT/MapVector.h"

namespace graphkiln::check {

/// Everything that a run computed, in order. Of a loop it holds the last step.
using Observations = llvm::MapVector<Value, Tensor>;

Observations observeRun(eval::Evaluator &evaluator, FuncOp function, ArrayRef<Tensor> inputs);

struct Divergence {
  Operation *op = nullptr;
  /// Nothing if the reference has no tensor to compare with.
  std::optional<data::Deviation> deviation;

  /// `CONV_2D 'conv1'`.
  std::string str() const;
};

/// The earliest layer that disagrees with its namesake in the reference, and after which no layer
/// agrees again on the way to `output`. Nothing if no op computes the output.
std::optional<Divergence> firstDivergence(const Observations &candidate,
                                          const Observations &reference, Value output,
                                          function_ref<bool(const data::Deviation &)> agrees);

} // namespace graphkiln::check
