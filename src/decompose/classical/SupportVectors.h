#pragma once

// Support vector machines, as libsvm computes them. Samples are float32 [rows, features].

#include "builder/Builder.h"

namespace graphkiln::classical {

struct SvmKernel {
  enum Kind : uint8_t { Linear, Polynomial, Radial, Sigmoid };
  Kind kind = Linear;
  float gamma = 0, offset = 0, degree = 0;
};

/// Applies `linear`, a linear map of the last axis, to the kernel's values [rows, vectors].
Value mapKernelValues(Builder &b, Value x, const Tensor &vectors, const SvmKernel &kernel,
                      function_ref<Value(Value)> linear);

// Pairs of classes are in the order (0, 1), (0, 2), ... (1, 2), ...

/// [rows, vectors]  ->  [rows, pairs]. The vectors are sorted by class, with `counts` of each, and
/// `coefficients` is [classes - 1, vectors].
Value pairwiseSums(Builder &b, Value values, const Tensor &coefficients, ArrayRef<int64_t> counts);
/// [rows, pairs]  ->  [rows, classes]. A positive score is a vote for the first of a pair.
Value pairwiseVotes(Builder &b, Value scores, int64_t classes);
/// From the chance that the first of each pair wins, that of each class (Wu, Lin and Weng's second
/// method).
Value coupleProbabilities(Builder &b, Value chances, int64_t classes);

} // namespace graphkiln::classical
