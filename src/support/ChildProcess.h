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

} // namespace graphkiln
