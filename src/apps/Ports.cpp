// Gives a model the inputs and outputs that an app has.

#include "apps/Labelling.h"
#include "builder/Builder.h"
#include "lite/Functions.h"
#include "lite/Queries.h"
#include "quantize/Steps.h"

namespace graphkiln::apps {
namespace {

using namespace lite;

void normalizeInside(FuncOp function, const data::ImageOptions &images) {
  std::optional<data::ImageLayout> layout = data::imageLayoutOf(function);
  require(layout && isFloat32(function.getArgument(0)),
          "--normalize-inside needs a model that takes one float32 image");
  mlir::BlockArgument pixels = function.getArgument(0);
  data::checkImageOptions(inputName(function, 0), *layout, images);
  auto uses = llvm::to_vector(llvm::make_pointer_range(pixels.getUses()));
  auto inserter = mlir::OpBuilder::atBlockBegin(pixels.getOwner());
  Builder b(inserter, pixels.getLoc());
  auto forChannels = [&](ArrayRef<double> numbers) {
    Ints shape{std::ssize(numbers)};
    shape.resize(layout->hasChannelsFirst ? 3 : 1, 1);
    return b.constant(Tensor::fromDoubles(DType::Float32, shape, numbers));
  };
  Value x = pixels;
  if (images.isBgr && layout->channels > 1) {
    int64_t axis = layout->hasChannelsFirst ? -3 : -1;
    Values channels = b.split(x, axis, layout->channels);
    std::swap(channels[0], channels[2]);
    x = b.concat(channels, axis);
  }
  if (!images.mean.empty())
    x = b.sub(x, forChannels(images.mean));
  if (!images.scale.empty())
    x = b.mul(x, forChannels(images.scale));
  for (mlir::OpOperand *use : uses)
    use->set(x);
}

/// An app hands its pixels to a uint8 input as they are, so calibration may not choose that grid.
void takePixelsAsBytes(ModuleOp module, FuncOp function, const Options &options) {
  data::ImageOptions images =
      options.normalizesInside ? options.images.asPlainPixels() : options.images;
  if (!images.hasRange() || !isFloat32(function.getArgument(0)))
    return;
  double mean = images.meanOf(0), scale = images.scaleOf(0);
  require(images.treatsChannelsAlike() && scale > 0 && mean >= 0 && mean <= 255,
          "a uint8 input cannot stand for pixels with this --image-mean and --image-scale\n"
          "add --normalize-inside");
  quantize::quantizeInputs(module,
                           quantize::QuantizedInput{inputName(function, 0), DType::UInt8,
                                                    static_cast<float>(scale), std::llround(mean)});
}

/// Apps read all of a detector's outputs as floats.
void giveFloats(FuncOp function) {
  Operation &end = function.front().back();
  mlir::OpBuilder inserter(&end);
  for (mlir::OpOperand &output : end.getOpOperands())
    if (Value value = output.get(); isInteger(dtypeOf(value)) && !isQuantized(value))
      output.set(Builder(inserter, value.getLoc()).cast(value, DType::Float32));
  refreshFunctionType(function);
}

} // namespace

std::optional<data::ImageLayout> picturesOf(FuncOp function, const Options &options) {
  std::optional<data::ImageLayout> layout = data::imageLayoutOf(function);
  bool isEvident = layout && layout->batch > 0 && layout->channels > 1;
  return isEvident || options.images.hasRange() ? layout : std::nullopt;
}

void adaptPorts(ModuleOp module, const Options &options) {
  SmallVector<FuncOp> entries = entryFunctions(module);
  if (options.normalizesInside)
    for (FuncOp function : entries)
      normalizeInside(function, options.images);
  if (!options.labels)
    return;
  require(entries.size() == 1, "--labels describes one signature, and the model has ",
          entries.size(), "\nchoose one with --signature");
  FuncOp function = entries.front();
  if (!picturesOf(function, options))
    return;
  if (options.takesBytes)
    takePixelsAsBytes(module, function, options);
  if (taskOf(function, /*takesImage=*/true).kind == Task::Detector)
    giveFloats(function);
}

} // namespace graphkiln::apps
