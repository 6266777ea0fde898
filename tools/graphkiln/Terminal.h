#pragma once

#include "support/Job.h"

#include <functional>

namespace graphkiln::cli {

/// The job of the program: warnings and errors go to the standard error, progress only to a
/// terminal, and Ctrl-C cancels.
class TerminalJob final : public Job {
public:
  TerminalJob();
  ~TerminalJob() override;

  void onWarning(StringRef message) override;
  void onProgress(StringRef activity, int64_t done, int64_t total) override;
  void onPhase(const PhaseRecord &phase) override;
  bool isCancelled() override;

  void printError(StringRef message);

  std::function<void(const PhaseRecord &)> phaseListener;

private:
  void printMessage(StringRef label, StringRef message);
  void clearProgress();

  std::chrono::steady_clock::time_point nextProgress;
  bool showsProgress = false;
};

/// The job that `main` runs every command in.
TerminalJob &terminal();

} // namespace graphkiln::cli
