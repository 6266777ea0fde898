#pragma once

// Finds the tensors of one graph among those of another that was made of the same source.

#include "quantize/calibration/Statistics.h"

namespace graphkiln::quantize {

/// What a tensor holds for made-up inputs: its norm, its sum, and a sum with a sign for each
/// position. Any rewrite that changes what the tensor means changes these.
using Probe = std::array<double, 3>;

struct TensorIdentity {
  /// Of the source node.
  std::string name;
  std::optional<Probe> probe;
  /// Of a saved one, over its samples.
  std::optional<double> low, high;
};

/// For each tensor of `statistics`. There is no probe where made-up inputs do not reach.
std::vector<TensorIdentity> identifyTensors(const Statistics &statistics, bool withProbes);

struct Match {
  /// Among the saved tensors.
  size_t position;
  /// Whether the elements are known to lie in the same order too.
  bool keepsOrder = false;
  /// Whether it is computed of the same tensors, with none between that has gone since.
  bool keepsOperands = false;
};

/// Leaves out each tensor that is new, or may mean something else now.
llvm::DenseMap<Value, Match> matchTensors(const Statistics &statistics,
                                          ArrayRef<TensorIdentity> own,
                                          ArrayRef<TensorIdentity> saved);

} // namespace graphkiln::quantize
