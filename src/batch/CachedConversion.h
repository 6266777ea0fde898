#pragma once

#include "batch/Cache.h"
#include "batch/Manifest.h"

namespace graphkiln::batch {

struct TaskResult {
  llvm::json::Object report;
  bool isCacheHit = false;
};

/// Leaves the task's files as `convert` would write them, from the cache where it can. `cache` may
/// be null.
TaskResult runTask(const Task &task, const Cache *cache);

} // namespace graphkiln::batch
