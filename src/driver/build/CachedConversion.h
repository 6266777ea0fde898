#pragma once

#include "driver/build/Cache.h"
#include "driver/build/Manifest.h"

namespace graphkiln::build {

struct TaskResult {
  llvm::json::Object report;
  bool isCacheHit = false;
};

/// Leaves the task's files as `convert` would write them, from the cache where it can. `cache` may
/// be null.
TaskResult runTask(const Task &task, const Cache *cache);

} // namespace graphkiln::build
