#include "batch/WorkerProcess.h"

#include "batch/Worker.h"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace graphkiln::batch {
namespace {

[[noreturn]] void cannotStart(int error) {
  throwError(ErrorKind::File, text("cannot start a worker: ", std::strerror(error)));
}

} // namespace

WorkerProcess::WorkerProcess(uint64_t memoryLimit) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    cannotStart(errno);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], workerChannel);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // Whatever a plugin prints must stay out of the build's JSON.
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::array<std::string, 4> words{"graphkiln", "worker", "--memory-limit", text(memoryLimit)};
  std::array<char *, 5> arguments{words[0].data(), words[1].data(), words[2].data(),
                                  words[3].data()};
  int error = posix_spawn(&pid, "/proc/self/exe", &files, &attributes, arguments.data(), environ);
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
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  pid = -1;
  if (WIFSIGNALED(status))
    return text("the worker was ended by signal ", WTERMSIG(status), " (",
                strsignal(WTERMSIG(status)), ')');
  return text("the worker exited with code ", WEXITSTATUS(status));
}

} // namespace graphkiln::batch
