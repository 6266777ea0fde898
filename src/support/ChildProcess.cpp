#include "support/ChildProcess.h"

#include "support/Error.h"
#include "support/Job.h"
#include "support/System.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"

#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace graphkiln {
namespace {

constexpr int socketInChild = 3;

/// Nothing of the parent's handlers and files may act in the child, which is meant to be able to
/// crash.
void detachFromParent(int socket, int log) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  for (int number = 1; number < NSIG; ++number)
    std::signal(number, number == SIGINT ? SIG_IGN : SIG_DFL);
  socket = fcntl(socket, F_DUPFD, socketInChild);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  dup2(socket, socketInChild);
  syscall(SYS_close_range, socketInChild + 1, ~0U, 0);
}

bool sendWhole(int socket, StringRef rest) {
  while (!rest.empty()) {
    ssize_t sent =
        llvm::sys::RetryAfterSignal(-1, ::send, socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0)
      return false;
    rest = rest.drop_front(sent);
  }
  return true;
}

} // namespace

bool Channel::send(StringRef message) const {
  uint64_t size = message.size();
  return sendWhole(socket, {reinterpret_cast<const char *>(&size), sizeof size}) &&
         sendWhole(socket, message);
}

std::optional<Bytes> Channel::receive(Seconds timeLimit) const {
  auto start = std::chrono::steady_clock::now();
  auto fill = [&](char *next, size_t size) {
    constexpr int betweenChecksMs = 50;
    while (size > 0) {
      pollfd ready{socket, POLLIN, 0};
      bool hasNews = poll(&ready, 1, betweenChecksMs) > 0;
      throwIfCancelled();
      ssize_t got = hasNews ? llvm::sys::RetryAfterSignal(-1, ::read, socket, next, size) : 0;
      if (hasNews ? got <= 0 : std::chrono::steady_clock::now() - start > timeLimit)
        return false;
      next += got;
      size -= got;
    }
    return true;
  };
  uint64_t size = 0;
  if (!fill(reinterpret_cast<char *>(&size), sizeof size))
    return std::nullopt;
  Bytes message = Bytes::allocate(size);
  return fill(message.mutableData(), size) ? std::optional(message) : std::nullopt;
}

bool Channel::isOpen() const {
  pollfd closed{socket, POLLRDHUP, 0};
  return poll(&closed, 1, 0) == 0;
}

ChildProcess::ChildProcess(function_ref<void(const Channel &)> body) {
  std::array<int, 2> ends{-1, -1};
  log = memfd_create("log", MFD_CLOEXEC);
  if (log >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0)
    pid = fork();
  if (pid == 0) {
    llvm::scope_exit leave([] { _exit(0); });
    close(ends[0]);
    detachFromParent(ends[1], log);
    Job quiet;
    JobScope scope(quiet);
    try {
      body(Channel(socketInChild));
    } catch (...) {
      _exit(1);
    }
  }
  int error = errno;
  close(ends[1]);
  socket = ends[0];
  if (pid < 0) {
    close(socket);
    close(log);
    throwError(ErrorKind::File, text("cannot start a process: ", std::strerror(error)));
  }
}

ChildProcess::~ChildProcess() {
  if (pid > 0)
    finish();
  close(socket);
  close(log);
}

std::string ChildProcess::output() const {
  constexpr off_t mostBytes = 1 << 16;
  std::string content(mostBytes, '\0');
  off_t start = std::max<off_t>(lseek(log, 0, SEEK_END) - mostBytes, 0);
  content.resize(std::max<ssize_t>(pread(log, content.data(), mostBytes, start), 0));
  return content;
}

std::string ChildProcess::finish() {
  kill(pid, SIGKILL);
  return reap(std::exchange(pid, -1));
}

} // namespace graphkiln
