#pragma once

// `--labels`: the metadata and the list of names by which MediaPipe's tasks, and Android Studio,
// use a model.

#include "apps/Task.h"
#include "data/ImageLayout.h"

namespace graphkiln::apps {

constexpr const char *labelFile = "labels.txt";

struct Options {
  std::optional<std::string> labels;
  std::optional<BoxFormat> boxes;
  /// What the source model wants of its pixels.
  data::ImageOptions images;
  /// Whether the file is to take plain RGB pixels, and do that itself.
  bool normalizesInside = false;
  /// Whether a float input is to become uint8.
  bool takesBytes = false;
};

/// Of a model that takes pictures. With one channel or no batch, only the image flags tell them
/// from spectra or rows of features.
std::optional<data::ImageLayout> picturesOf(FuncOp function, const Options &options);

/// Changes the ports of a model that has just been imported, as `options` ask.
void adaptPorts(ModuleOp module, const Options &options);

class Labelling {
public:
  /// Refuses labels that do not fit the model, which has been through `adaptPorts`. Detectors from
  /// TensorFlow have their boxes in one format, so for them that may be left unsaid.
  Labelling(ModuleOp module, Options options, bool isFromTensorFlow);

  /// To the module that is about to be written. Warns if MediaPipe would refuse it.
  void attach(ModuleOp module);

  const Description &description() const { return described; }
  /// The content of `labelFile`.
  std::string labels() const;

private:
  int64_t labelCount() const { return std::ssize(names); }
  void nameClasses(FuncOp function);
  PortDescription describeImage(Value input, const data::ImageLayout &layout) const;
  std::string whyMediaPipeRefuses(ModuleOp module) const;

  Options options;
  Task task;
  std::vector<std::string> names;
  Description described;
};

} // namespace graphkiln::apps
