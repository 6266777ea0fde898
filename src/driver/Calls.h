#pragma once

// From named arrays to calls of a model.
//
// A key is the name of an input or output, or follows the scheme of a recording: `in:NAME` and
// `out:NAME` for a call, `in1:NAME` for a later one, and `in@SIGNATURE:NAME` for a signature.

#include "data/Arrays.h"
#include "driver/Settings.h"
#include "lite/Ops.h"

namespace graphkiln {

/// The arrays for one signature. They hold one sample, or several along their first axis.
struct Call {
  FuncOp function;
  /// What follows `in` and `out` in the keys; nothing for plain names.
  std::optional<std::string> tag;
  std::vector<Tensor> inputs;
  /// Absent where an output was not recorded.
  std::vector<Tensor> recorded;
};

/// `--data`, `--batch-size`, `--samples`, `--seed` and `--threads`.
const FlagGroup &callFlags();
/// Gives the current job the number of threads in `--threads`.
void useThreads(const Settings &settings);

/// The calls that the files in `--data` describe, in order. Without any, each
/// signature is called `defaultSamples` times, or as often as `--samples` says, on seeded inputs.
std::vector<Call> planCalls(ModuleOp module, const Settings &settings, int64_t defaultSamples);

/// The key that an output of `call` has in a file.
std::string outputKey(const Call &call, unsigned output);

/// The inputs or the outputs of a function.
class Ports {
public:
  static Ports inputsOf(FuncOp function);
  static Ports outputsOf(FuncOp function);

  const std::vector<std::string> &keys() const { return keyList; }
  /// The position of the one that has `name` as its key, or else as the name of its tensor.
  std::optional<unsigned> find(StringRef name) const;

private:
  Ports(FuncOp function, unsigned count, std::string (*keyOf)(FuncOp, unsigned),
        mlir::ArrayAttr attributes);

  std::vector<std::string> keyList;
  llvm::StringMap<unsigned> positions;
};

/// The first function, and those that have a signature.
SmallVector<FuncOp> callableFunctions(ModuleOp module);

/// Refuses a model with ops that cannot be evaluated, naming them.
void requireKernels(ModuleOp module);

} // namespace graphkiln
