#include "optimize/Affine.h"

#include "llvm/ADT/SetVector.h"

namespace graphkiln::optimizer {

SmallVector<Operation *> rawFeatureScaling(Operation *op, double ratio) {
  constexpr size_t mostOps = 1024;
  std::optional<Affine> affine = isa<MulOp, DivOp>(op) ? matchAffine(op) : std::nullopt;
  if (!affine)
    return {};
  double least = std::numeric_limits<double>::infinity(), largest = 0;
  for (double factor : affine->scale) {
    least = factor == 0 ? least : std::min(least, std::abs(factor));
    largest = std::max(largest, std::abs(factor));
  }
  if (largest <= ratio * least)
    return {};

  llvm::SetVector<Operation *, SmallVector<Operation *>> ops;
  ops.insert(op);
  for (size_t i = 0; i < ops.size(); ++i) {
    const OpInfo *info = infoOf(ops[i]);
    bool keepsFeatures =
        info && (info->role == Role::Movement || isa<CastOp>(ops[i]) || matchAffine(ops[i]));
    if (!keepsFeatures || i > mostOps)
      return {};
    for (Value operand : ops[i]->getOperands())
      if (operand.getDefiningOp() && !constantOf(operand) && !isAbsent(operand) &&
          isFloat(dtypeOf(operand)))
        ops.insert(operand.getDefiningOp());
  }
  return ops.takeVector();
}

} // namespace graphkiln::optimizer
