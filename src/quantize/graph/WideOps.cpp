#include "quantize/graph/WideOps.h"

#include "lite/Functions.h"
#include "quantize/Layer.h"
#include "quantize/graph/Kernels.h"

#include "llvm/ADT/SetVector.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

/// Epsilons, clamps and reshapes lie between the ops that make a norm or attention recognisable.
constexpr int mostOpsBetween = 4;

bool averagesSquaresOfRows(MeanOp mean) {
  Operation *square = mean.getInput().getDefiningOp();
  Shape shape = shapeOf(mean.getInput());
  std::optional<Ints> axes = constantInts(mean.getAxes());
  if (!square || !axes || !shape.hasRank() ||
      !(isa<SquareOp, SquaredDifferenceOp, PowOp>(square) ||
        (isa<MulOp>(square) && square->getOperand(0) == square->getOperand(1))))
    return false;
  int64_t last = shape.rank() - 1;
  while (last > 0 && shape[last] == 1)
    --last;
  return llvm::is_contained(*axes, last) || llvm::is_contained(*axes, last - shape.rank());
}

bool isRowVariance(Value value, int depth = 0) {
  Operation *op = value.getDefiningOp();
  if (auto mean = llvm::dyn_cast_if_present<MeanOp>(op))
    return averagesSquaresOfRows(mean);
  return depth < mostOpsBetween &&
         llvm::isa_and_present<AddOp, SubOp, MulOp, MaximumOp, ReluOp, ReshapeOp>(op) &&
         llvm::any_of(realOperands(op), [&](Value v) { return isRowVariance(v, depth + 1); });
}

bool weighsValues(Operation *op, int depth = 0) {
  return depth < mostOpsBetween &&
         llvm::any_of(
             op->getUsers(),
             [&](Operation *user) {
               return isa<BatchMatMulOp>(user) ||
                      (isa<ReshapeOp, TransposeOp, MulOp, SelectV2Op>(user) &&
                       weighsValues(user, depth + 1));
             });
}

bool liesBetweenLayers(Operation *op) {
  return op && infoOf(op) && !Layer::of(op) && !callsFunctions(op) &&
         (infoOf(op)->quantRule != QuantRule::Special || isa<EmbeddingLookupOp>(op));
}

/// Ops that pass floats to each other with no layer between.
struct Stretch {
  explicit Stretch(Operation *first) {
    ops.insert(first);
    for (size_t i = 0; i < ops.size(); ++i) {
      for (Value operand : realOperands(ops[i]))
        meet(operand.getDefiningOp(), sources);
      for (Value result : realResults(ops[i]))
        for (Operation *user : result.getUsers())
          meet(user, readers);
    }
  }

  void meet(Operation *op, SmallVector<Layer, 1> &layers) {
    if (liesBetweenLayers(op))
      ops.insert(op);
    else if (std::optional<Layer> layer = op ? Layer::of(op) : std::nullopt)
      layers.push_back(*layer);
  }

  llvm::SetVector<Operation *> ops;
  SmallVector<Layer, 1> sources, readers;
};

} // namespace

bool isRowNormRoot(Operation *op) {
  return isa<RsqrtOp, SqrtOp, PowOp>(op) && isFloat32(op->getResult(0)) &&
         isRowVariance(op->getOperand(0));
}

llvm::DenseSet<Operation *> findWideOps(ModuleOp module) {
  auto isCore = [](Operation *op) {
    return isRowNormRoot(op) || (isa<SoftmaxOp>(op) && weighsValues(op));
  };
  if (!anyOp(module, isCore))
    return {};
  llvm::DenseSet<Operation *> visited, wide;
  std::vector<Stretch> others;
  for (Operation *op : opsWhere(module, liesBetweenLayers)) {
    if (visited.contains(op))
      continue;
    Stretch stretch(op);
    visited.insert_range(stretch.ops);
    if (stretch.readers.empty())
      continue;
    if (llvm::any_of(stretch.ops, isCore))
      wide.insert_range(stretch.ops);
    else
      others.push_back(std::move(stretch));
  }
  auto readsWide = [&](const Layer &layer) { return wide.contains(layer.input().getDefiningOp()); };
  auto feedsWide = [&](const Layer &layer) {
    return llvm::any_of(layer.operation()->getUsers(),
                        [&](Operation *user) { return wide.contains(user); });
  };
  for (const Stretch &stretch : others)
    if (!stretch.sources.empty() &&
        (llvm::all_of(stretch.sources, readsWide) || isa<GeluOp>(stretch.ops.front())) &&
        llvm::all_of(stretch.readers, feedsWide))
      wide.insert_range(stretch.ops);
  return wide;
}

} // namespace graphkiln::quantize
