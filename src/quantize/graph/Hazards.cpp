#include "quantize/graph/Hazards.h"

#include "lite/Functions.h"
#include "quantize/graph/Kernels.h"

#include "llvm/ADT/SetVector.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

bool keepsScale(Operation *op) {
  const OpInfo *info = infoOf(op);
  return info && info->quantRule == QuantRule::Shared;
}

/// Whether the assigned value is the variable's own plus something.
bool addsToItself(AssignVariableOp assignment) {
  // Each value is paired with whether an addition lies between it and the assignment.
  llvm::SetVector<std::pair<Value, int>> reached;
  reached.insert({assignment.getValue(), 0});
  for (size_t i = 0; i < reached.size(); ++i) {
    auto [value, hasAdded] = reached[i];
    Operation *op = value.getDefiningOp();
    if (!op)
      continue;
    if (isa<ReadVariableOp>(op) && hasAdded != 0 && variableOf(op) == variableOf(assignment))
      return true;
    bool adds = isa<AddOp, SubOp, AddNOp, SumOp, CumsumOp>(op);
    if (adds || keepsScale(op))
      for (Value operand : realOperands(op))
        reached.insert({operand, adds ? 1 : hasAdded});
  }
  return false;
}

bool saturates(Operation *op) { return isa<LogisticOp, TanhOp, Relu6Op, ReluN1To1Op>(op); }

/// Whether the spans differ too much to share a grid. Those of constant zeros do not count.
bool areMixed(ArrayRef<double> spans) {
  double least = infinity;
  double most = 0;
  for (double span : spans) {
    least = span > 0 ? std::min(least, span) : least;
    most = std::max(most, span);
  }
  return most > mixedScaleRatio * least;
}

bool mixesScales(Operation *op, const Ranges &ranges) {
  std::vector<double> spans;
  if (isa<ConcatenationOp, PackOp>(op)) {
    for (Value operand : realOperands(op))
      spans.push_back(ranges.observed(operand).span());
  } else if (isa<MulOp>(op)) {
    for (Value operand : realOperands(op))
      if (const Tensor *factors = constantOf(operand))
        for (float factor : factors->values<float>())
          spans.push_back(std::abs(factor));
  }
  return areMixed(spans);
}

} // namespace

Hazards findAccumulators(ModuleOp module) {
  llvm::StringSet<> growing;
  module.walk([&](AssignVariableOp assignment) {
    if (isFloat32(assignment.getValue()) && addsToItself(assignment))
      growing.insert(variableOf(assignment).value_or(""));
  });
  llvm::SetVector<Operation *> affected;
  module.walk([&](ReadVariableOp read) {
    if (growing.contains(variableOf(read).value_or("")))
      affected.insert(read);
  });
  for (size_t i = 0; i < affected.size(); ++i) {
    for (Value result : realResults(affected[i]))
      for (Operation *user : result.getUsers())
        if (!saturates(user))
          affected.insert(user);
    for (FuncOp callee : calleesOf(affected[i]))
      affected.insert_range(llvm::make_pointer_range(callee.front()));
  }
  Hazards hazards;
  for (Operation *op : affected)
    hazards[op] = "it depends on a variable that can grow without bound";
  return hazards;
}

Hazards findMixedScales(ModuleOp module, const Ranges &ranges) {
  Hazards hazards;
  for (FuncOp function : entryFunctions(module)) {
    // The ops that hand their operands' scale on to an output.
    llvm::DenseSet<Operation *> tail{&function.front().back()};
    for (Operation &op : llvm::reverse(function.front()))
      if ((keepsScale(&op) || isa<AddOp, MulOp>(op)) &&
          llvm::any_of(op.getUsers(),
                       [&](Operation *user) { return tail.contains(user) && !isa<MulOp>(user); }))
        tail.insert(&op);
    for (Operation &op : function.front()) {
      bool followsHazard = llvm::any_of(op.getOperands(), [&](Value operand) {
        return hazards.contains(operand.getDefiningOp());
      });
      if (tail.contains(&op) && (followsHazard || mixesScales(&op, ranges)))
        hazards[&op] = "an output joins values of very different sizes";
    }
  }
  return hazards;
}

} // namespace graphkiln::quantize
