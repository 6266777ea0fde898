#include "apps/Labelling.h"

#include "apps/LabelList.h"
#include "data/Zip.h"
#include "lite/Functions.h"
#include "lite/Queries.h"
#include "support/Job.h"
#include "tflite/Writer.h"

#include "llvm/ADT/StringExtras.h"

namespace graphkiln::apps {
namespace {

using namespace lite;

std::string nameOfTask(Task::Kind kind, bool takesImage) {
  if (kind == Task::Classifier)
    return takesImage ? "ImageClassifier" : "Classifier";
  return kind == Task::Segmenter ? "ImageSegmenter" : "ObjectDetector";
}

bool isForApps(Value port) { return isFloat32(port) || dtypeOf(port) == DType::UInt8; }

} // namespace

Labelling::Labelling(ModuleOp module, Options given, bool isFromTensorFlow)
    : options(std::move(given)) {
  FuncOp function = entryFunctions(module).front();
  std::optional<data::ImageLayout> layout = picturesOf(function, options);
  task = taskOf(function, layout.has_value());
  if (options.normalizesInside)
    options.images = options.images.asPlainPixels();
  if (options.images.isBgr)
    usageError("metadata cannot say that a model takes BGR\nadd --normalize-inside");
  if (options.boxes && task.kind != Task::Detector)
    usageError("--boxes is for a model that gives boxes, classes, scores and their count");
  if (task.kind == Task::Detector && !options.boxes && !isFromTensorFlow)
    usageError("--labels needs to know how this detector gives its boxes\nadd --boxes ",
               llvm::join(boxFormatNames, "|"));
  for (PortDescription &output : task.outputs)
    output.boxes = options.boxes.value_or(BoxFormat());
  nameClasses(function);
  described = {nameOfTask(task.kind, layout.has_value()), {}, task.outputs};
}

void Labelling::nameClasses(FuncOp function) {
  Ints counts;
  for (std::optional<int64_t> classes : task.classes)
    if (classes > 0)
      counts.push_back(*classes);
  names = readLabels(*options.labels, counts);
  // An output that takes any number of labels gets them only if no other does.
  std::optional<int64_t> wanted = labelCount();
  if (!llvm::is_contained(task.classes, wanted) && counts.empty())
    wanted.reset();
  for (auto [output, classes] : llvm::zip(task.outputs, task.classes))
    if (classes == wanted)
      output.labelFile = labelFile;
  if (llvm::is_contained(task.classes, wanted))
    return;
  require(!counts.empty(), "--labels finds no output that has classes");
  auto distance = [&](int64_t count) { return std::abs(count - labelCount()); };
  int64_t nearest = std::ranges::min(counts, {}, distance);
  StringRef hint;
  if (labelCount() == nearest + 1)
    hint = "\nis its first line a heading, or a background that the model lacks?";
  else if (labelCount() + 1 == nearest)
    hint = "\nif class 0 is the background, give it a line too";
  else if (task.kind == Task::Segmenter)
    hint = "\nif the classes come before the height and width, add --channels-last";
  auto output = std::ranges::find(task.classes, nearest) - task.classes.begin();
  refuse(quote(*options.labels), " has ", counted(names.size(), "label"), ", from ",
         quote(names.front()), " to ", quote(names.back()), ", but output ",
         quote(outputName(function, output)), " has ", nearest, " classes", hint);
}

PortDescription Labelling::describeImage(Value input, const data::ImageLayout &layout) const {
  using enum PortDescription::Holds;
  PortDescription port{.name = "image", .holds = layout.channels == 1 ? Grey : Colours};
  const data::ImageOptions &images = options.images;
  std::optional<ChannelScales> grid = channelScalesOf(input.getType());
  if (grid && !images.hasRange()) {
    // The pixels span what the input does.
    int64_t zero = grid->zeroPoints.front() - lowestOf(dtypeOf(input));
    double steps = std::ldexp(1, bitWidth(dtypeOf(input))) - 1;
    port.mean = {static_cast<float>(255 * static_cast<double>(zero) / steps)};
    port.deviation = {static_cast<float>(255 / (grid->scales.front() * steps))};
    return port;
  }
  for (int64_t channel = 0; channel < (images.treatsChannelsAlike() ? 1 : layout.channels);
       ++channel) {
    port.mean.push_back(static_cast<float>(images.meanOf(channel)));
    port.deviation.push_back(static_cast<float>(1 / images.scaleOf(channel)));
    require(std::isfinite(port.mean.back()) && std::isnormal(port.deviation.back()),
            "--image-mean or --image-scale is beyond what metadata can hold");
  }
  if (dtypeOf(input) == DType::UInt8) {
    ChannelScales own = grid.value_or(ChannelScales{{1}, {0}});
    constexpr double mostSteps = 2;
    for (double pixel : {0, 255})
      for (auto [mean, deviation] : llvm::zip(port.mean, port.deviation))
        require(std::abs((pixel - mean) / deviation / own.scales.front() +
                         static_cast<double>(own.zeroPoints.front()) - pixel) <= mostSteps,
                "an app gives a uint8 input its pixels as they are, and this one takes them as ",
                own.scales.front(), " * (pixel - ", own.zeroPoints.front(),
                ")\nleave out --image-mean and --image-scale, which say otherwise");
  }
  return port;
}

std::string Labelling::whyMediaPipeRefuses(ModuleOp module) const {
  FuncOp function = entryFunctions(module).front();
  std::optional<data::ImageLayout> layout = picturesOf(function, options);
  if (!layout)
    return "";
  if (layout->channels == 1)
    return "it takes only images in colour";
  if (layout->hasChannelsFirst)
    return "it wants the channels last\nadd --channels-last";
  if (layout->batch != 1 || layout->height < 0 || layout->width < 0)
    return "it wants one image of a fixed size\ngive that with --input-tensor";
  if (!llvm::hasSingleElement(module.getOps<FuncOp>()))
    return "it takes no loops or branches\nfixing every size with --input-tensor may remove them";
  if (!isForApps(function.getArgument(0)) || !llvm::all_of(outputsOf(function), isForApps))
    return "it takes only float32 and uint8 inputs and outputs";
  if (described.inputs.front().mean.size() > 1)
    return "it has one mean and scale for all channels\nadd --normalize-inside";
  if (task.kind == Task::DetectorWithoutSuppression)
    return "it wants a detector to give boxes, classes, scores and their count";
  if (options.boxes && options.boxes->isInPixels)
    return "it wants boxes as shares of the image";
  return "";
}

std::string Labelling::labels() const { return llvm::join(names, "\n") + '\n'; }

void Labelling::attach(ModuleOp module) {
  FuncOp function = entryFunctions(module).front();
  if (std::optional<data::ImageLayout> layout = picturesOf(function, options)) {
    if (isQuantized(function.getArgument(0)) && !options.images.hasRange())
      layout->dtype = DType::UInt8;
    data::checkImageOptions(inputName(function, 0), *layout, options.images);
    described.inputs = {describeImage(function.getArgument(0), *layout)};
  } else {
    for (unsigned i = 0; i < function.getNumArguments(); ++i)
      described.inputs.push_back({inputName(function, i)});
  }
  if (std::string why = whyMediaPipeRefuses(module); !why.empty())
    warn("MediaPipe will not load this file, as " + why);

  mlir::Builder attributes(module.getContext());
  mlir::NamedAttrList entries(module->getAttrOfType<mlir::DictionaryAttr>(metadataAttr));
  if (entries.set(metadataName, attributes.getStringAttr(encode(described))))
    warn("--labels replaces the model's own metadata, and the files that came with it");
  module->setAttr(metadataAttr, entries.getDictionary(module.getContext()));
  std::string archive, list = labels();
  data::ZipWriter zip([&](StringRef piece) { archive += piece; });
  zip.add(labelFile, StringRef(list));
  zip.finish();
  module->setAttr(tflite::archiveAttr, attributes.getStringAttr(archive));
}

} // namespace graphkiln::apps
