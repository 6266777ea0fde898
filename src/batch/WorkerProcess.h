#pragma once

#include "support/Text.h"

#include <chrono>
#include <optional>
#include <sys/types.h>

namespace graphkiln::batch {

/// A worker, seen from the build: a child in a process group of its own.
class WorkerProcess {
public:
  explicit WorkerProcess(uint64_t memoryLimit);
  WorkerProcess(const WorkerProcess &) = delete;
  WorkerProcess &operator=(const WorkerProcess &) = delete;
  ~WorkerProcess();

  pid_t id() const { return pid; }
  int channel() const { return socket; }
  bool hasEnded() const;
  /// Asks it to unwind and end.
  void interrupt() const;
  /// Gives it until `deadline` to end, then kills its whole group. Says how it ended.
  std::string finish(std::chrono::steady_clock::time_point deadline = {});

private:
  pid_t pid = -1;
  int socket = -1;
};

} // namespace graphkiln::batch
