#pragma once

// A worker is this program again, started as `graphkiln worker`. It takes one request a message,
// and answers with messages of JSON: `phase` and `warning` any number of times, then
// `report` and `cache_hit`, or `error`.

#include "batch/Cache.h"
#include "batch/Manifest.h"

namespace graphkiln::batch {

/// An empty `cacheFolder` means no cache.
std::string encodeRequest(const Task &task, StringRef cacheFolder);

/// Serves requests until the channel closes or the current job is cancelled.
void serveRequests(uint64_t memoryLimit);

struct TaskResult {
  llvm::json::Object report;
  bool isCacheHit = false;
};

/// Leaves the task's files as `convert` would write them, from the cache where it can. `cache` may
/// be null.
TaskResult runTask(const Task &task, const Cache *cache);

} // namespace graphkiln::batch
