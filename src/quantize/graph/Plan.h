#pragma once

#include "quantize/Options.h"
#include "quantize/graph/Hazards.h"
#include "quantize/graph/WideOps.h"

namespace graphkiln::quantize {

struct Choice {
  Precision precision;
  /// Why an op that was to have integer activations has not.
  std::string reason;
};

/// The precision of each op that computes with float32, in the module's order.
using Plan = llvm::MapVector<Operation *, Choice>;

/// Precisions to use in place of the model's.
using Wishes = llvm::DenseMap<Operation *, Precision>;

/// What the report calls an op: its source node, or failing that its kind.
std::string layerName(Operation *op);

/// The plan that leaves the float ops of a quantisation-aware model as they are.
Plan planOfFloatOps(ModuleOp module);

/// Decides what each op runs in, given what is wished for and what is possible.
class Planner {
public:
  /// Refuses an override that matches nothing, and ports too narrow for what they hold.
  Planner(ModuleOp module, const Options &options, const Ranges &ranges);

  Plan plan(const Wishes &wishes) const;
  /// The ops that wishes apply to. The rest follow their neighbours, or are overridden.
  std::vector<Operation *> adjustableOps() const;
  const Hazards &mixedScales() const { return mixed; }

private:
  void applyOverrides();
  Choice settle(Operation *op, Precision wished) const;
  bool staysWide(Operation *op) const;
  std::string whyNotInteger(Operation *op, Precision precision) const;
  void refuseLossyPorts(ModuleOp module) const;
  void protectPoles(Plan &plan) const;
  void raiseFollowers(Plan &plan) const;
  void unifyVariables(Plan &plan) const;

  const Options &options;
  const Ranges &ranges;
  mlir::SymbolTable symbols;
  std::vector<Operation *> ops;
  Wishes overridden;
  Hazards accumulators;
  Hazards mixed;
  Hazards steep;
  Hazards raw;
  Positions positions;
  WideOps wide;
  bool passesHandles = false;
};

} // namespace graphkiln::quantize
