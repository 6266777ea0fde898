#include "builder/Builder.h"

#include "eval/Kernel.h"
#include "support/Limits.h"

namespace graphkiln {
using namespace lite;

namespace {

// A result may outgrow its operands up to these sizes. An op that only repeats its operand is
// cheap to run, so its bound is the tighter one.
constexpr double repeatedBytes = 4 << 10;
constexpr double computedBytes = 64 << 10;

bool dependsOnOperandsAlone(Operation *op) {
  if (auto custom = dyn_cast<CustomOp>(op))
    return Builder::knowsCustomOp(custom.getCode());
  return infoOf(op) && mlir::isMemoryEffectFree(op) && !isa<VarHandleOp, HashtableOp>(op);
}

bool canEvaluate(Operation *op) {
  return dependsOnOperandsAlone(op) && op->getNumResults() > 0 && eval::hasKernel(op);
}

/// Sizes that depend on the data count as nothing; they are bounded by those of the operands.
double bytesOf(ValueRange values) {
  double total = 0;
  for (Value value : values) {
    if (isAbsent(value) || !shapeOf(value).isStatic())
      continue;
    auto bytes = static_cast<double>(elementSize(dtypeOf(value)));
    for (int64_t size : shapeOf(value).sizes())
      bytes *= static_cast<double>(size);
    total += bytes;
  }
  return total;
}

bool wouldGrowFile(Operation *op) {
  bool repeats = isa<FillOp, BroadcastToOp, TileOp>(op);
  return bytesOf(op->getResults()) >
         std::max(bytesOf(op->getOperands()), repeats ? repeatedBytes : computedBytes);
}

/// Nothing if the evaluator lacks the types, which leaves the op to the runtime.
SmallVector<Tensor, 1> tryEvaluate(Operation *op, ArrayRef<Tensor> inputs) {
  try {
    SmallVector<Tensor, 1> results = eval::evaluate(op, inputs);
    for (const Tensor &input : inputs)
      input.bytes().evict();
    return results;
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::Unsupported)
      throw;
    return {};
  }
}

/// Results that follow from shapes alone, although an operand's elements are unknown.
SmallVector<Tensor, 1> foldFromShapes(Operation *op) {
  SmallVector<Tensor, 1> results;
  if (auto rank = dyn_cast<RankOp>(op); rank && shapeOf(rank.getInput()).hasRank())
    return {Tensor::fromInts(DType::Int32, {}, rankOf(rank.getInput()))};
  for (Value result : op->getResults()) {
    std::optional<Dims> values = symbolicInts(result);
    if (!values || !std::ranges::all_of(*values, &Dim::isStatic))
      return {};
    Ints numbers = llvm::map_to_vector<6>(*values, [](const Dim &dim) { return dim.size(); });
    results.push_back(Tensor::fromInts(dtypeOf(result), shapeOf(result).sizes(), numbers));
  }
  return results;
}

std::optional<Tensor> computeWithinLimit(Value value, bool &isOverLimit) {
  llvm::DenseMap<Value, Tensor> known;
  auto isReady = [&](Value v) { return isAbsent(v) || constantOf(v) || known.contains(v); };
  auto tensorOf = [&](Value v) { return constantOf(v) ? *constantOf(v) : known.lookup(v); };
  if (isAbsent(value))
    return std::nullopt;

  double heldBytes = 0;
  SmallVector<Value> pending{value};
  while (!pending.empty()) {
    if (isReady(pending.back())) {
      pending.pop_back();
      continue;
    }
    Operation *op = pending.back().getDefiningOp();
    if (!op || !canEvaluate(op))
      return std::nullopt;
    if (!llvm::all_of(op->getOperands(), isReady)) {
      llvm::append_range(pending, op->getOperands());
      continue;
    }
    // All that is computed is held to the end.
    constexpr uint64_t mostHeld = 4 * limits::foldedBytes;
    double bytes = bytesOf(op->getResults());
    heldBytes += bytes;
    isOverLimit = bytes > limits::foldedBytes || heldBytes > mostHeld;
    if (isOverLimit)
      return std::nullopt;
    SmallVector<Tensor, 1> results =
        tryEvaluate(op, llvm::map_to_vector(op->getOperands(), tensorOf));
    if (results.empty())
      return std::nullopt;
    for (auto [result, tensor] : llvm::zip(op->getResults(), results))
      known[result] = tensor;
  }
  return tensorOf(value);
}

} // namespace

SmallVector<Tensor, 1> foldResults(Operation *op) {
  // A packed weight stays packed, however small it is.
  if (!dependsOnOperandsAlone(op) || isa<DequantizeOp, DensifyOp>(op))
    return {};
  SmallVector<Tensor, 4> inputs;
  for (Value operand : op->getOperands()) {
    const Tensor *tensor = constantOf(operand);
    if (!tensor && !isAbsent(operand))
      return foldFromShapes(op);
    inputs.push_back(tensor ? *tensor : Tensor());
  }
  if (!canEvaluate(op) || wouldGrowFile(op))
    return {};
  return tryEvaluate(op, inputs);
}

std::optional<Tensor> computeConstant(Value value) {
  bool isOverLimit = false;
  return computeWithinLimit(value, isOverLimit);
}

Tensor requiredConstant(Value value, StringRef what) {
  bool isOverLimit = false;
  std::optional<Tensor> tensor = computeWithinLimit(value, isOverLimit);
  if (isOverLimit)
    unsupported(what, " must be a constant, and computing it is over the limit of ",
                formatBytes(limits::foldedBytes));
  if (!tensor)
    unsupported(what, " must be a constant");
  return *tensor;
}

} // namespace graphkiln
