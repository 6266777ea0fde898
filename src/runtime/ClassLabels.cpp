#include "runtime/ClassLabels.h"

#include "builder/Builder.h"
#include "lite/Classes.h"
#include "lite/Functions.h"
#include "support/Job.h"

namespace graphkiln::runtime {
using namespace lite;

void numberClassLabels(ModuleOp module) {
  FuncOp entry = entryFunctions(module).front();
  Operation *end = entry.front().getTerminator();
  for (mlir::OpOperand &output : end->getOpOperands()) {
    if (dtypeOf(output.get()) != DType::String || !shapeOf(output.get()).isStatic())
      continue;
    Operation *op = output.get().getDefiningOp();
    while (llvm::isa_and_present<ReshapeOp, ExpandDimsOp, SqueezeOp>(op))
      op = op->getOperand(0).getDefiningOp();
    const Tensor *names =
        llvm::isa_and_present<GatherOp>(op) ? constantOf(op->getOperand(0)) : nullptr;
    if (!names || names->rank() != 1)
      continue;
    mlir::OpBuilder inserter(end);
    Builder b(inserter, op->getLoc());
    entry.setResultAttr(output.getOperandNumber(), classesAttr,
                        inserter.getStrArrayAttr(names->values<StringRef>()));
    output.set(b.reshape(b.cast(op->getOperand(1), DType::Int32), shapeOf(output.get()).sizes()));
    warn(text("Micro has no strings, so ", quote(outputName(entry, output.getOperandNumber())),
              " gives the position of its class, from 0"));
  }
  refreshFunctionType(entry);
  removeDeadCode(module);
}

} // namespace graphkiln::runtime
