#pragma once

// The check that `convert` makes of its own result.

#include "check/SelfCheck.h"
#include "quantize/Quantizer.h"
#include "runtime/Target.h"
#include "tflite/Writer.h"

namespace graphkiln::check {

struct Options {
  enum class When : uint8_t { IfAffordable, Always, Never };
  When when = When::IfAffordable;
  /// The path of libLiteRt.so.
  std::optional<std::string> litert;
};

/// The kernels that a file for `device` must be right on.
SmallVector<Kernels, 2> kernelsFor(runtime::Device device);

struct Verdict : Outcome {
  /// What `largestError` is of, such as `the file`.
  StringRef subject = "the file";
  /// `litert` or `evaluator`, and that for a person; empty if the file was not run.
  std::string runner, judges;
};

/// The file is compared with the source. Where the numbers change on purpose in between, the graph
/// is compared before they do, and the file with the graph afterwards.
class Check {
public:
  /// `source` is as it was imported.
  Check(ModuleOp source, Options options, runtime::Device device);

  void beforeRounding(ModuleOp graph, StringRef subject);
  /// Runs `image`, which `graph` was written as, and puts the bytes that were run in its place.
  void judge(ModuleOp graph, tflite::FileImage &image, ArrayRef<quantize::Example> samples);
  /// After `judge`: the file against the float model, on the kernels that do worst. Nothing without
  /// samples.
  std::optional<quantize::Measurement> measure(const quantize::Result &quantized);

  const Verdict &verdict() const { return result; }

private:
  Options options;
  runtime::Device device;
  /// Null once it has been compared, or if it is not to be.
  OwnedModule source;
  bool isWanted = false;
  File file;
  std::optional<Judges> judges;
  Verdict result;
};

} // namespace graphkiln::check
