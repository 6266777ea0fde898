#pragma once

// Puts ops in the forms that XNNPACK runs fastest. It comes after the quantiser, which so never
// sees these forms, and after every rewrite that would undo them.

#include "runtime/Target.h"

namespace graphkiln::runtime {

/// As `--optimize-for` spells them, in the order of `Goal`.
constexpr std::array<StringRef, 2> goalNames{"size", "speed"};
enum class Goal : uint8_t { Size, Speed };

struct TuneOptions {
  Goal goal = Goal::Size;
  /// Whether no op may move from integers to floats.
  bool integerOnly = false;
  /// Whether the source has chosen its precisions. If it computes with integers, it then stays.
  bool keepsSteps = false;
  /// For tests: each op takes the next of its forms in turn, whatever that costs.
  bool ignoresCosts = false;
};

struct Tuning {
  /// Layers and other ops that were replaced.
  int64_t replaced = 0;
  /// An estimate of what they add to the file.
  int64_t addedBytes = 0;
};

/// Does nothing for the GPU and Micro.
Tuning tuneForXnnpack(ModuleOp module, const Target &target, const TuneOptions &options);

} // namespace graphkiln::runtime
