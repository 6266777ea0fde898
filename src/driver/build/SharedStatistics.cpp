#include "driver/build/SharedStatistics.h"

#include "driver/build/CachedWork.h"
#include "support/Job.h"

#include "llvm/ADT/ScopeExit.h"

#include <sys/mman.h>
#include <unistd.h>

namespace graphkiln::build {
namespace {

/// Flags that act only after calibration. Any other flag gives statistics of its own.
constexpr StringRef flagsAfterCalibration[] = {
    "quantize",       "io-type",  "input-type", "output-type", "integer-only", "min-sqnr",
    "evaluation",     "max-drop", "effort",     "max-arena",   "emit-c",       "c-name",
    "no-memory-plan", "report",   "verify",     "no-verify",   "stats",        "threads"};

bool canShareStatistics(const Settings &settings) {
  std::string mode = settings.string("quantize").value_or("");
  return (mode == "int8" || mode == "int16") && settings.has("calibration") &&
         !settings.has("statistics") && !settings.has("save-statistics");
}

/// The quantiser takes statistics by path, and a file in memory cannot be left behind.
Conversion convertWithStatistics(const Source &source, Settings settings, StringRef statistics) {
  int file = memfd_create("statistics", MFD_CLOEXEC);
  llvm::scope_exit closeFile([file] { close(file); });
  if (file >= 0 && write(file, statistics.data(), statistics.size()) == std::ssize(statistics)) {
    Phase phase("reuse statistics");
    settings.add("statistics", text("/proc/self/fd/", file));
  }
  return convert(source, std::move(settings));
}

} // namespace

Conversion convertSharingStatistics(const Cache &cache, const Source &source, Settings settings) {
  if (!canShareStatistics(settings))
    return convert(source, std::move(settings));
  std::optional<CachedWork> work(std::in_place, cache, source, settings, "statistics",
                                 flagsAfterCalibration);
  std::optional<Cache::Entry> entry = work->find();
  if (std::optional<Bytes> statistics =
          entry && entry->blobCount() == 1 ? entry->read(0) : std::nullopt) {
    work.reset();
    return convertWithStatistics(source, std::move(settings), statistics->str());
  }

  // No real file has this name, and it is taken off the list before the files are written.
  const std::string placeholder(1, '\0');
  settings.add("save-statistics", placeholder);
  Conversion conversion = convert(work->watchedSource(), std::move(settings));
  auto saved = llvm::find_if(conversion.sideFiles,
                             [&](const auto &file) { return file.first == placeholder; });
  if (saved != conversion.sideFiles.end()) {
    work->store({}, {{Bytes(nullptr, saved->second)}});
    conversion.sideFiles.erase(saved);
  }
  return conversion;
}

} // namespace graphkiln::build
