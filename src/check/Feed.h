#pragma once

#include "check/Calls.h"

namespace graphkiln::check {

/// Cuts the arrays of a call into the samples that its function takes, and joins what they give.
class Feed {
public:
  /// Refuses an array whose shape does not suit its input.
  Feed(const Call &call, std::optional<int64_t> batchSize);

  int64_t samples() const { return count; }
  /// In the types of the inputs.
  std::vector<Tensor> sample(int64_t index) const;
  /// The outputs of every sample: end to end where their first axis is the batch, else stacked.
  std::vector<Tensor> runAll(function_ref<std::vector<Tensor>(ArrayRef<Tensor>)> run) const;

private:
  struct Cut {
    int64_t count = 1;
    /// Rows of the array in a sample; 0 if the array's first axis only counts the samples.
    int64_t rows = 0;
    /// Of the whole array when there is one sample.
    Ints shape;
  };
  static std::optional<Cut> cutFor(ArrayRef<int64_t> given, const lite::Shape &declared,
                                   std::optional<int64_t> batchSize);
  Tensor join(ArrayRef<Tensor> outputs, StringRef name) const;

  const Call &call;
  std::vector<Cut> cuts;
  int64_t count = 1;
  /// Of the first input that has several samples.
  int64_t rows = 0;
};

/// `array` as a tensor of `type` stores it. Floats are quantised for a quantised type; any other
/// conversion that would change a value by more than rounding a float is refused.
Tensor storedAs(const Tensor &array, Type type);
/// The numbers that a tensor of `type` stands for.
Tensor realNumbers(const Tensor &stored, Type type);
/// The same numbers in a tensor of another type.
Tensor retyped(const Tensor &stored, Type from, Type to);

} // namespace graphkiln::check
