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

WideOps findWideOps(ModuleOp module) {
  constexpr const char *inTransformer = "it lies between the layers of a transformer or at a norm";
  auto isCore = [](Operation *op) {
    return isRowNormRoot(op) || (isa<SoftmaxOp>(op) && weighsValues(op));
  };
  auto suppresses = llvm::IsaPred<NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>;
  if (!anyOp(module, isCore) && !anyOp(module, suppresses))
    return WideOps();
  WideOps wide;
  auto add = [&](const Stretch &stretch, const char *reason) {
    for (Operation *op : stretch.ops)
      wide[op] = reason;
  };
  llvm::DenseSet<Operation *> visited;
  std::vector<Stretch> others, detections;
  for (Operation *op : opsWhere(module, liesBetweenLayers)) {
    if (visited.contains(op))
      continue;
    Stretch stretch(op);
    visited.insert_range(stretch.ops);
    if (stretch.readers.empty()) {
      if (llvm::any_of(stretch.ops, suppresses))
        detections.push_back(std::move(stretch));
    } else if (llvm::any_of(stretch.ops, isCore)) {
      add(stretch, inTransformer);
    } else {
      others.push_back(std::move(stretch));
    }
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
      add(stretch, inTransformer);
  for (const Stretch &stretch : detections)
    add(stretch, "it decodes or picks detections");
  return wide;
}

} // namespace graphkiln::quantize
