#include "runtime/faults/GpuFences.h"

#include "lite/Functions.h"
#include "runtime/OpOrder.h"
#include "runtime/Partitions.h"
#include "runtime/Target.h"
#include "runtime/faults/Outputs.h"
#include "runtime/rules/Rules.h"
#include "support/Job.h"
#include "tflite/Format.h"

#include "mlir/IR/IRMapping.h"

namespace graphkiln::runtime {

using namespace lite;

namespace {

constexpr StringRef hidingPrefix = "VALIDATION:";

void hide(FuncOp function) {
  function->setAttr(
      tflite::subgraphNameAttr,
      mlir::StringAttr::get(function.getContext(), hidingPrefix + function.getName()));
}

bool isForGpu(Operation *op) {
  return Target{Device::Gpu}.obstacleTo(op).severity == Obstacle::Severity::None;
}

bool hasFixedShapes(Operation *op) {
  return llvm::all_of(tensorsOf(op), [](Value tensor) { return shapeOf(tensor).isStatic(); });
}

// read_variable(): scalar  ->  reshape(read_variable(): [1]),  and likewise for each assignment
// The runtime allocates a scalar that it reads only as it runs.
void widenScalarVariables(ModuleOp module) {
  auto accesses = opsWhere(module, llvm::IsaPred<ReadVariableOp, AssignVariableOp>);
  auto contentOf = [](Operation *op) { return tensorsOf(op).back(); };
  if (!llvm::all_of(accesses, [&](Operation *op) { return shapeOf(contentOf(op)).hasRank(); }))
    return;
  for (Operation *op : accesses) {
    Value content = contentOf(op);
    if (rankOf(content) != 0)
      continue;
    mlir::OpBuilder inserter(op);
    Builder b(inserter, op->getLoc());
    if (isa<AssignVariableOp>(op)) {
      op->setOperand(1, b.reshape(content, {1}));
      continue;
    }
    Value wide = inserter.clone(*op)->getResult(0);
    wide.setType(tensorType(Shape::of({1}), elementTypeOf(content)));
    content.replaceAllUsesWith(b.reshape(wide, {}));
    op->erase();
  }
}

// x, which leaves its cluster and is read there too  ->  a copy for the readers outside
// The accelerator fuses an op with what follows, and forgets that a step was a result.
void copyLeavingSteps(const Cluster &cluster) {
  llvm::DenseSet<Operation *> inside(cluster.ops.begin(), cluster.ops.end());
  for (Operation *op : cluster.ops) {
    Value step = op->getResult(0);
    if (op->getNumResults() != 1 || isWidenedHalf(step) ||
        (dtypeOf(step) != DType::Float32 && !isQuantized(step)))
      continue;
    auto outside = llvm::filter_to_vector(op->getUsers(),
                                          [&](Operation *user) { return !inside.contains(user); });
    if (outside.empty() || outside.size() == step.getNumUses())
      continue;
    mlir::OpBuilder inserter(op->getNextNode());
    Builder b(inserter, op->getLoc());
    Value copy = copyOnGpu(b, step);
    for (Operation *user : outside)
      user->replaceUsesOfWith(step, copy);
  }
}

/// Moves `run`, which are neighbours, to a new function that an IF calls in their place.
FuncOp outline(ArrayRef<Operation *> run) {
  Operation *last = run.back();
  FuncOp function = addFunction(last->getParentOfType<ModuleOp>(), "part");
  mlir::Block &block = function.front();
  auto inside = mlir::OpBuilder::atBlockEnd(&block);
  mlir::OpBuilder outside(last->getNextNode());
  Builder b(outside, last->getLoc());
  Values operands{b.scalar(1, DType::Bool)};
  mlir::IRMapping captured;
  for (Operation *op : run) {
    for (mlir::OpOperand &use : op->getOpOperands()) {
      Value value = use.get();
      if (value.getParentBlock() == &block)
        continue;
      if (captured.contains(value)) {
      } else if (isWidenedHalf(value)) {
        inside.clone(*value.getDefiningOp()->getOperand(0).getDefiningOp(), captured);
        inside.clone(*value.getDefiningOp(), captured);
      } else if (!isComputed(value)) {
        inside.clone(*value.getDefiningOp(), captured);
      } else {
        captured.map(value, block.addArgument(value.getType(), value.getLoc()));
        operands.push_back(value);
      }
      use.set(captured.lookup(value));
    }
    op->moveBefore(&block, block.end());
  }
  auto isOutside = [&](mlir::OpOperand &use) { return use.getOwner()->getBlock() != &block; };
  Values results;
  for (Operation *op : run)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        results.push_back(result);
  setOutputs(function, results);
  separateOutputs(function);
  auto callee = mlir::FlatSymbolRefAttr::get(function);
  Values calls =
      b.create(IfOp::info(), operands, {{"then_branch", callee}, {"else_branch", callee}},
               SmallVector<Type>(ValueRange(results).getTypes()));
  for (auto [result, call] : llvm::zip(results, calls))
    result.replaceUsesWithIf(call, isOutside);
  return function;
}

/// Each longest sequence of neighbours of which `belongs` holds.
std::vector<std::vector<Operation *>> runsOf(FuncOp function, bool (*belongs)(Operation *)) {
  std::vector<std::vector<Operation *>> runs;
  bool continues = false;
  for (Operation *op : operatorsOf(function)) {
    // Each reader takes its own copy along.
    if (isa<DequantizeOp>(op) && isWidenedHalf(op->getResult(0)))
      continue;
    bool wasInRun = std::exchange(continues, !touchesState(op) && belongs(op));
    if (continues)
      (wasInRun ? runs.back() : runs.emplace_back()).push_back(op);
  }
  return runs;
}

bool isWorthGpu(ArrayRef<Operation *> ops) {
  return llvm::any_of(ops, [](Operation *op) { return multiplyAccumulates(op) && isForGpu(op); });
}

class Fencer {
public:
  explicit Fencer(ModuleOp module) : symbols(module) {}

