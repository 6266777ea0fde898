#pragma once

#include "lite/Functions.h"

namespace graphkiln::optimizer {

/// Tells which WHILE and IF ops have their subgraphs to themselves, and so may change them.
class Callers {
public:
  explicit Callers(ModuleOp module);

  /// The condition and body of a WHILE, or the two branches of an IF, if nothing else runs them.
  std::optional<std::array<FuncOp, 2>> ownSubgraphs(Operation *op) const;
  bool anyOwnSubgraph() const { return !calledOnce.empty(); }

private:
  llvm::StringMap<FuncOp> calledOnce;
};

} // namespace graphkiln::optimizer
