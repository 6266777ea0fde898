// Keeps one of each set of equal constants, and of equal ops on equal operands. MLIR's own CSE
// would tell apart results whose types give the same size two different symbols.

#include "lite/Functions.h"
#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

unsigned hashOf(Operation *op) {
  if (auto constant = dyn_cast<ConstOp>(op))
    return llvm::hash_combine(constant.getType(), constant.getValue());
  return llvm::hash_combine(op->getName(), op->getAttrDictionary(),
                            llvm::hash_combine_range(op->getOperands()));
}

/// With the hash at hand, neither growing the set nor a collision reads an op or its weights.
using HashedOp = std::pair<Operation *, unsigned>;

struct SameComputation : llvm::DenseMapInfo<HashedOp> {
  static unsigned getHashValue(HashedOp key) { return key.second; }

  static bool isEqual(HashedOp first, HashedOp second) {
    auto isMarker = [](HashedOp key) { return key == getEmptyKey() || key == getTombstoneKey(); };
    if (first.second != second.second || isMarker(first) || isMarker(second))
      return first == second;
    Operation *a = first.first;
    Operation *b = second.first;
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
    llvm::DenseSet<HashedOp, SameComputation> seen;
    for (Operation &op : llvm::make_early_inc_range(function.front())) {
      if (!isMergeable(&op))
        continue;
      auto [earlier, isNew] = seen.insert({&op, hashOf(&op)});
      if (isNew)
        continue;
      op.replaceAllUsesWith(earlier->first);
      op.erase();
    }
    refreshFunctionType(function);
  }
}

} // namespace

const Pass mergeDuplicatesPass("merge-duplicates", "Computes and stores equal things once",
                               mergeDuplicates);

} // namespace graphkiln::optimizer
