#include "quantize/Quantization.h"

#include "quantize/Steps.h"

namespace graphkiln::quantize {

Quantization::Quantization(OwnedModule &module, const Request &request, bool hasItsPrecisions,
                           Origin origin, SharedStatistics *shared)
    : data{.origin = std::move(origin)} {
  bool wantsIntegers =
      request.integerOnly || request.ports.output.value_or(DType::Float32) != DType::Float32;
  bool keepsOps = hasItsPrecisions && !request.isCalibrated() && !wantsIntegers;
  bool hasRanges =
      !keepsOps && fuseTrainedRanges(*module, wantsIntegers && !request.isCalibrated());
  if (request.isCalibrated())
    calibrate(module, request, shared);
  isTrained = !request.options && (hasRanges || request.integerOnly);
  if (isTrained)
    result.layers = describeFloatOps(*module, request.integerOnly);
  setPortTypes(*module, request.ports);
}

void Quantization::calibrate(OwnedModule &module, const Request &request,
                             SharedStatistics *shared) {
  using data::Labels;
  bool needsLabels = request.options && request.options->maxDrop;
  calibration.emplace(*module, request.calibration, request.images, Labels::Ignored);
  evaluation.emplace(*module, request.evaluation, request.images,
                     needsLabels ? Labels::Required : Labels::IfClear);
  data.calibration = calibration->examples();
  data.evaluation = evaluation->examples();
  for (const std::string &path : request.statistics)
    data.statistics.emplace_back(path, Bytes::mapFile(path));
  if (shared && shared->content)
    data.statistics.emplace_back("the cached statistics", *shared->content);
  bool fillsShared = shared && !shared->content;
  data.wantsStatistics = request.savedStatistics || fillsShared;
  if (!request.options) {
    result.statistics = collectStatistics(*module, data);
    return;
  }
  result = quantizeModule(*module, *request.options, data);
  module = std::move(result.module);
  if (fillsShared)
    shared->content = Bytes::copyOf(result.statistics);
}

} // namespace graphkiln::quantize
