#pragma once

#include "support/Text.h"

#include <map>
#include <optional>
#include <vector>

namespace graphkiln {

constexpr int64_t longestContext = 1 << 20;

struct InputTensor {
  std::string name;
  /// -1 stays dynamic. Without a shape, the model's own holds.
  std::optional<Ints> shape;
};

/// Which part of a source model to take, and how to lower it.
struct SourceOptions {
  std::vector<std::string> signatures;
  std::optional<std::vector<std::string>> tags;
  std::vector<InputTensor> inputs;
  std::vector<std::string> outputs;
  /// Sizes for named dimensions.
  std::map<std::string, int64_t> dims;
  /// Of a language model: the positions in a cache, and the tokens of each prefill signature.
  std::optional<int64_t> context;
  Ints prefills;
  /// Shared libraries that define custom ops.
  std::vector<std::string> plugins;
  bool channelsLast = false;
  /// Tensor names and the default signatures are those that TensorFlow's converter would give.
  bool tfInterface = false;
  bool unroll = false;
  bool allowCustomOps = false;
  bool allowFlex = false;
  /// Micro has a kernel for `TFLite_Detection_PostProcess`, and none for the ops that replace it.
  bool keepsDetectionOp = false;
};

} // namespace graphkiln
