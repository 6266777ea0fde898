#include "Terminal.h"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <unistd.h>

namespace graphkiln::cli {
namespace {

using namespace std::chrono_literals;

std::atomic<int> caughtSignal = 0;

void printToStandardError(const std::string &content) { std::fputs(content.c_str(), stderr); }

} // namespace

TerminalJob::TerminalJob() : nextProgress(std::chrono::steady_clock::now() + 500ms) {
  // The first signal lets the work unwind and remove its temporary files; a second ends it at once.
  struct sigaction action{};
  action.sa_handler = [](int number) { caughtSignal = number; };
  action.sa_flags = SA_RESETHAND;
  for (int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN)
      sigaction(number, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

TerminalJob::~TerminalJob() { clearProgress(); }

void TerminalJob::onWarning(StringRef message) { printMessage("warning", message); }
void TerminalJob::printError(StringRef message) { printMessage("error", message); }

void TerminalJob::onProgress(StringRef activity, int64_t done, int64_t total) {
  auto now = std::chrono::steady_clock::now();
  if (total > 0 && done >= total) {
    clearProgress();
  } else if (now >= nextProgress && isatty(STDERR_FILENO) != 0) {
    nextProgress = now + 100ms;
    showsProgress = true;
    printToStandardError(
        text("\r", activity, ' ', done, total > 0 ? text('/', total) : "", "\x1b[K"));
  }
}

void TerminalJob::onPhase(const PhaseRecord &phase) {
  clearProgress();
  if (phaseListener)
    phaseListener(phase);
}

bool TerminalJob::isCancelled() { return caughtSignal != 0; }

void TerminalJob::reraiseSignal() {
  if (caughtSignal != 0)
    std::raise(caughtSignal);
}

void TerminalJob::printMessage(StringRef label, StringRef message) {
  clearProgress();
  printToStandardError(text(label, ": ", llvm::join(llvm::split(message, '\n'), "\n  "), '\n'));
}

void TerminalJob::clearProgress() {
  if (std::exchange(showsProgress, false))
    printToStandardError("\r\x1b[K");
}

TerminalJob &terminal() {
  static TerminalJob job;
  return job;
}

} // namespace graphkiln::cli
