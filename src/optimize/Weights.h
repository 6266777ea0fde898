#pragma once

// Arithmetic on the filters of convolutions and dense layers.

#include "optimize/Match.h"

namespace graphkiln::optimizer {

/// A float convolution or dense layer. Its channels are the last axis of input and result.
struct WeightedOp {
  static constexpr unsigned filterIndex = 1;

  Operation *op;
  unsigned inputIndex;
  unsigned biasIndex;
  /// The axis of the filter along which the result's channels lie, and their number.
  int64_t channelAxis;
  int64_t channels;

  Value input() const { return op->getOperand(inputIndex); }
  Value filter() const { return op->getOperand(filterIndex); }
  /// Null when it is left out.
  Value bias() const;
  /// Zeros when the bias is left out, and nothing when it is no plain constant.
  std::optional<std::vector<double>> biasValues() const;
  /// The same op on other operands. A null `bias` leaves it out.
  Value rebuild(Builder &b, Value input, Value filter, Value bias, Activation activation) const;
};

/// `op` may be null.
std::optional<WeightedOp> matchWeighted(Operation *op);

/// Weights that are computed but not yet part of the graph.
struct NewWeights {
  Tensor tensor;
  /// Null for floats.
  Type quantizedType;

  Value build(Builder &b) const;
};

/// `weights` times one factor, or one for each position along `axis`. Symmetric int8 weights stay
/// so, with other scales. Nothing for other encodings, or if a product is not finite.
std::optional<NewWeights> scaleWeights(Value weights, int64_t axis, ArrayRef<double> factors);

/// For each position along the first axis of `filter`, the sum of its elements times `values`,
/// which repeat along the last axis.
std::vector<double> weightedSums(const Tensor &filter, ArrayRef<double> values);

/// A float32 vector, unless an element does not fit.
std::optional<Tensor> finiteVector(ArrayRef<double> values);

} // namespace graphkiln::optimizer
