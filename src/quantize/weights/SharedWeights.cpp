#include "quantize/weights/SharedWeights.h"

#include "builder/Builder.h"
#include "quantize/Grid.h"

#include "llvm/Support/xxhash.h"

#include <map>

namespace graphkiln::quantize {

void shareEqualWeights(ModuleOp module) {
  if (llvm::hasSingleElement(module.getOps<FuncOp>()))
    return;
  std::map<uint64_t, Tensor> firsts;
  for (Operation *op : lite::opsWhere(module, llvm::IsaPred<lite::ConstOp>)) {
    Value value = op->getResult(0);
    const Tensor &weights = *lite::constantOf(value);
    if (!isFloat32(value) || llvm::none_of(op->getUsers(), lite::isLayer))
      continue;
    const Tensor &first =
        firsts.try_emplace(llvm::xxh3_64bits(weights.bytes().str()), weights).first->second;
    if (first.bytes().data() == weights.bytes().data() || !(first == weights))
      continue;
    mlir::OpBuilder inserter(op);
    value.replaceAllUsesWith(Builder(inserter, op->getLoc()).constant(first));
    op->erase();
  }
}

WeightReaders::WeightReaders(ModuleOp module) {
  module.walk([&](lite::ConstOp op) {
    llvm::append_range(readers[lite::constantOf(op)->bytes().data()], op->getUsers());
  });
}

ArrayRef<Operation *> WeightReaders::of(const Layer &layer) const {
  return readers.at(lite::constantOf(layer.filter())->bytes().data());
}

} // namespace graphkiln::quantize
