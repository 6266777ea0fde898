#include "decompose/array/Axes.h"
#include "runtime/faults/OpenSizes.h"
#include "runtime/rules/Rules.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

#include <ranges>

namespace graphkiln::runtime {

using namespace lite;

namespace {

/// The sizes at whose 0 the op fails on 2.14 or on the newest release. Its result is then empty, or
/// a sum of nothing.
Dims sizesThatFail(Operation *op) {
  if (op->getNumResults() == 0 ||
      !llvm::all_of(tensorsOf(op), [](Value tensor) { return shapeOf(tensor).hasRank(); }))
    return {};
  Shape result = shapeOf(op->getResult(0));
  // Convolutions refuse an empty image. XNNPACK makes up the other sizes of an empty batch.
  if (isWindowed(op))
    return result.dims();
  // The kernels die, and XNNPACK refuses.
  if (isa<SoftmaxOp, LogSoftmaxOp, ResizeBilinearOp>(op))
    return {result[-1]};
  // The kernel writes before its heap.
  if (isa<TopKV2Op>(op))
    return {result[-1]};
  // XNNPACK refuses empty matrices, and counts a batch that only one operand has among the rows.
  if (auto product = dyn_cast<BatchMatMulOp>(op)) {
    Shape lhs = shapeOf(product.getLhs());
    Shape rhs = shapeOf(product.getRhs());
    Dims sizes{lhs[product.getAdjX() ? -2 : -1]};
    for (int64_t axis = -result.rank(); axis < 0; ++axis)
      if (axis >= -2 || -axis > std::min(lhs.rank(), rhs.rank()) || lhs[axis] != rhs[axis])
        sizes.push_back(result[axis]);
    return sizes;
  }
  // The kernels die.
  if (auto reversal = dyn_cast<ReverseSequenceOp>(op))
    return {result[reversal.getBatchDim()]};
  if (auto reversal = dyn_cast<ReverseV2Op>(op)) {
    int64_t last = 0;
    for (int64_t axis : constantInts(reversal.getAxes()).value_or(Ints{-1}))
      last = std::max(last, normalizeAxis(axis, result.rank()));
    return Dims(ArrayRef(result.dims()).drop_front(std::min(last + 1, result.rank())));
  }
  // The kernel finds no element to reflect, even along an axis that it does not pad.
  if (auto mirror = dyn_cast<MirrorPadOp>(op); mirror && mirror.getMode() == MirrorMode::Reflect)
    return llvm::filter_to_vector<4>(result.dims(), [&](const Dim &size) {
      return llvm::is_contained(shapeOf(mirror.getInput()).dims(), size);
    });
  // The kernel refuses to pick empty slices.
  if (auto gather = dyn_cast<GatherNdOp>(op))
    return Dims(ArrayRef(result.dims()).drop_front(rankOf(gather.getIndices()) - 1));
  // 2.14 divides by these sizes: for a transpose, those of the first axes that stay in place.
  if (isa<ScatterNdOp>(op))
    return result.dims();
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    Ints order = constantInts(transpose.getPerm()).value_or(Ints());
    auto moved = std::ranges::mismatch(order, std::views::iota(0)).in1;
    return Dims(ArrayRef(result.dims()).take_front(moved - order.begin()));
  }
  return {};
}

Dims openSizesThatFail(Operation *op) {
  Dims sizes;
  for (const Dim &size : sizesThatFail(op))
    if (!differ(size, 0) && !llvm::is_contained(sizes, size))
      sizes.push_back(size);
  return sizes;
}

bool isZeroWith(const Dim &size, const Dim &cause) {
  return size == 0 || (!cause.isStatic() && std::ranges::includes(size.symbols(), cause.symbols()));
}

Value zerosOfType(Builder &b, Value shape, Type elementType) {
  DType dtype = dtypeOf(elementType);
  auto grid = dyn_cast<mlir::quant::UniformQuantizedType>(elementType);
  Value zero = grid ? b.constant(Tensor::fromInts(dtype, {}, grid.getZeroPoint()), grid)
                    : array::zeroScalar(b, dtype);
  return FillOp::info().takes(elementType) ? b.fill(shape, zero) : b.broadcastTo(zero, shape);
}

/// An op that fails on some sizes, and the later ones that can be skipped with it. One branch for
/// them all keeps a network that runs on crops in one XNNPACK cluster.
class GuardedRun {
public:
  GuardedRun(Operation *first, Dims sizes) : sizes(std::move(sizes)) {
    if (!admit(first) || !llvm::all_of(this->sizes, [&](auto &s) { return forecast.knows(s); }))
      ops.clear();
    else
      extend();
  }

