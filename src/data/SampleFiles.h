#pragma once

// Data sets as people have them: arrays, tables, images and sounds, and folders or archives of
// them.

#include "data/DataFile.h"
#include "data/ImageLayout.h"
#include "data/Samples.h"
#include "lite/Ops.h"

namespace graphkiln::data {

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

/// A NumPy file or a table.
bool isArrayFile(const std::string &path);

/// Each of `groups` holds arrays that belong together: an .npz file, a table, or .npy files named
/// after the inputs. Null if none is for the inputs of `function`; `complaint` then says why.
std::unique_ptr<Samples> openArraySamples(FuncOp function, ArrayRef<DataFiles> groups,
                                          const ImageOptions &images, Labels labels,
                                          std::string &complaint);

/// Null if the function does not take one image; `complaint` then says so.
std::unique_ptr<Samples> openImageSamples(FuncOp function, DataFiles files,
                                          const ImageOptions &options, std::string &complaint);
/// Null if the function does not take one waveform; `complaint` then says so.
std::unique_ptr<Samples> openSoundSamples(FuncOp function, DataFiles files, std::string &complaint);

/// Whether an input takes images as real numbers, so that a uint8 array for it holds pixels. Checks
/// the options against it, and warns if they leave the range of its values unsaid.
bool takesPixels(FuncOp function, unsigned input, const ImageOptions &options);
/// What the options make of such an array's values.
Tensor normalizedPixels(const Tensor &pixels, Value input, const ImageOptions &options);

} // namespace graphkiln::data
