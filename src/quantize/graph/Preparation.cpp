#include "lite/Functions.h"
#include "quantize/Grid.h"
#include "quantize/Steps.h"
#include "quantize/graph/Decisions.h"
#include "quantize/weights/SharedWeights.h"
#include "runtime/rewrites/Groups.h"
#include "support/Limits.h"

#include "mlir/IR/IRMapping.h"

#include <deque>

namespace graphkiln::quantize {
namespace {

using namespace lite;

Value widenedConstant(Builder &b, Value stored) {
  return b.constant(realValues(*constantOf(stored), stored.getType()).convertedTo(DType::Float32));
}

// dequantize(const)  ->  const
LogicalResult widenStoredWeights(DequantizeOp op, Rewriter &r) {
  if (!constantOf(op.getInput()))
    return r.decline("the input is computed");
  return r.replaceWith(widenedConstant(r, op.getInput()));
}

// op(float, quantised const)  ->  op(float, const)
LogicalResult widenHybridWeights(Operation *op, Rewriter &r) {
  auto isPacked = [](Value value) { return constantOf(value) && isQuantized(value); };
  if (!infoOf(op) || isa<DequantizeOp, WhileOp, IfOp>(op) || op->getNumResults() == 0 ||
      !isFloat32(op->getResult(0)) || llvm::none_of(op->getOperands(), isPacked))
    return r.decline("not a hybrid op");
  Values operands;
  for (Value operand : op->getOperands())
    operands.push_back(isPacked(operand) ? widenedConstant(r, operand) : operand);
  return r.replaceWith(r.recreate(op, operands));
}

// square(x)  ->  mul(x, x)
LogicalResult squareAsProduct(SquareOp op, Rewriter &r) {
  if (!isFloat32(op))
    return r.decline("not float32");
  return r.replaceWith(r.mul(op.getInput(), op.getInput()));
}

// neg(x)  ->  mul(x, -1)
LogicalResult negationAsProduct(NegOp op, Rewriter &r) {
  if (!isFloat32(op))
    return r.decline("not float32");
  return r.replaceWith(r.mul(op.getInput(), -1));
}

// div(x, c)  ->  mul(x, 1 / c)
LogicalResult divisionAsProduct(DivOp op, Rewriter &r) {
  if (!isFloat32(op) || !constantOf(op.getRhs()))
    return r.decline("not float32 by a constant");
  if (leadsToTree(op))
    return r.decline("other rounding could take another branch of a tree");
  return r.replaceWith(
      r.op<MulOp>({op.getLhs(), r.div(1, op.getRhs())}, {{"activation", op.getActivation()}}));
}

// add_n(a, b, c)  ->  add(add(a, b), c)
LogicalResult sumAsAdditions(AddNOp op, Rewriter &r) {
  return isFloat32(op) ? runtime::addInPairs(op, r) : r.decline("not float32");
}

// cast(cast(x) to float16) to float32  ->  x
// A mixed-precision model rounds so between its layers, by less than any grid will.
LogicalResult dropHalfRounding(CastOp op, Rewriter &r) {
  auto narrowing = op.getInput().getDefiningOp<CastOp>();
  if (!isFloat32(op) || !narrowing ||
      !llvm::is_contained({DType::Float16, DType::BFloat16}, dtypeOf(narrowing)))
    return r.decline("it widens no cast to a 16-bit float");
  return r.replaceWith(r.cast(narrowing.getInput(), DType::Float32));
}

// average_pool(x) over the whole image  ->  mean(x)
// A pool must keep its input's grid. A mean has its own, and averages span far less.
LogicalResult globalPoolAsMean(AveragePool2DOp op, Rewriter &r) {
  Shape shape = shapeOf(op.getInput());
  if (!isFloat32(op) || op.getActivation() != Activation::None || op.getPadding() != Padding::Valid)
    return r.decline("not a plain float32 pool");
  if (!shape.hasRank() || shape[1] != op.getFilterHeight() || shape[2] != op.getFilterWidth())
    return r.decline("the window is not the whole image");
  return r.replaceWith(r.reduce<MeanOp>(op.getInput(), {1, 2}, /*keepDims=*/true));
}

const Rewrite widenStored("widen-weights", "widen-stored-weights", widenStoredWeights);
const Rewrite widenHybrid("widen-weights", "widen-hybrid-weights", widenHybridWeights);
const Rewrite square("integer-forms", "square-as-product", squareAsProduct);
const Rewrite negation("integer-forms", "negation-as-product", negationAsProduct);
const Rewrite division("integer-forms", "division-as-product", divisionAsProduct);
const Rewrite sum("integer-forms", "sum-as-additions", sumAsAdditions);
const Rewrite halfRounding("integer-forms", "drop-half-rounding", dropHalfRounding);
const Rewrite globalPool("integer-forms", "global-pool-as-mean", globalPoolAsMean);

/// Each call then has ranges of its own.
void separateCallees(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  std::deque<FuncOp> pending;
  llvm::append_range(pending, entryFunctions(module));
  llvm::DenseSet<Operation *> called;
  int64_t copiedOps = 0;
  for (; !pending.empty(); pending.pop_front()) {
    for (Operation &op : pending.front().front()) {
      for (mlir::NamedAttribute attribute : op.getAttrDictionary()) {
        auto name = dyn_cast<mlir::FlatSymbolRefAttr>(attribute.getValue());
        if (!name)
          continue;
        FuncOp callee = functionNamed(name.getValue(), symbols);
        bool isFirstCall = !callee.isPublic() && called.insert(callee).second;
        // An initialiser takes and gives nothing, and must run once however many call it.
        if (!isFirstCall && isa<CallOnceOp>(op))
          continue;
        if (!isFirstCall) {
          copiedOps += std::ssize(callee.front().getOperations());
          require(copiedOps <= limits::nodes,
                  "with a copy of a subgraph for each call, the model has more than ",
                  limits::nodes, " nodes");
          FuncOp copy = addFunction(module, name.getValue());
          symbols.insert(copy);
          mlir::IRMapping mapping;
          copy.getBody().getBlocks().clear();
          callee.getBody().cloneInto(&copy.getBody(), mapping);
          refreshFunctionType(copy);
          op.setAttr(attribute.getName(), mlir::FlatSymbolRefAttr::get(copy.getNameAttr()));
          callee = copy;
        }
        pending.push_back(callee);
      }
    }
  }
}

} // namespace

void prepare(ModuleOp module, bool forIntegerActivations) {
  applyRewrites(module, {"widen-weights"});
  if (forIntegerActivations)
    applyRewrites(module, {"integer-forms"});
  removeDeadCode(module);
  separateCallees(module);
  shareEqualWeights(module);
}

} // namespace graphkiln::quantize
