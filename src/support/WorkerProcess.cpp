#include "support/WorkerProcess.h"

#include "support/Error.h"
#include "support/System.h"

#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace graphkiln {
namespace {

constexpr int socketInWorker = 3;

[[noreturn]] void cannotStart(int error) {
  throwError(ErrorKind::File, text("cannot start a worker: ", std::strerror(error)));
}

} // namespace

WorkerProcess::WorkerProcess(std::vector<std::string> arguments) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    cannotStart(errno);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], socketInWorker);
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
    cannotStart(error);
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
  return Channel(socketInWorker);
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
