// Exporters derive a size anew wherever they need it, each time from another tensor. Symbolic
// sizes show which of those computations agree, so that only the first is kept.

#include "lite/Functions.h"
#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// Equal for two values of one function only if they hold the same dynamic sizes.
std::optional<std::vector<uint64_t>> keyOf(Value value) {
  std::optional<Dims> sizes = symbolicInts(value);
  if (!sizes || std::ranges::any_of(*sizes, &Dim::isAnonymous) ||
      std::ranges::all_of(*sizes, &Dim::isStatic))
    return std::nullopt;
  std::vector<uint64_t> key{static_cast<uint64_t>(dtypeOf(value)),
                            static_cast<uint64_t>(rankOf(value))};
  for (const Dim &size : *sizes) {
    key.insert(key.end(), {static_cast<uint64_t>(size.factor()), size.symbols().size()});
    llvm::append_range(key, size.symbols());
  }
  return key;
}

void shareSizes(ModuleOp module) {
  for (auto function : module.getOps<FuncOp>()) {
    std::map<std::vector<uint64_t>, Value> firstWithKey;
    for (Operation &op : function.front()) {
      if (!infoOf(&op))
        continue;
      for (Value result : op.getResults()) {
        std::optional<std::vector<uint64_t>> key = keyOf(result);
        if (!key)
          continue;
        auto [first, isNew] = firstWithKey.try_emplace(std::move(*key), result);
        if (!isNew)
          result.replaceAllUsesWith(first->second);
      }
    }
  }
  removeDeadCode(module);
}

} // namespace

const Pass shareSizesPass("share-sizes", "Computes each dynamic size once", shareSizes);

} // namespace graphkiln::optimizer
