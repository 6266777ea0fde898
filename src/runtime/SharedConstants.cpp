#include "runtime/SharedConstants.h"

#include "builder/Builder.h"
#include "lite/Functions.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

void copySharedConstants(ModuleOp module, const Target &target) {
  constexpr int64_t mostBytes = 1024;
  auto isLeftOut = [&](Operation *op) {
    return isOperator(op) && target.obstacleTo(op).severity != Obstacle::Severity::None;
  };
  for (FuncOp function : module.getOps<FuncOp>()) {
    for (DequantizeOp op : function.getOps<DequantizeOp>()) {
      Value shared = op.getOutput();
      if (!constantOf(op.getInput()) || bytesOf(shared) > mostBytes || shared.hasOneUse())
        continue;
      auto outside = llvm::filter_to_vector(op->getUsers(), isLeftOut);
      if (outside.empty() || outside.size() == shared.getNumUses())
        continue;
      if (std::optional<Tensor> tensor = computeConstant(shared)) {
        mlir::OpBuilder inserter(op);
        Value copy = Builder(inserter, op.getLoc()).constant(*tensor);
        for (Operation *user : outside)
          user->replaceUsesOfWith(shared, copy);
      }
    }
  }
}

} // namespace graphkiln::runtime
