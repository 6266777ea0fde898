#pragma once

#include "support/Bytes.h"

#include <chrono>
#include <optional>

namespace graphkiln {

using Seconds = std::chrono::duration<double>;

/// One end of a connection that carries whole messages.
class Channel {
public:
  explicit Channel(int socket) : socket(socket) {}

  /// False if the other end has gone.
  bool send(StringRef message) const;
  /// Nothing if the other end has gone, or the time has run out. Heeds a cancelled job.
  std::optional<Bytes> receive(Seconds timeLimit = Seconds::max()) const;
  /// Whether `receive` would have to wait no longer than that.
  bool hasNewsWithin(Seconds time) const;
  bool isOpen() const;

private:
  int socket;
};

/// A copy of this process, for work that may crash or hang. It is killed when this goes.
class ChildProcess {
public:
  /// `body` runs in the child, which has no other thread and ends when that returns.
  explicit ChildProcess(function_ref<void(const Channel &)> body);
  ChildProcess(const ChildProcess &) = delete;
  ChildProcess &operator=(const ChildProcess &) = delete;
  ~ChildProcess();

  Channel channel() const { return Channel(socket); }
  /// The end of what it has printed.
  std::string output() const;
  /// Kills it, unless it has ended. Says how it did, as in `was ended by signal 6 (Aborted)`.
  std::string finish();

private:
  int pid = -1;
  int socket = -1;
  int log = -1;
};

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
