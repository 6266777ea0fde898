#pragma once

#include "batch/Manifest.h"
#include "driver/Trace.h"

namespace graphkiln::batch {

struct PoolOptions {
  int64_t workers = 1;
  uint64_t memoryLimit = 0;
  std::chrono::duration<double> timeLimit;
  /// Tasks that a worker takes before it is replaced.
  int64_t usesPerWorker = 1;
  /// Empty for no cache.
  std::string cacheFolder;
};

struct Outcome {
  /// Set when the task failed.
  std::optional<std::string> error;
  llvm::json::Object report;
  bool isCacheHit = false;
  double seconds = 0;
};

/// Runs every task in a worker process. A failure, a crash or a limit ends that task alone. If the
/// current job is cancelled, this throws once the workers have gone.
std::vector<Outcome> runInWorkers(ArrayRef<Task> tasks, const PoolOptions &options, Trace &trace);

} // namespace graphkiln::batch
