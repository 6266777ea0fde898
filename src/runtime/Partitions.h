#pragma once

// Which ops a delegate takes, and how the runtime groups them.

#include "runtime/Target.h"

namespace graphkiln::runtime {

enum class Delegate : uint8_t { Xnnpack, Gpu };

/// `xnnpack` or `gpu`.
StringRef nameOf(Delegate delegate);

/// Ops of one function that the delegate runs in one go.
struct Cluster {
  std::vector<Operation *> ops;
  int64_t multiplyAccumulates = 0;
};

struct Partitions {
  Delegate delegate = Delegate::Xnnpack;
  /// Function by function, in the order in which they run.
  std::vector<Cluster> clusters;
  /// Every other operator, in the same order, and why it runs on the runtime's own kernels.
  std::vector<std::pair<Operation *, std::string>> leftOut;
  /// Of the whole module, with each function counted once.
  int64_t multiplyAccumulates = 0;
  int64_t opCount = 0;

  /// From 0 to 1. In a module without multiply-accumulates it is the share of the operators.
  double shareOf(const Cluster &cluster) const;
};

/// What the runtime makes of `module` as it stands.
Partitions predictPartitions(ModuleOp module, Delegate delegate);

/// Orders the ops so that the runtime finds the fewest clusters.
void orderForDelegate(ModuleOp module, Delegate delegate);

/// Where ops inside and outside the delegate read one small dequantised constant, gives those
/// outside a plain copy. Neither side then waits for the other to decode it.
void copySharedConstants(ModuleOp module, const Target &target);

} // namespace graphkiln::runtime