  void fence(FuncOp function) {
    std::vector<Operation *> ops = operatorsOf(function);
    Operation *culprit = firstDynamicOp(function);
    auto isUnfenceable = [](Operation *op) { return isa<LstmOp>(op) && !isForGpu(op); };
    if (auto found = llvm::find_if(ops, isUnfenceable); !culprit && found != ops.end())
      culprit = *found;
    // A caller resizes its callees, and a visit to the GPU in each step of a loop has to pay.
    bool isUnfitCallee =
        function.isPrivate() && (!llvm::all_of(ops, hasFixedShapes) || !isWorthGpu(ops));
    if (!culprit && !isUnfitCallee) {
      for (const auto &run :
           runsOf(function, [](Operation *op) { return !isForGpu(op) && mayReachGpu(op); }))
        hide(outline(run));
      return;
    }
    if (function.isPublic())
      warn(text("the GPU cannot prepare a graph with ", quote(sourceName(culprit->getLoc())), " (",
                displayName(culprit), "), so it gets only the layers of fixed shapes"));
    hide(function);
    for (const auto &run :
         runsOf(function, [](Operation *op) { return hasFixedShapes(op) && isForGpu(op); }))
      if (isWorthGpu(run))
        outline(run);
  }

  /// Null if every tensor is allocated before the function runs.
  Operation *firstDynamicOp(FuncOp function) {
    if (auto known = dynamicOps.find(function); known != dynamicOps.end())
      return known->second;
    std::vector<Operation *> ops = operatorsOf(function);
    auto found = llvm::find_if(ops, [&](Operation *op) {
      return allocatesAsItRuns(op) ||
             (!isa<CallOnceOp>(op) && llvm::any_of(calleesOf(op, symbols), [&](FuncOp callee) {
               return firstDynamicOp(callee);
             }));
    });
    return dynamicOps[function] = found == ops.end() ? nullptr : *found;
  }

private:
  mlir::SymbolTable symbols;
  llvm::DenseMap<Operation *, Operation *> dynamicOps;
};

void fenceModule(ModuleOp module) {
  widenScalarVariables(module);
  llvm::for_each(predictPartitions(module, Delegate::Gpu).clusters, copyLeavingSteps);
  Fencer fencer(module);
  auto functions = llvm::to_vector(module.getOps<FuncOp>());
  // Before any function is added, which the table of symbols would lack.
  for (FuncOp function : functions)
    fencer.firstDynamicOp(function);
  for (FuncOp function : functions)
    if (!isHiddenFromDelegates(function))
      fencer.fence(function);
  removeDeadCode(module);
}

} // namespace

const Pass fenceOffGpu("fence-off-gpu", "Hide from the GPU what is not known to be right on it",
                       fenceModule);

Value copyOnGpu(Builder &b, Value value) {
  return isQuantized(value) ? b.typedOp<QuantizeOp>(elementTypeOf(value), value) : b.add(value, 0);
}

bool isHiddenFromDelegates(FuncOp function) {
  auto name = function->getAttrOfType<mlir::StringAttr>(tflite::subgraphNameAttr);
  return name && name.getValue().starts_with(hidingPrefix);
}

bool isFence(Operation *op) {
  auto call = dyn_cast<IfOp>(op);
  return call && call.getThenBranch() == call.getElseBranch();
}

} // namespace graphkiln::runtime
