// The flags that say how pictures become inputs, for calibration and for apps.

#include "driver/Options.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace graphkiln {
namespace {

/// Numbers separated by commas, each of which may be a fraction such as `1/255`.
std::vector<double> parseNumbers(const Settings &settings, StringRef flag) {
  std::vector<double> numbers;
  for (const std::string &list : settings.all(flag)) {
    for (StringRef item : llvm::split(list, ',')) {
      auto [above, below] = item.trim().split('/');
      double numerator = 0;
      double denominator = 1;
      if (above.getAsDouble(numerator) || (item.contains('/') && below.getAsDouble(denominator)) ||
          !std::isfinite(numerator / denominator))
        usageError("--", flag, " takes numbers separated by commas, not ", quote(list));
      numbers.push_back(numerator / denominator);
    }
  }
  return numbers;
}

data::ImageOptions imageOptions(const Settings &settings) {
  constexpr double longestSide = 16384;
  data::ImageOptions options;
  options.fit = static_cast<data::ImageOptions::Fit>(
      settings.choice("image-resize", {"stretch", "crop", "letterbox"}).value_or(0));
  options.isBgr = settings.choice("image-channels", {"rgb", "bgr"}) == 1;
  options.mean = parseNumbers(settings, "image-mean");
  options.scale = parseNumbers(settings, "image-scale");
  std::vector<double> sides = parseNumbers(settings, "image-size");
  for (double side : sides) {
    if (sides.size() != 2 || side < 1 || side > longestSide || side != std::floor(side))
      usageError("--image-size takes a height and a width, such as 480,640");
    options.size.push_back(static_cast<int64_t>(side));
  }
  return options;
}

} // namespace

const FlagGroup &imageFlags() {
  using enum FlagKind;
  static const FlagGroup group{
      "Images",
      {{"image-resize", Text, "stretch|crop|letterbox", "How images are fitted. Default: stretch"},
       {"image-size", Text, "H,W", "For an input that takes images of any size"},
       {"image-mean", Text, "M[,M,M]", "Subtracted from pixels of 0..255. Default: 0"},
       {"image-scale", Text, "S[,S,S]", "Then multiplies them, such as 1/127.5. Default: 1"},
       {"image-channels", Text, "rgb|bgr", "Default: rgb"},
       {"normalize-inside", Switch, "",
        "The file takes RGB pixels of 0..255, and applies the mean, scale and channels itself"}}};
  return group;
}

const FlagGroup &appFlags() {
  static const FlagGroup group{
      "Apps",
      {{"labels", FlagKind::InputPath, "FILE",
        "Names of the classes, one a line. Writes the metadata that MediaPipe reads"},
       {"boxes", FlagKind::Text, "yxyx|xyxy|yxyx-pixels|xyxy-pixels",
        "How a detector gives its boxes. Default for TensorFlow: yxyx, as shares of the image",
        Flag::AfterCalibration}}};
  return group;
}

data::ImageOptions sampleImageOptions(const Settings &settings) {
  data::ImageOptions options = imageOptions(settings);
  return settings.isOn("normalize-inside") ? options.asPlainPixels() : options;
}

apps::Options appOptions(const Settings &settings) {
  apps::Options options{.labels = settings.string("labels"),
                        .images = imageOptions(settings),
                        .normalizesInside = settings.isOn("normalize-inside")};
  options.takesBytes =
      settings.string(settings.has("input-type") ? "input-type" : "io-type") == "uint8";
  if (std::optional<size_t> format = settings.choice("boxes", apps::boxFormatNames))
    options.boxes = {*format % 2 == 1, *format >= 2};
  if (options.boxes && !options.labels)
    usageError("--boxes needs --labels");
  if (options.normalizesInside && !options.images.hasRange() && !options.images.isBgr)
    usageError("--normalize-inside needs --image-mean, --image-scale or --image-channels bgr");
  if (options.labels || options.normalizesInside || settings.has("quantize") ||
      settings.has("save-statistics"))
    return options;
  for (const Flag &flag : imageFlags().flags)
    if (flag.kind != FlagKind::Switch && settings.has(flag.name))
      usageError("--", flag.name, " needs --quantize, --labels or --normalize-inside");
  return options;
}

} // namespace graphkiln
