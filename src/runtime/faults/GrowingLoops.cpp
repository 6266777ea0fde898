#include "runtime/faults/GrowingLoops.h"

#include "builder/Builder.h"
#include "lite/Functions.h"

namespace graphkiln::runtime {
namespace {

bool growsFromNothing(Value initial, Value next) {
  lite::Shape before = lite::shapeOf(initial);
  return before.hasRank() && before.rank() > 0 && before[0] == 0 && lite::shapeOf(next) != before;
}

void addChangingValue(lite::WhileOp loop, FuncOp condition, FuncOp body) {
  mlir::OpBuilder inserter(loop);
  Builder b(inserter, loop.getLoc());
  Values operands(loop->getOperands());
  operands.push_back(b.ints(Ints{0}));
  SmallVector<Type> types(loop->getResultTypes());
  types.push_back(lite::tensorType(lite::withNamedDims(b.context(), lite::Shape::anonymous(1)),
                                   b.type(DType::Int32)));
  Values results =
      b.create(lite::WhileOp::info(), operands,
               {{"cond", loop->getAttr("cond")}, {"body", loop->getAttr("body")}}, types);
  loop->replaceAllUsesWith(ArrayRef(results).drop_back());
  loop.erase();

  Operation *terminator = body.front().getTerminator();
  inserter.setInsertionPoint(terminator);
  terminator->insertOperands(terminator->getNumOperands(), b.ints({0, 0}));
  for (FuncOp function : {condition, body}) {
    function.front().addArgument(types.back(), b.currentLocation());
    lite::refreshFunctionType(function);
  }
}

} // namespace

void revealGrowingLoops(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  module.walk([&](lite::WhileOp loop) {
    FuncOp body = lite::functionNamed(loop.getBody(), symbols);
    for (auto [initial, next] : llvm::zip_equal(loop->getOperands(), lite::outputsOf(body)))
      if (growsFromNothing(initial, next))
        return addChangingValue(loop, lite::functionNamed(loop.getCond(), symbols), body);
  });
}

} // namespace graphkiln::runtime
