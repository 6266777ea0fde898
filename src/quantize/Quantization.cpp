#include "quantize/Quantization.h"

#include "quantize/Steps.h"
#include "support/Job.h"

#include "llvm/Support/Format.h"

namespace graphkiln::quantize {
namespace {

/// torchvision's mean and deviation are of pixels from 0 to 1.
void doubtImageMean(const data::ImageOptions &images, const Options &options) {
  auto isFraction = [](double mean) { return mean > 0 && mean < 1; };
  if (images.mean.empty() || !llvm::all_of(images.mean, isFraction))
    return;
  std::string means, scales;
  for (double mean : images.mean)
    means += text(means.empty() ? "" : ",", llvm::format("%.6g", 255 * mean));
  bool isEnlarged = !images.scale.empty() && *llvm::min_element(images.scale) > 1;
  for (double scale : images.scale)
    scales += text(scales.empty() ? "" : ",", llvm::format("1/%.6g", 255 / scale));
  std::string doubt = text("the images' range looks wrong: --image-mean is subtracted from pixels "
                           "of 0 to 255, and this one suits 0 to 1\ngive --image-mean ",
                           means, isEnlarged ? " --image-scale " + scales : "");
  if (isEnlarged && options.repairs())
    throwError(ErrorKind::Check, doubt);
  warn(doubt);
}

} // namespace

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
  doubtImageMean(request.images, *request.options);
  result = quantizeModule(*module, *request.options, data);
  module = std::move(result.module);
  if (fillsShared)
    shared->content = Bytes::copyOf(result.statistics);
}

} // namespace graphkiln::quantize
