#pragma once

#include "driver/Options.h"
#include "import/Source.h"

namespace graphkiln {

/// A model as it is, with those who run it. LiteRT can run only the whole of a .tflite file.
struct Runnable {
  Runnable(const Source &source, const RunOptions &options, ArrayRef<check::Kernels> kernels);
  Runnable(const Runnable &) = delete;
  Runnable &operator=(const Runnable &) = delete;

  std::unique_ptr<MLIRContext> context = lite::makeContext();
  check::File file;
  std::optional<check::Judges> judges;
};

} // namespace graphkiln
