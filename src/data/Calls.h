#pragma once

// From named arrays to calls of a model.
//
// A key names an input or output, after `SIGNATURE/` if it is for that one alone, or follows the
// scheme of a recording: `in:NAME` and `out:NAME` for a call, `in1:NAME` for a later one, and
// `in@SIGNATURE:NAME` for a signature.

#include "data/Arrays.h"
#include "data/DataFile.h"
#include "lite/Ops.h"

namespace graphkiln::data {

/// The arrays for one signature. They hold one sample, or several along their first axis.
struct Call {
  FuncOp function;
  /// What follows `in` and `out` in the keys; nothing for plain names.
  std::optional<std::string> tag;
  /// Absent where the data has nothing for a port.
  std::vector<std::optional<StoredArray>> inputs, recorded;
  std::optional<StoredArray> labels;
  /// Says which input has no array; empty if all have one.
  std::string lack;
};

struct CallOptions {
  /// NumPy files, or whatever else `SampleFiles` takes.
  std::vector<std::string> data;
  /// Rows for each call, where the first size is dynamic.
  std::optional<int64_t> batchSize;
  /// Without data: how often each signature is called on seeded inputs.
  int64_t samples = 1;
  uint64_t seed = 0;
};

std::vector<Call> planCalls(ModuleOp module, const CallOptions &options);
/// The calls of `function` among the arrays that some files hold together.
std::vector<Call> callsOf(FuncOp function, ArrayRef<DataFile> files);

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
  /// The same for the name of an array, which may leave out `:0`.
  std::optional<unsigned> findForArray(StringRef name) const {
    return positions.contains(name) ? find(name) : find(text(name, ":0"));
  }

private:
  Ports(FuncOp function, unsigned count, std::string (*keyOf)(FuncOp, unsigned),
        mlir::ArrayAttr attributes);

  std::vector<std::string> keyList;
  llvm::StringMap<unsigned> positions;
};

/// The first function, and those that have a signature.
SmallVector<FuncOp> callableFunctions(ModuleOp module);

} // namespace graphkiln::data
