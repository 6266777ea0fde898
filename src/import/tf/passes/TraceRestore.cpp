#include "import/tf/passes/Passes.h"

namespace graphkiln::tf {
namespace {

std::optional<CheckpointKey> keyBehind(Value edge) {
  auto restored = dyn_cast<mlir::OpResult>(skipIdentities(edge));
  if (!restored || !isKind(restored.getOwner(), {"RestoreV2"}))
    return {};
  auto stringIn = [&](size_t input) {
    auto strings = skipIdentities(dataInput(restored.getOwner(), input)).getDefiningOp<ConstOp>();
    if (!strings || strings.getValue().dtype() != DType::String ||
        restored.getResultNumber() >= strings.getValue().size())
      refuse(describe(restored.getOwner()), " does not name its tensors");
    return strings.getValue().values<StringRef>()[restored.getResultNumber()].str();
  };
  return CheckpointKey{stringIn(1), stringIn(2)};
}

} // namespace

SavedState traceRestore(FuncOp restore) {
  SavedState saved;
  for (NodeOp node : restore.getOps<NodeOp>()) {
    if (!isKind(node, {"Assign", "AssignVariableOp", "LookupTableImport", "LookupTableImportV2"}))
      continue;
    Operation *resource = skipIdentities(dataInput(node, 0)).getDefiningOp();
    SmallVector<CheckpointKey, 1> keys;
    for (Value edge : dataInputs(node).drop_front())
      if (std::optional<CheckpointKey> key = keyBehind(edge))
        keys.push_back(*key);
    if (resource && keys.size() == (isTable(resource) ? 2 : 1))
      saved[resourceName(resource)] = keys;
  }
  return saved;
}

void addOriginalsOfCopies(FuncOp restore, SavedState &saved) {
  for (NodeOp node : restore.getOps<NodeOp>()) {
    if (!isKind(node, {"AssignVariableOp"}))
      continue;
    Operation *copy = dataInput(node, 0).getDefiningOp();
    Operation *read = skipIdentities(dataInput(node, 1)).getDefiningOp();
    Operation *original =
        isKind(read, {"ReadVariableOp"}) ? dataInput(read, 0).getDefiningOp() : nullptr;
    if (isVariable(copy) && isVariable(original) && saved.contains(resourceName(copy)))
      saved.try_emplace(resourceName(original), saved.at(resourceName(copy)));
  }
}

} // namespace graphkiln::tf
