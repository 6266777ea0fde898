#include "Terminal.h"

#include "Command.h"
#include "support/Printable.h"
#include "support/System.h"

namespace graphkiln::cli {

using namespace std::chrono_literals;

TerminalJob::TerminalJob() : nextProgress(std::chrono::steady_clock::now() + 500ms) {
  // The work can then unwind, and remove its temporary files.
  catchInterrupts();
}

TerminalJob::~TerminalJob() { clearProgress(); }

void TerminalJob::onWarning(StringRef message) { printMessage("warning", message); }
void TerminalJob::printError(StringRef message) { printMessage("error", message); }

void TerminalJob::onProgress(StringRef activity, int64_t done, int64_t total) {
  auto now = std::chrono::steady_clock::now();
  if (total > 0 && done >= total) {
    clearProgress();
  } else if (now >= nextProgress && isTerminal(Stream::Error)) {
    nextProgress = now + 100ms;
    showsProgress = true;
    writeTo(Stream::Error, text("\r", printable(activity), ' ', done,
                                total > 0 ? text('/', total) : "", "\x1b[K"));
  }
}

void TerminalJob::onPhase(const PhaseRecord &phase) {
  clearProgress();
  if (phaseListener)
    phaseListener(phase);
}

bool TerminalJob::isCancelled() { return wasInterrupted(); }

void TerminalJob::printMessage(StringRef label, StringRef message) {
  clearProgress();
  printToStandardError(text(label, ": ", llvm::join(llvm::split(message, '\n'), "\n  "), '\n'));
}

void TerminalJob::clearProgress() {
  if (std::exchange(showsProgress, false))
    writeTo(Stream::Error, "\r\x1b[K");
}

TerminalJob &terminal() {
  static TerminalJob job;
  return job;
}

} // namespace graphkiln::cli
