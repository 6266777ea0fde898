#pragma once

#include "eval/BufferPool.h"
#include "eval/Evaluator.h"
#include "eval/Kernel.h"

#include <map>
#include <random>

namespace graphkiln::eval {

/// A resource variable or a table.
struct Resource {
  Tensor keys, values;
  /// From the bytes of a key to its position.
  llvm::StringMap<int64_t> positions;
};

/// What `Evaluator::reset` clears, but for the state of recurrent ops.
struct Resources {
  /// The id of the resource with this name, which is made if it is new.
  int32_t idOf(StringRef name);
  /// Refuses a tensor that is no handle.
  Resource &operator[](const Tensor &handle);

  llvm::StringMap<int32_t> ids;
  std::vector<Resource> byId;
  llvm::DenseSet<Operation *> initializersRun;
  llvm::DenseMap<Operation *, std::mt19937_64> generators;
};

/// What outlives one kernel call: subgraphs ready to run, state and buffers.
class Runtime {
public:
  explicit Runtime(ModuleOp module);
  Runtime(const Runtime &) = delete;
  Runtime &operator=(const Runtime &) = delete;
  ~Runtime();

  std::vector<Tensor> call(FuncOp function, ArrayRef<Tensor> arguments);

  /// Gives a `lite.variable` new contents. Any other value stays as it is.
  void update(Value state, const Tensor &contents);
  void reset();

  const mlir::SymbolTable symbols;
  Resources resources;
  BufferPool buffers;
  Evaluator::Observer observer;
  /// The number that kernels keep between runs.
  int64_t packedWeights = 0;

private:
  class Program;

  llvm::DenseMap<Operation *, std::unique_ptr<Program>> programs;
  /// Programs point into this.
  std::map<Operation *, Tensor> recurrentState;
  int64_t depth = 0;
  /// Of subgraphs, in the current run.
  int64_t calls = 0;
};

} // namespace graphkiln::eval
