// IF prepares both branches, and WHILE its body, for the shapes at hand, even if they never run and
// cannot take those shapes. WHILE also overlooks a first axis that goes from 0 to 1 or back, and
// then fails. This holds for every release from 2.14.
//
// Preparation stops at the first op whose result has a size that depends on data, and goes on once
// that op has run. WHILE then expects any shape to change. So each such subgraph with an open size
// begins with a UNIQUE of one number.

#include "lite/Functions.h"
#include "runtime/faults/GpuFences.h"
#include "runtime/faults/OpenSizes.h"
#include "runtime/faults/Passes.h"

namespace graphkiln::runtime {

using namespace lite;

namespace {

void deferPreparation(FuncOp function) {
  auto inserter = mlir::OpBuilder::atBlockBegin(&function.front());
  Builder b(inserter, function.getLoc());
  // The builder would fold it.
  Type integer = b.type(DType::Int32);
  mlir::OperationState state(function.getLoc(), UniqueOp::getOperationName());
  state.addOperands(b.ints(0));
  state.addAttribute("index_type", defaultOptionAttr(b.context(), UniqueOp::info().options[0]));
  state.addTypes({tensorType(Shape::anonymous(1), integer), tensorType({1}, integer)});
  inserter.create(state);
}

void deferOpenSubgraphs(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  llvm::DenseSet<Operation *> seen;
  auto defer = [&](StringRef name) {
    FuncOp function = functionNamed(name, symbols);
    if (llvm::any_of(function.getArguments(), hasOpenSize) && seen.insert(function).second)
      deferPreparation(function);
  };
  for (FuncOp function : module.getOps<FuncOp>()) {
    for (WhileOp loop : function.getOps<WhileOp>())
      defer(loop.getBody());
    for (IfOp choice : function.getOps<IfOp>()) {
      if (isFence(choice))
        continue;
      defer(choice.getThenBranch());
      defer(choice.getElseBranch());
    }
  }
}

} // namespace

const Pass deferSubgraphs("defer-subgraphs",
                          "Keep the runtime from preparing a branch or a loop before it runs",
                          deferOpenSubgraphs);

} // namespace graphkiln::runtime
