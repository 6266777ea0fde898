#pragma once

#include "support/ChildProcess.h"

namespace graphkiln {

/// This program again, in a process group of its own. Unlike a `ChildProcess`, it starts afresh, so
/// it may use threads, and it is given time to unwind.
class WorkerProcess {
public:
  explicit WorkerProcess(std::vector<std::string> arguments);
  WorkerProcess(const WorkerProcess &) = delete;
  WorkerProcess &operator=(const WorkerProcess &) = delete;
  ~WorkerProcess();

  /// For the worker itself, which then ends with its parent at the latest.
  static Channel attachToParent();
  /// Waits a moment. Says which of them have a message, or have closed their channel. One may be
  /// null.
  static std::vector<bool> waitForNews(ArrayRef<const WorkerProcess *> workers);

  int id() const { return pid; }
  Channel channel() const { return Channel(socket); }
  bool hasEnded() const;
  /// Asks it to unwind and end.
  void interrupt() const;
  /// Gives it until `deadline` to end, then kills its whole group. Says how it ended.
  std::string finish(std::chrono::steady_clock::time_point deadline = {});

private:
  int pid = -1;
  int socket = -1;
};

} // namespace graphkiln
