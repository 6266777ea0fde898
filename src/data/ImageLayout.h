#pragma once

#include "lite/Ops.h"

namespace graphkiln::data {

/// How an input holds pictures.
struct ImageLayout {
  /// 0 without a batch axis.
  int64_t batch = 0;
  /// -1 where the input leaves them open.
  int64_t height = -1, width = -1;
  int64_t channels = 3;
  bool hasChannelsFirst = false;
  DType dtype = DType::Float32;
};

std::optional<ImageLayout> imageLayoutOf(Value input);
/// Nothing unless it takes one image, and no more.
std::optional<ImageLayout> imageLayoutOf(FuncOp function);

/// How a picture becomes an input.
struct ImageOptions {
  enum class Fit : uint8_t { Stretch, Crop, Letterbox };

  bool hasRange() const { return !mean.empty() || !scale.empty(); }
  bool treatsChannelsAlike() const { return llvm::all_equal(mean) && llvm::all_equal(scale); }
  double meanOf(int64_t channel) const { return mean.empty() ? 0 : mean[channel % mean.size()]; }
  double scaleOf(int64_t channel) const {
    return scale.empty() ? 1 : scale[channel % scale.size()];
  }
  /// Fitted in the same way, for a model that takes RGB of 0..255.
  ImageOptions asPlainPixels() const { return {fit, size, {0}, {1}}; }

  Fit fit = Fit::Stretch;
  /// Height and width, for an input that leaves them open.
  Ints size;
  /// Each value is `(pixel - mean) * scale`. Empty, or one number, or one for each channel.
  std::vector<double> mean, scale;
  bool isBgr = false;
};

/// Refuses options for other channels, and warns if they leave the range of a float input unsaid.
void checkImageOptions(StringRef input, const ImageLayout &layout, const ImageOptions &options);

} // namespace graphkiln::data
