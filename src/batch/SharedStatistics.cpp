#include "batch/SharedStatistics.h"

#include "batch/CachedWork.h"
#include "support/Job.h"

namespace graphkiln::batch {
namespace {

bool canShareStatistics(const quantize::Request &request) {
  return request.options && hasIntegerActivations(request.options->precision) &&
         !request.calibration.empty() && request.statistics.empty() && !request.savedStatistics;
}

} // namespace

Conversion convertSharingStatistics(const Cache &cache, const Source &source,
                                    const Settings &settings) {
  ConvertOptions options = convertOptions(settings);
  if (!canShareStatistics(options.quantization))
    return convert(source, options);
  std::optional<CachedWork> work(std::in_place, cache, source, settings, "statistics",
                                 Flag::AfterCalibration);
  std::optional<Cache::Entry> entry = work->find();
  quantize::SharedStatistics statistics{entry && entry->blobCount() == 1 ? entry->read(0)
                                                                         : std::nullopt};
  if (statistics.content) {
    {
      Phase phase("reuse statistics");
      // The other variants need not wait for this one.
      work.reset();
    }
    return convert(source, options, &statistics);
  }
  Conversion conversion = convert(work->watchedSource(), options, &statistics);
  if (statistics.content)
    work->store({}, {{*statistics.content}});
  return conversion;
}

} // namespace graphkiln::batch
