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
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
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

/// Waits for a child to end, and says how it did.
std::string reap(int pid) {
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, pid, &status, 0);
  if (WIFSIGNALED(status))
    return text("was ended by signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ')');
  return text("exited with code ", WEXITSTATUS(status));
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

[[noreturn]] void cannotStart(StringRef role, int error) {
  throwError(ErrorKind::File, text("cannot start a ", role, ": ", std::strerror(error)));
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
    constexpr Seconds betweenChecks(0.05);
    while (size > 0) {
      bool hasNews = hasNewsWithin(betweenChecks);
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

bool Channel::hasNewsWithin(Seconds time) const {
  pollfd ready{socket, POLLIN, 0};
  return poll(&ready, 1, static_cast<int>(time.count() * 1000)) > 0;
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
    cannotStart("process", error);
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

WorkerProcess::WorkerProcess(std::vector<std::string> arguments) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    cannotStart("worker", errno);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], socketInChild);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // Whatever a plugin prints must stay out of the parent's JSON.
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<char *> words;
  for (std::string &argument : arguments)
    words.push_back(argument.data());
  words.push_back(nullptr);
  int error = posix_spawn(&pid, ownProgram, &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    cannotStart("worker", error);
  }
  socket = ends[0];
}

WorkerProcess::~WorkerProcess() {
  if (pid > 0)
    finish();
  close(socket);
}

Channel WorkerProcess::attachToParent() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return Channel(socketInChild);
}

std::vector<bool> WorkerProcess::waitForNews(ArrayRef<const WorkerProcess *> workers) {
  constexpr int momentMs = 50;
  std::vector<pollfd> channels;
  for (const WorkerProcess *worker : workers)
    channels.push_back({worker ? worker->socket : -1, POLLIN, 0});
  poll(channels.data(), channels.size(), momentMs);
  std::vector<bool> news;
  for (const pollfd &channel : channels)
    news.push_back(channel.revents != 0);
  return news;
}

// Leaves the child unreaped, so that its process group cannot pass to a stranger.
bool WorkerProcess::hasEnded() const {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == pid;
}

void WorkerProcess::interrupt() const {
  shutdown(socket, SHUT_RDWR);
  kill(-pid, SIGTERM);
}

std::string WorkerProcess::finish(std::chrono::steady_clock::time_point deadline) {
  while (std::chrono::steady_clock::now() < deadline && !hasEnded())
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  kill(-pid, SIGKILL);
  return "the worker " + reap(std::exchange(pid, -1));
}

} // namespace graphkiln
