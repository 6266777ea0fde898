#include "driver/build/SharedStatistics.h"

#include "driver/build/CachedWork.h"
#include "support/Job.h"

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

} // namespace

Conversion convertSharingStatistics(const Cache &cache, const Source &source, Settings settings) {
  if (!canShareStatistics(settings))
    return convert(source, std::move(settings));
  std::optional<CachedWork> work(std::in_place, cache, source, settings, "statistics",
                                 flagsAfterCalibration);
  std::optional<Cache::Entry> entry = work->find();
  SharedStatistics statistics{entry && entry->blobCount() == 1 ? entry->read(0) : std::nullopt};
  if (statistics.content) {
    {
      Phase phase("reuse statistics");
      // The other variants need not wait for this one.
      work.reset();
    }
    return convert(source, std::move(settings), &statistics);
  }
  Conversion conversion = convert(work->watchedSource(), std::move(settings), &statistics);
  if (statistics.content)
    work->store({}, {{*statistics.content}});
  return conversion;
}

} // namespace graphkiln::build
