#pragma once

#include "support/Job.h"

#include "llvm/Support/JSON.h"

#include <functional>

namespace graphkiln {

/// `phase`, `result` (`ok` or `failed`), and `start_us` and `end_us` on the system's monotonic
/// clock, which all processes of a machine share.
llvm::json::Object toEvent(const PhaseRecord &phase);

/// Collects the finished phases of a command.
class Trace {
public:
  /// `onLine`, if given, gets each event as a line of JSON.
  explicit Trace(std::function<void(StringRef)> onLine);

  /// Takes an event from `toEvent`, with any further facts, and counts its times from the
  /// start of the trace.
  void add(llvm::json::Object event);
  /// In the Chrome trace format, with a track for each worker.
  std::string asChromeTrace() const;

private:
  std::function<void(StringRef)> onLine;
  int64_t origin;
  std::vector<llvm::json::Object> events;
};

} // namespace graphkiln
