#pragma once

// PyTorch exports `x.squeeze(1)` as an `If` whose branches differ in rank, and often only one of
// them leaves a model that can run. No .tflite op takes an unknown rank, so when lowering fails,
// each branch of a suspect `If` is tried alone. One is kept only if the other is invalid.

#include "lite/Ops.h"

namespace graphkiln::onnx {

class BranchGuesses {
public:
  /// An `If`: its first graph, and its path.
  using Site = std::pair<const void *, std::string>;

  /// The condition that this attempt assumes.
  std::optional<bool> assumedAt(const Site &site);
  int64_t assumptionsUsed() const { return used; }
  /// Only the first suspect of an attempt counts.
  void suspect(const Site &site);

  /// Calls `attempt` until one succeeds for good reason. Otherwise throws the first error.
  OwnedModule search(function_ref<OwnedModule()> attempt);

private:
  using Assumptions = std::map<Site, bool>;
  struct Outcome;
  Outcome explore(const Assumptions &assumed, function_ref<OwnedModule()> attempt);

  Assumptions assumptions;
  std::optional<Site> firstSuspect;
  int64_t used = 0;
  int attempts = 0;
};

} // namespace graphkiln::onnx
