#pragma once

// How long a file takes on LiteRT with XNNPACK.

#include "check/Runner.h"

namespace graphkiln::check {

struct TimingOptions {
  std::string library;
  unsigned threads;
  /// How long to go on repeating the call.
  Seconds duration;
  Seconds timeLimit;
};

struct Timing {
  /// Until the ops are prepared, with the packing of weights.
  double loadSeconds = 0;
  double firstCallSeconds = 0;
  /// Of the later calls, in rising order.
  std::vector<double> callSeconds;
  /// What the process grew by, at most.
  int64_t memoryBytes = 0;
  /// For one call, without what the op's subgraphs take.
  llvm::DenseMap<Operation *, double> opSeconds;
};

Timing timeOnLiteRt(const File &file, const Invocation &call, const TimingOptions &options);

/// One run of a kernel, as LiteRT's profiler saw it.
struct KernelRun {
  /// XNNPACK's name for it; empty for a built-in kernel.
  std::string name;
  /// Of an op in its subgraph, or of XNNPACK's kernel in its cluster.
  int64_t position;
  int64_t subgraph;
  double seconds;
};

/// Gives the time of each kernel to the op that it computes.
llvm::DenseMap<Operation *, double> secondsByOp(ModuleOp module, ArrayRef<KernelRun> runs);

} // namespace graphkiln::check
