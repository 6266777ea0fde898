#pragma once

#include "support/Limits.h"
#include "support/Unsupported.h"

#include "llvm/ADT/DenseSet.h"

namespace graphkiln::importer {

/// What a front end that lowers node by node keeps count of, over all graphs of a model.
struct Ledger {
  void countNode() {
    require(++loweredNodes <= limits::nodes, "the model expands to more than ", limits::nodes,
            " nodes");
  }

  /// A body is lowered several times, but each `definition` of a node is counted once.
  void recordRefusal(const void *definition, StringRef op, StringRef node, StringRef reason,
                     StringRef hint) {
    if (refusedNodes.insert(definition).second)
      unsupportedOps.add(op, node, reason);
    if (advice.empty())
      advice = hint;
  }

  UnsupportedOps unsupportedOps;
  /// What the user might try, from the first refusal that has something to say.
  std::string advice;
  int64_t depth = 0;
  bool hasFloat16Weights = false;

private:
  llvm::DenseSet<const void *> refusedNodes;
  int64_t loweredNodes = 0;
};

} // namespace graphkiln::importer
