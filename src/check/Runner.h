#pragma once

// Runs a file's bytes: on the evaluator, which needs nothing, or on LiteRT itself.

#include "eval/Evaluator.h"
#include "support/ChildProcess.h"

namespace graphkiln::check {

/// The bytes of a .tflite file, and the module that they are read as.
struct File {
  Bytes content;
  OwnedModule module;
};

/// For a file that graphkiln has made, and so must be able to read.
File readBack(MLIRContext &context, Bytes content);

using Tensors = std::vector<Tensor>;

/// Quantised inputs are their stored integers.
struct Invocation {
  FuncOp function;
  Tensors inputs;
};

/// State lasts from one invocation to the next.
class Runner {
public:
  virtual ~Runner() = default;

  /// `the evaluator`, `LiteRT with XNNPACK` and so on.
  virtual StringRef name() const = 0;
  virtual bool isLiteRt() const { return false; }
  /// The work may go on while the caller does other things. Without invocations it only loads.
  virtual void start(ArrayRef<Invocation> invocations) = 0;
  /// The outputs of each. Only LiteRT is held to the limit; the evaluator counts its steps.
  virtual std::vector<Tensors> finish(Seconds timeLimit) = 0;
  /// Drops what was started, and the state.
  virtual void reset() = 0;
  /// LiteRT shows nothing.
  virtual void setObserver(const eval::Evaluator::Observer & /*observer*/) {}

  Tensors run(Invocation invocation, Seconds timeLimit) {
    start(invocation);
    return finish(timeLimit).front();
  }
};

std::unique_ptr<Runner> evaluatorRunner(ModuleOp module);

enum class Kernels : uint8_t { Xnnpack, Builtin, Reference };

/// Those who judge a file.
struct Judges {
  /// LiteRT from `library`, once with each of `kernels`. The evaluator stands in where there is no
  /// library, or the file needs more than that has, such as a custom op.
  Judges(const File &file, const std::optional<std::string> &library, ArrayRef<Kernels> kernels);
  /// The evaluator, on a model that is no file yet.
  explicit Judges(ModuleOp module);

  bool areLiteRt() const { return runners.front()->isLiteRt(); }
  /// `litert` or `evaluator`.
  StringRef key() const { return areLiteRt() ? "litert" : "evaluator"; }

  ModuleOp module;
  SmallVector<std::unique_ptr<Runner>, 2> runners;
  /// Who they are, and why not LiteRT.
  std::string description;
};

/// Why LiteRT's library cannot run a sound file of `module`; empty if it can.
std::string whyLiteRtCannotJudge(ModuleOp module);

/// Runs `file`, which must outlive it, in a child process. A `File` error means that `library`
/// cannot be used, and a `Check` error that LiteRT has failed on the file.
std::unique_ptr<Runner> liteRtRunner(const File &file, std::string library, Kernels kernels,
                                     unsigned threads);

} // namespace graphkiln::check
