// Keeps one of each set of equal constants, and of equal ops on equal operands. MLIR's own CSE
// would tell apart results whose types give the same size two different symbols.

#include "lite/Functions.h"
#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

struct SameComputation : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    if (auto constant = dyn_cast<ConstOp>(op))
      return llvm::hash_combine(constant.getType(), constant.getValue());
    return llvm::hash_combine(op->getName(), op->getAttrDictionary(),
                              llvm::hash_combine_range(op->getOperands()));
  }

  static bool isEqual(Operation *a, Operation *b) {
    auto isMarker = [](Operation *op) { return op == getEmptyKey() || op == getTombstoneKey(); };
    if (a == b || isMarker(a) || isMarker(b))
      return a == b;
    auto sameElements = [](Value x, Value y) { return elementTypeOf(x) == elementTypeOf(y); };
    if (a->getName() != b->getName() || a->getAttrDictionary() != b->getAttrDictionary() ||
        !llvm::equal(a->getOperands(), b->getOperands()) ||
        !llvm::equal(a->getResults(), b->getResults(), sameElements))
      return false;
    return !isa<ConstOp>(a) || cast<ConstOp>(a).getValue() == cast<ConstOp>(b).getValue();
  }
};

bool isMergeable(Operation *op) {
  return isa<ConstOp, NoneOp>(op) || (infoOf(op) && mlir::isMemoryEffectFree(op));
}

void mergeDuplicates(ModuleOp module) {
  for (auto function : module.getOps<FuncOp>()) {
    llvm::DenseSet<Operation *, SameComputation> seen;
    for (Operation &op : llvm::make_early_inc_range(function.front())) {
      if (!isMergeable(&op))
        continue;
      auto [first, isNew] = seen.insert(&op);
      if (isNew)
        continue;
      op.replaceAllUsesWith(*first);
      op.erase();
    }
    refreshFunctionType(function);
  }
}

} // namespace

const Pass mergeDuplicatesPass("merge-duplicates", "Computes and stores equal things once",
                               mergeDuplicates);

} // namespace graphkiln::optimizer
