#include "import/tf/passes/WriteBacks.h"

#include "import/EmbeddedFormat.h"

namespace graphkiln::tf {

Value WriteBacks::inputBehind(mlir::OpResult output) {
  Operation *op = output.getOwner();
  int64_t position = output.getResultNumber();
  if (isKind(op, {"XlaCallModule"})) {
    auto [entry, isNew] = passedOn.try_emplace(op);
    auto platforms = settingOf<mlir::ArrayAttr>(op, "platforms");
    try {
      if (isNew)
        entry->second = importer::EmbeddedFormat::named("stablehlo")
                            .inputsPassedOn(Bytes::copyOf(stringSetting(op, "module")),
                                            platforms ? platforms.size() : 0);
    } catch (const Error &) {
      // Its lowering will say what is wrong, if the node is needed.
    }
    position = position < std::ssize(entry->second) ? entry->second[position] : -1;
  } else if (!isKind(op, {"Identity", "IdentityN", "PreventGradient", "EnsureShape"})) {
    return {};
  }
  return position >= 0 && position < std::ssize(dataInputs(op)) ? dataInputs(op)[position]
                                                                : Value();
}

Value WriteBacks::sourceOf(Operation *assignment) {
  if (!isKind(assignment, {"AssignVariableOp"}))
    return {};
  for (Value edge = dataInput(assignment, 1); llvm::isa_and_present<mlir::OpResult>(edge);
       edge = inputBehind(cast<mlir::OpResult>(edge)))
    if (isKind(edge.getDefiningOp(), {"ReadVariableOp"}))
      return dataInput(edge.getDefiningOp(), 0);
  return {};
}

} // namespace graphkiln::tf
