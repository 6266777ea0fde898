#pragma once

// The functions and records of libLiteRt.so, which comes without headers.

#include "support/Error.h"
#include "support/System.h"

#include <array>

namespace graphkiln::check::litert {

using Handle = void *;
using Status = int;

class Library {
public:
  /// Refuses a file that is no LiteRT, or one whose functions take other arguments.
  explicit Library(const std::string &path);

  /// Calls `LiteRtNAME`, whose parameters must have the types of `arguments`.
  template <typename... Arguments> bool succeeds(StringRef name, Arguments... arguments) {
    return reinterpret_cast<Status (*)(Arguments...)>(find(name))(arguments...) == 0;
  }
  /// For a function whose failure has nothing to do with the model.
  template <typename... Arguments> void call(StringRef name, Arguments... arguments) {
    if (!succeeds(name, arguments...))
      refuseLibrary(text("its LiteRt", name, " fails"));
  }
  /// For a function that gives its result through its last parameter.
  template <typename Result = Handle, typename... Arguments>
  Result get(StringRef name, Arguments... arguments) {
    Result result{};
    call(name, arguments..., &result);
    return result;
  }

private:
  void *find(StringRef name);
  [[noreturn]] void refuseLibrary(StringRef why) const;

  std::string path;
  SharedLibrary library;
};

enum class Storage : int { Arena = 2, Dynamic = 4, Constant = 5, Buffer = 8 };

/// The interpreter's record of a tensor.
struct Slot {
  int type;
  char *data;
  /// The rank, and then the sizes.
  int *dims;
  std::array<int, 2> quantization;
  Storage storage;
  size_t bytes;
  std::array<char, 64> unused;
};

/// The interpreter's record of a subgraph.
struct Context {
  std::array<Handle, 2> unusedFirst;
  Slot *tensors;
  Handle unusedSecond;
  Status (*resize)(Context *, Slot *, int *dims);
  std::array<Handle, 18> unusedThird;
  Status (*acquire)(Context *, int subgraph, Context **);
  Status (*release)(Context *, int subgraph);
};

struct Delegate {
  Handle data;
  Status (*prepare)(Context *, Delegate *);
  std::array<Handle, 3> buffers{};
  int64_t allowsDynamicTensors = 1;
  Handle builder = nullptr;
};

struct Layout {
  uint32_t rank;
  std::array<int32_t, 16> sizesAndStrides;
};

struct TensorType {
  int elementType;
  Layout layout;
};

/// The profiler's record.
struct Event {
  const char *name;
  enum : int { Op = 2, DelegateKernel = 8 } kind;
  uint64_t start, microseconds;
  std::array<size_t, 6> unusedMemory;
  int64_t position, subgraph;
  int unusedSource;
};

struct EnvironmentOption {
  int tag;
  alignas(8) int kind;
  int64_t value;
};

} // namespace graphkiln::check::litert
