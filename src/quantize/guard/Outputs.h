#pragma once

// What an output is to its user, and so how it is compared.

#include "lite/Ops.h"
#include "quantize/guard/Noise.h"

namespace graphkiln::quantize {

/// Where two meet in one op, the later one counts.
enum class Meaning : uint8_t {
  Amounts,
  Rounded, ///< Amounts made whole. Choices if they have few values.
  Count,   ///< How many were picked.
  Choices, ///< Each element is right or wrong, as a class is.
  Ranking, ///< Indices along the last axis, the best first.
  Picks,   ///< A list of rows, such as boxes, the best first.
};

struct OutputKind {
  Meaning meaning = Meaning::Amounts;
  /// The input that it hands on with some entries added, as a cache of keys or values does.
  std::optional<unsigned> cacheOf;
  /// Its last ops can give some channels another unit than the rest.
  bool mayMixUnits = false;
  bool isJoined = false;
};

SmallVector<OutputKind> kindsOfOutputs(FuncOp function);

/// Whether `Rounded` values such as these are amounts, as pixels are.
bool areManySteps(ArrayRef<Tensor> seen);

/// Adds one sample of an output that holds no amounts.
void addChoices(Noise &noise, Meaning meaning, const Tensor &expected, const Tensor &actual);

/// The channels of an output in groups of like size, such as boxes and scores, the largest first.
class Parts {
public:
  /// One part.
  Parts() = default;
  /// From some values that the float model gave.
  Parts(const OutputKind &kind, ArrayRef<Tensor> seen);

  size_t size() const { return count; }
  /// Such as `4..83 of axis 1`.
  std::string describe(size_t part) const;
  /// Calls `body` for each run of elements of a float32 tensor that lie in one part.
  void forEachRun(const Tensor &tensor,
                  function_ref<void(size_t part, int64_t begin, int64_t end)> body) const;

private:
  size_t count = 1;
  int64_t axis = 0;
  std::vector<uint8_t> partOfChannel;
};

} // namespace graphkiln::quantize