  /// Adds the ops that it erases to `guarded`.
  void guard(llvm::DenseSet<Operation *> &guarded) {
    if (ops.empty())
      return;
    Values escaping;
    for (Operation *op : ops)
      for (Value result : op->getResults())
        if (llvm::any_of(result.getUsers(), [&](Operation *user) { return !ops.contains(user); }))
          escaping.push_back(result);
    Operation *end = ops.back()->getNextNode();
    mlir::OpBuilder inserter(end);
    Builder b(inserter, ops.front()->getLoc());
    Values results = b.ifElse(
        forecast.arePositive(b, sizes), [&](Builder &inner) { return copies(inner, escaping); },
        [&](Builder &inner) {
          return llvm::map_to_vector<4>(escaping, [&](Value v) { return zerosLike(inner, v); });
        });
    for (auto [before, after] : llvm::zip_equal(escaping, results)) {
      after.setType(before.getType());
      before.replaceAllUsesWith(after);
    }
    for (Operation *op : waiting)
      if (op->isBeforeInBlock(ops.back()))
        op->moveBefore(end);
    guarded.insert_range(ops);
    for (Operation *op : llvm::reverse(ops))
      op->erase();
  }

private:
  /// Adds the op if the shapes of its results can be told without it.
  bool admit(Operation *op) {
    for (Value operand : op->getOperands())
      if (!ops.contains(operand.getDefiningOp()))
        forecast.addKnown(operand);
    forecast.addSkipped(op);
    for (Value result : op->getResults())
      if (Shape shape = shapeOf(result);
          !shape.hasRank() ||
          !llvm::all_of(shape.dims(), [&](const Dim &size) { return forecast.knows(size); }))
        return false;
    return ops.insert(op);
  }

  bool isIdleTogether(Operation *op) const {
    auto isEmptyTogether = [&](Value result) {
      Shape shape = shapeOf(result);
      return shape.hasRank() && llvm::all_of(sizes, [&](const Dim &cause) {
               return isZeroWith(shape.elementCount(), cause);
             });
    };
    return infoOf(op) && llvm::all_of(op->getResults(), isEmptyTogether) &&
           llvm::all_of(openSizesThatFail(op), [&](const Dim &size) {
             return llvm::any_of(sizes, [&](const Dim &cause) {
               return !size.isStatic() && size.symbols() == cause.symbols();
             });
           });
  }

  /// The run ends with the last op that needs it.
  void extend() {
    constexpr int widestGap = 64;
    size_t needed = 1;
    int gap = 0;
    for (Operation *op = ops.front()->getNextNode();
         gap++ < widestGap && op->getNextNode() && mlir::isMemoryEffectFree(op);
         op = op->getNextNode()) {
      auto reads = [&](const llvm::SetVector<Operation *> &sources) {
        return llvm::any_of(op->getOperands(),
                            [&](Value v) { return sources.contains(v.getDefiningOp()); });
      };
      if (reads(waiting) || (reads(ops) && !(isIdleTogether(op) && admit(op)))) {
        waiting.insert(op);
      } else if (ops.back() == op && !openSizesThatFail(op).empty()) {
        needed = ops.size();
        gap = 0;
      }
    }
    while (ops.size() > needed)
      ops.pop_back();
  }

  Values copies(Builder &b, ArrayRef<Value> wanted) const {
    mlir::IRMapping mapping;
    for (Operation *op : ops) {
      // XNNPACK takes packed weights only from its own subgraph.
      for (Value operand : op->getOperands())
        copyWeights(b, operand, mapping);
      b.opBuilder().clone(*op, mapping);
    }
    return llvm::map_to_vector<4>(wanted, [&](Value value) { return mapping.lookup(value); });
  }

  static bool copyWeights(Builder &b, Value value, mlir::IRMapping &mapping) {
    Operation *op = value.getDefiningOp();
    bool isWeight = isStored(value) || (llvm::isa_and_present<DequantizeOp, DensifyOp>(op) &&
                                        copyWeights(b, op->getOperand(0), mapping));
    if (isWeight && !mapping.contains(value))
      b.opBuilder().clone(*op, mapping);
    return isWeight;
  }

  Value zerosLike(Builder &b, Value like) const {
    Shape shape = shapeOf(like);
    SmallVector<Operand> parts;
    for (const Dim &size : shape.dims())
      parts.push_back(forecast.build(b, size));
    return zerosOfType(b, b.vector(parts), elementTypeOf(like));
  }

  Dims sizes;
  SizeForecast forecast;
  llvm::SetVector<Operation *> ops;
  /// The ops among them that read their results, but must always run.
  llvm::SetVector<Operation *> waiting;
};

} // namespace

void skipEmptyWork(ArrayRef<Operation *> ops) {
  llvm::DenseSet<Operation *> guarded;
  for (Operation *op : ops)
    if (Dims sizes = guarded.contains(op) ? Dims() : openSizesThatFail(op); !sizes.empty())
      GuardedRun(op, std::move(sizes)).guard(guarded);
}

} // namespace graphkiln::runtime
