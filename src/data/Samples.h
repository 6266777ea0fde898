#pragma once

#include "support/Tensor.h"

namespace graphkiln::data {

struct Sample {
  /// A tensor for each input, of its type and shape. A quantised input may be given in float32.
  std::vector<Tensor> inputs;
  /// The right class for each row of the first output; empty if the set has no labels.
  Ints labels;
};

/// The calls of one entry function that a data set holds, wherever they are kept.
class Samples {
public:
  virtual ~Samples() = default;

  virtual int64_t size() const = 0;
  /// Called in passes over rising indices, by one thread unless `loadsInParallel`.
  virtual Sample load(int64_t index) = 0;
  virtual bool loadsInParallel() const { return false; }
  /// Tells the user where a sample is, such as `sample 3 of 'data.npz'`.
  virtual std::string describe(int64_t index) const = 0;
};

/// One call of a model.
struct Example {
  /// A position among the module's entry functions.
  unsigned entry;
  Samples *samples;
  int64_t index;

  std::string describe() const { return samples->describe(index); }
  bool operator==(const Example &) const = default;
};

using Examples = std::vector<Example>;

} // namespace graphkiln::data
