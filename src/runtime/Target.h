#pragma once

#include "lite/Ops.h"
#include "lite/Versions.h"

#include <array>

namespace graphkiln::runtime {

enum class Device : uint8_t { Cpu, Gpu, Micro };

/// As the flag and the report spell them, in the enum's order.
constexpr std::array<StringRef, 3> deviceNames{"cpu", "gpu", "micro"};

/// What stands between an op and its target.
struct Obstacle {
  enum class Severity : uint8_t {
    None,
    Declined,   ///< The delegate leaves the op to the runtime's own kernels.
    Misread,    ///< The delegate takes the op, and then fails or computes something else.
    Unloadable, ///< The runtime cannot run the op.
  };
  Severity severity = Severity::None;
  std::string reason;
};

/// Where a model is to run.
struct Target {
  Device device = Device::Cpu;
  /// The oldest release that must load the file.
  std::optional<lite::Release> runtime;

  /// The worst one.
  Obstacle obstacleTo(Operation *op) const;

  /// Why the target could not run the float `op` on activations of `storage`; else empty.
  std::string whyNoIntegerKernel(Operation *op, DType storage) const;
  /// Whether `op` may read float activations and 8-bit weights that have a scale for each channel.
  bool takesHybridChannelScales(Operation *op) const;
};

} // namespace graphkiln::runtime
