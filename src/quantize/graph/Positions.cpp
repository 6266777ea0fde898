#include "lite/Functions.h"
#include "quantize/Grid.h"
#include "quantize/graph/Hazards.h"

#include "llvm/ADT/SetVector.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

using ValueSet = llvm::SetVector<Value>;

bool holdsIndices(Value value) {
  return !isAbsent(value) && !isQuantized(value) &&
         (dtypeOf(value) == DType::Int32 || dtypeOf(value) == DType::Int64);
}

/// Whether the operand's elements go into the result's, rather than steering the op.
bool isData(mlir::OpOperand &use) {
  Operation *op = use.getOwner();
  const OpInfo *info = infoOf(op);
  if (!info || isAbsent(use.get()) || dtypeOf(use.get()) == DType::Bool)
    return false;
  return isFloat32(use.get()) || info->role == Role::Binary ||
         isa<ConcatenationOp, PackOp, RangeOp, AddNOp, SelectOp, SelectV2Op>(op) ||
         std::cmp_equal(use.getOperandNumber(), info->typedOperand);
}

/// An integer result that counts or picks, whatever the operand's elements are.
bool isCount(Value value) {
  return holdsIndices(value) &&
         llvm::isa_and_present<ShapeOp, RankOp, ArgMaxOp, ArgMinOp, TopKV2Op, WhereOp,
                               NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(value.getDefiningOp());
}

/// How values pass into and out of loops and branches.
struct Passages {
  explicit Passages(ModuleOp module) {
    mlir::SymbolTable symbols(module);
    module.walk([&](Operation *op) {
      if (!isa<WhileOp, IfOp>(op))
        return;
      for (FuncOp callee : calleesOf(op, symbols)) {
        link(op->getOperands().take_back(callee.getNumArguments()), callee.getArguments());
        auto loop = dyn_cast<WhileOp>(op);
        if (loop && callee.getName() != loop.getBody())
          continue;
        link(outputsOf(callee), op->getResults());
        if (loop) {
          link(outputsOf(callee), callee.getArguments());
          link(callee.getArguments(), op->getResults());
          link(outputsOf(callee), functionNamed(loop.getCond(), symbols).getArguments());
        }
      }
    });
  }

  void link(ValueRange sources, ValueRange targets) {
    for (auto [source, target] : llvm::zip(sources, targets)) {
      onward[source].push_back(target);
      backward[target].push_back(source);
    }
  }

  llvm::DenseMap<Value, Values> onward, backward;
};

void addSources(ValueSet &values, const Passages &passages) {
  for (size_t i = 0; i < values.size(); ++i) {
    Value value = values[i];
    values.insert_range(passages.backward.lookup(value));
    Operation *op = value.getDefiningOp();
    if (!op || isCount(value) || isLayer(op) || callsFunctions(op))
      continue;
    for (mlir::OpOperand &use : op->getOpOperands())
      if (isData(use) && !constantOf(use.get()))
        values.insert(use.get());
  }
}

/// Adds what is computed from `values` and constants alone.
void addDerived(ValueSet &values, const Passages &passages) {
  for (size_t i = 0; i < values.size(); ++i) {
    Value value = values[i];
    values.insert_range(passages.onward.lookup(value));
    for (mlir::OpOperand &use : value.getUses()) {
      Operation *op = use.getOwner();
      // What follows these is bounded, and smooth.
      if (!isData(use) || isLayer(op) || callsFunctions(op) ||
          isa<SinOp, CosOp, LogisticOp, TanhOp, SoftmaxOp>(op))
        continue;
      if (llvm::all_of(op->getOpOperands(), [&](mlir::OpOperand &other) {
            return !isData(other) || constantOf(other.get()) || values.contains(other.get());
          }))
        for (Value result : op->getResults())
          if (dtypeOf(result) != DType::Bool)
            values.insert(result);
    }
  }
}

} // namespace

Positions::Positions(ModuleOp module) {
  addDecisions(module);
  Passages passages(module);
  ValueSet indices, counts;
  module.walk([&](Operation *op) {
    counts.insert_range(llvm::make_filter_range(op->getResults(), isCount));
    if (!infoOf(op) || callsFunctions(op))
      return;
    for (mlir::OpOperand &use : op->getOpOperands())
      if (holdsIndices(use.get()) && !constantOf(use.get()) &&
          (!isData(use) || isa<RangeOp, OneHotOp>(op)))
        indices.insert(use.get());
  });
  addSources(indices, passages);
  indices.remove_if([](Value value) { return !isFloat32(value); });
  sources.insert_range(indices);
  addDerived(indices, passages);
  addDerived(counts, passages);

  ValueSet exact = indices;
  for (Value count : counts)
    if (llvm::isa_and_present<ShapeOp, WhereOp>(count.getDefiningOp()))
      exact.insert(count);
  addDerived(exact, passages);

  for (Value value : llvm::concat<const Value>(indices, counts)) {
    if (!isFloat32(value))
      continue;
    if (Operation *op = value.getDefiningOp(); op && !callsFunctions(op))
      ops.insert(op);
    for (Operation *user : value.getUsers())
      if (counts.contains(value) && !callsFunctions(user))
        ops.insert(user);
  }
  auto isExact = [&](Value value) { return exact.contains(value); };
  for (Operation *op : ops)
    if (llvm::none_of(op->getOperands(), [&](Value v) { return isFloat32(v) && isExact(v); }) &&
        llvm::none_of(op->getResults(), isExact))
      onlyReport.insert(op);
}

} // namespace graphkiln::quantize
