#include "data/Picture.h"
#include "data/SampleFiles.h"
#include "eval/kernels/View.h"
#include "lite/Functions.h"
#include "lite/Values.h"

#include <cmath>

namespace graphkiln::data {
namespace {

/// The grey that detectors are trained to see around a letterboxed picture.
constexpr double letterboxGrey = 114;

constexpr ImageLayout greyLayout{.channels = 1};

float normalized(double level, int64_t channel, const ImageOptions &options) {
  return static_cast<float>((level - options.meanOf(channel)) * options.scaleOf(channel));
}

class ImageSamples : public Samples {
public:
  ImageSamples(DataFiles files, ImageLayout layout, ImageOptions options)
      : files(std::move(files)), layout(layout), options(std::move(options)),
        perSample(std::max<int64_t>(layout.batch, 1)) {}

  int64_t size() const override { return std::ssize(files) / perSample; }
  bool loadsInParallel() const override { return true; }
  std::string describe(int64_t index) const override { return files[index * perSample].name(); }

  Sample load(int64_t index) override {
    Tensor batch =
        Tensor::allocate(DType::Float32, {perSample, layout.height, layout.width, layout.channels});
    Sample sample;
    float *target = batch.mutableValues<float>().data();
    for (const DataFile &file : ArrayRef(files).slice(index * perSample, perSample)) {
      writeValues(fitted(decode(file)), target);
      target += batch.size() / perSample;
      if (file.label)
        sample.labels.push_back(*file.label);
    }
    if (layout.hasChannelsFirst)
      batch = eval::transposed(batch, {0, 3, 1, 2});
    batch = batch.reshaped(batch.shape().drop_front(layout.batch == 0 ? 1 : 0));
    sample.inputs = {batch.convertedTo(layout.dtype)};
    return sample;
  }

private:
  static Tensor decode(const DataFile &file) {
    Bytes content = file.read();
    try {
      return decodePicture(content.str());
    } catch (const Error &error) {
      throw error.within(file.name());
    }
  }

  Tensor fitted(const Tensor &picture) const {
    Extent rows{0, static_cast<double>(picture.dim(0))};
    Extent columns{0, static_cast<double>(picture.dim(1))};
    auto height = static_cast<double>(layout.height);
    auto width = static_cast<double>(layout.width);
    if (options.fit == ImageOptions::Fit::Crop) {
      double step = std::min(rows.length / height, columns.length / width);
      rows = {(rows.length - step * height) / 2, step * height};
      columns = {(columns.length - step * width) / 2, step * width};
    }
    if (options.fit != ImageOptions::Fit::Letterbox)
      return resizePicture(picture, rows, columns, layout.height, layout.width);
    double step = std::max(rows.length / height, columns.length / width);
    auto shrunk = [&](Extent extent) {
      return std::max<int64_t>(std::llround(extent.length / step), 1);
    };
    Tensor inner = resizePicture(picture, rows, columns, shrunk(rows), shrunk(columns));
    Tensor framed =
        Tensor::fromDoubles(DType::Float32, {layout.height, layout.width, 4}, letterboxGrey);
    eval::copy(inner, eval::View(framed)
                          .take(0, (layout.height - inner.dim(0)) / 2, inner.dim(0))
                          .take(1, (layout.width - inner.dim(1)) / 2, inner.dim(1)));
    return framed;
  }

  void writeValues(const Tensor &picture, float *target) const {
    for (ArrayRef<float> rest = picture.values<float>(); !rest.empty(); rest = rest.drop_front(4)) {
      for (int64_t channel = 0; channel < layout.channels; ++channel) {
        double level = layout.channels == 1 ? 0.299 * rest[0] + 0.587 * rest[1] + 0.114 * rest[2]
                       : options.isBgr && channel < 3 ? rest[2 - channel]
                                                      : rest[channel];
        *target++ = normalized(std::round(level), channel, options);
      }
    }
  }

  DataFiles files;
  ImageLayout layout;
  ImageOptions options;
  int64_t perSample;
};

} // namespace

std::unique_ptr<Samples> openImageSamples(FuncOp function, DataFiles files,
                                          const ImageOptions &options, std::string &complaint) {
  std::optional<ImageLayout> layout = imageLayoutOf(function);
  if (!layout) {
    complaint = text(files.front().name(), " is an image, but the model does not take one image",
                     " of 1, 3 or 4 channels\ngive it arrays instead");
    return nullptr;
  }
  std::string input = quote(lite::inputName(function, 0));
  if (layout->height < 0 || layout->width < 0) {
    if (options.size.empty())
      usageError("input ", input, " takes images of any size; choose one with --image-size");
    layout->height = layout->height < 0 ? options.size[0] : layout->height;
    layout->width = layout->width < 0 ? options.size[1] : layout->width;
  }
  checkImageOptions(lite::inputName(function, 0), *layout, options);
  require(std::ssize(files) >= layout->batch, "there are fewer images than the ", layout->batch,
          " in a batch of input ", input);
  return std::make_unique<ImageSamples>(std::move(files), *layout, options);
}

bool takesPixels(FuncOp function, unsigned input, const ImageOptions &options) {
  Value port = function.getArgument(input);
  std::optional<ImageLayout> layout = imageLayoutOf(port);
  // Grey pictures may lack their channel axis, or be flat; only the options then tell.
  if (!isFloat(lite::dtypeOf(port)) || (!layout && !options.hasRange()))
    return false;
  checkImageOptions(lite::inputName(function, input), layout.value_or(greyLayout), options);
  return true;
}

Tensor normalizedPixels(const Tensor &pixels, Value input, const ImageOptions &options) {
  ImageLayout layout = imageLayoutOf(input).value_or(greyLayout);
  int64_t step = layout.hasChannelsFirst ? pixels.dim(-1) * pixels.dim(-2) : 1;
  Tensor levels = pixels.convertedTo(DType::Float32);
  Tensor result = Tensor::allocate(DType::Float32, pixels.shape());
  for (auto [i, value] : llvm::enumerate(result.mutableValues<float>())) {
    int64_t channel = static_cast<int64_t>(i) / step % layout.channels;
    bool isSwapped = options.isBgr && layout.channels > 1 && channel < 3;
    int64_t source = static_cast<int64_t>(i) + (isSwapped ? (2 - 2 * channel) * step : 0);
    value = normalized(levels.values<float>()[source], channel, options);
  }
  return result.convertedTo(pixels.dtype());
}

} // namespace graphkiln::data
