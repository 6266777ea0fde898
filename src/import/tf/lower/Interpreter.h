#pragma once

#include "import/SourceOptions.h"
#include "import/tf/lower/Step.h"
#include "support/ModelFiles.h"

namespace graphkiln::tf {

/// Lowers a function by running it on items: each node builds the `lite` ops that compute it.
class Interpreter {
public:
  Interpreter(ModuleOp graph, const ModelFiles &files, const SourceOptions &options)
      : files(files), options(options), symbols(graph) {}

  /// For a function that runs only `once`, it frees each weight when its last reader is lowered.
  Items run(Builder &b, FuncOp function, ArrayRef<Item> arguments, bool once = false);
  /// Runs the initialiser, of which only the contents of resources remain.
  void initialize(Builder &b, FuncOp initializer);
  /// Accounts for the functions of a node whose condition failed.
  Items skip(const Step &step, const Failure &failure);

  /// Reads a reference variable, and refuses anything else that is not a tensor.
  Value tensorOf(Builder &b, const Item &item);
  Resource &resourceFor(Operation *node);
  /// Numbers the resource, if this is its first use at run time.
  int64_t runtimeIdOf(Resource &resource);
  ArrayRef<Resource *> runtimeResources() const { return numbered; }

  /// Makes the conversion fail in the end.
  void need(const Failure &failure);
  void throwIfFailed() const;

  bool isInitializing() const { return initializing != nullptr; }
  /// Refuses a write by the initialiser that may or may not happen.
  void requireUnconditional(Builder &b) const;

  const ModelFiles &files;
  const SourceOptions &options;
  const mlir::SymbolTable symbols;
  Float64Values float64;

private:
  class Frame;

  Items lowerNode(Builder &b, NodeOp node, ArrayRef<Item> inputs);
  Items applyRule(const Step &step);
  Failure record(Operation *node, const Error &error);
  void failEffects(StringRef kind, const Step &step, const Failure &failure);

  std::map<std::string, Resource> resources;
  std::vector<Resource *> numbered;
  /// The reason for each node that is not supported; empty if its op is unknown.
  llvm::MapVector<Operation *, std::string> refused;
  Failure needed;
  mlir::Block *initializing = nullptr;
  int64_t steps = 0;
  int64_t depth = 0;
};

/// Whether the options or a plugin let an op of this kind be written as it is.
bool canPassThrough(const SourceOptions &options, StringRef kind);

/// Writes a node as a Flex op or a custom op, and refuses it if neither is allowed.
Items passThrough(const Step &step);

/// Lowers a structured graph without control edges, and takes the values of its constants.
OwnedModule lowerToLite(ModuleOp graph, const ModelFiles &files, const SourceOptions &options);

/// False for an op that changes state, and for an unknown one.
bool isEffectFree(StringRef kind);

} // namespace graphkiln::tf
