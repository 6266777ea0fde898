#pragma once

// Data sets as people have them: .npy and .npz files, and folders of those or of images.

#include "data/Samples.h"
#include "lite/Ops.h"

namespace graphkiln::data {

/// How a picture becomes an input.
struct ImageOptions {
  enum class Fit : uint8_t { Stretch, Crop, Letterbox };
  Fit fit = Fit::Stretch;
  /// Height and width, for an input that leaves them open.
  Ints size;
  /// Each value is `(pixel - mean) * scale`. Empty, or one number, or one for each channel.
  std::vector<double> mean, scale;
  bool isBgr = false;
};

enum class Labels : uint8_t { Ignored, IfIntegers, Required };

/// The examples that some files hold for the entry functions of a module.
class SampleFiles {
public:
  /// Reads only headers. Refuses a path that is empty or does not fit the model.
  SampleFiles(ModuleOp module, ArrayRef<std::string> paths, const ImageOptions &images,
              Labels labels);

  /// The entry functions take turns, as they would in a program that calls them all.
  Examples examples() const;

private:
  /// The entry functions without their ops, as the samples may outlive the model.
  OwnedModule interface;
  /// For each entry function.
  std::vector<std::vector<std::unique_ptr<Samples>>> sets;
};

/// Neither a folder nor an image.
bool isArrayFile(const std::string &path);

/// Files whose arrays belong together: an .npz file, or .npy files named after the inputs.
using ArrayFiles = std::vector<std::string>;

/// Null if no file has arrays for the inputs of `function`; `complaint` then says what is missing.
std::unique_ptr<Samples> openArraySamples(FuncOp function, ArrayRef<ArrayFiles> groups,
                                          Labels labels, std::string &complaint);

struct ImageFile {
  std::string path;
  std::optional<int64_t> label;
};

/// Null if the function does not take one image; `complaint` then says so.
std::unique_ptr<Samples> openImageSamples(FuncOp function, std::vector<ImageFile> files,
                                          const ImageOptions &options, std::string &complaint);

} // namespace graphkiln::data
