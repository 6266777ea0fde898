#include "runtime/faults/IntegerKernels.h"

#include "lite/QuantizedTypes.h"
#include "runtime/faults/Passes.h"
#include "runtime/rewrites/Groups.h"
#include "support/Unsupported.h"

namespace graphkiln::runtime {
namespace {

using namespace lite;

/// What the kernels' 32-bit and 64-bit sums hold. The wide ones are then multiplied by 16 bits.
constexpr double narrowSumLimit = 0x1p31 - 1;
constexpr double wideSumLimit = 0x1p47;
constexpr double mostTensorElements = 0x1p31;
/// On AVX2, XNNPACK sums int8 neighbours in 16-bit lanes, which wrap at about 8,192 elements.
constexpr double longestXnnpackRun = 8000;
/// Micro's 8-bit softmax aborts once the exponentials sum to 512, unless its result has 16 bits.
/// Their sum itself overflows at 4,096.
constexpr double widestByteSoftmax = 511;
constexpr double mostExponentials = 4095;

constexpr const char *overflowingSum = "its integer sum could overflow";

/// The farthest that an element can lie from its zero point.
double farthestStep(DType storage) { return storage == DType::Int16 ? 32768 : 255; }

/// The most elements along `axes` together. Open sizes are bounded by what one tensor can hold.
double mostTerms(const Shape &shape, ArrayRef<int64_t> axes) {
  if (!shape.hasRank())
    return mostTensorElements;
  double along = 1, across = 1;
  Dims open, openAcross;
  for (int64_t axis = 0; axis < shape.rank(); ++axis) {
    const Dim &dim = shape[axis];
    bool isAlong = llvm::is_contained(axes, axis) || llvm::is_contained(axes, axis - shape.rank());
    (isAlong ? along : across) *= dim.isAnonymous() ? 1 : static_cast<double>(dim.factor());
    if (!dim.isStatic())
      (isAlong ? open : openAcross).push_back(dim);
  }
  if (open.empty() || along * across == 0)
    return along * std::min(across, 1.0);
  // Attention has its open length twice.
  bool isSquare = open.size() == 1 && llvm::is_contained(openAcross, open.front());
  return isSquare ? std::sqrt(mostTensorElements * along / across) : mostTensorElements / across;
}

std::string whyReductionOverflows(Operation *op, DType storage, Device device) {
  Shape shape = shapeOf(op->getOperand(0));
  std::optional<Ints> given = constantInts(op->getOperand(1));
  Ints axes = given.value_or(sequence(0, shape.hasRank() ? shape.rank() : 0));
  if (mostTerms(shape, axes) * farthestStep(storage) > narrowSumLimit)
    return text(overflowingSum, shape.isStatic() ? "" : " at some of its open sizes");
  if (storage != DType::Int8 || device == Device::Micro || !given)
    return "";
  Ints run;
  for (int64_t axis = shape.rank() - 1; axis >= 0; --axis) {
    if (llvm::is_contained(axes, axis) || llvm::is_contained(axes, axis - shape.rank()))
      run.push_back(axis);
    else if (differ(shape[axis], 1))
      break;
  }
  return mostTerms(shape, run) > longestXnnpackRun ? "XNNPACK's int8 sum could overflow" : "";
}

bool productOverflows(BatchMatMulOp op, DType storage) {
  // Probabilities sum to 1, however many they are.
  if (op.getLhs().getDefiningOp<SoftmaxOp>() && !op.getAdjX())
    return false;
  double terms = std::min(mostTerms(shapeOf(op.getLhs()), {op.getAdjX() ? -2 : -1}),
                          mostTerms(shapeOf(op.getRhs()), {op.getAdjY() ? -1 : -2}));
  return terms * farthestStep(storage) * farthestStep(storage) >
         (storage == DType::Int16 ? wideSumLimit : narrowSumLimit);
}

/// The sums of the positive and of the negative weights of each channel, in steps.
std::vector<std::array<double, 2>> signedSums(const Tensor &weights, int64_t axis, int64_t zero) {
  std::vector<std::array<double, 2>> sums(weights.dim(axis));
  int64_t run = product(weights.shape().drop_front(axis + 1));
  Tensor steps = weights.convertedTo(DType::Int16);
  for (ArrayRef<int16_t> rest = steps.values<int16_t>(); !rest.empty();)
    for (std::array<double, 2> &sum : sums) {
      for (int64_t step : rest.take_front(run))
        sum[step < zero ? 1 : 0] += static_cast<double>(std::abs(step - zero));
      rest = rest.drop_front(run);
    }
  return sums;
}

bool layerOverflows(Operation *op) {
  Value input = op->getOperand(infoOf(op)->typedOperand);
  Value filter = op->getOperand(1);
  Value bias = op->getOperands().back();
  // Blocks are summed one by one.
  if (!isQuantized(filter) || !shapeOf(filter).hasRank() ||
      isa<mlir::quant::UniformQuantizedSubChannelType>(elementTypeOf(filter)))
    return false;
  bool isWide = dtypeOf(input) == DType::Int16 &&
                (isa<DepthwiseConv2DOp>(op) || (!isAbsent(bias) && dtypeOf(bias) == DType::Int64));
  double limit = isWide ? wideSumLimit : narrowSumLimit;
  const Tensor *offsets = isAbsent(bias) || !isQuantized(input) ? nullptr : constantOf(bias);
  std::vector<double> biases = offsets ? offsets->toDoubles() : std::vector<double>();
  double largestBias = 0;
  for (double value : biases)
    largestBias = std::max(largestBias, std::abs(value));

  int64_t axis = infoOf(op)->weightAxis;
  Ints row = sequence(0, rankOf(filter));
  llvm::erase(row, axis);
  double farthest = farthestStep(dtypeOf(input));
  if (mostTerms(shapeOf(filter), row) * farthest * farthestStep(dtypeOf(filter)) + largestBias <=
      limit)
    return false;
  if (!constantOf(filter))
    return true;

  auto sums =
      signedSums(*constantOf(filter), axis, gridOf(filter) ? gridOf(filter).getZeroPoint() : 0);
  biases.resize(sums.size());
  // XNNPACK moves 4-bit weights into the upper half of a byte.
  limit /= dtypeOf(filter) == DType::Int4 && dtypeOf(input) != DType::Int16 ? 16 : 1;
  // A float input gets a zero point of its own on each call.
  double up = farthest, down = 0;
  if (auto grid = gridOf(input)) {
    up = static_cast<double>(highestOf(dtypeOf(input)) - grid.getZeroPoint());
    down = static_cast<double>(grid.getZeroPoint() - lowestOf(dtypeOf(input)));
  }
  return llvm::any_of(llvm::zip(sums, biases), [&](const auto &channel) {
    auto [positive, negative] = std::get<0>(channel);
    return std::max(positive * up + negative * down + std::get<1>(channel),
                    positive * down + negative * up - std::get<1>(channel)) > limit;
  });
}

bool holdsBytes(Value value) { return isQuantized(value) && bitWidth(dtypeOf(value)) == 8; }

bool abortsMicro(SoftmaxOp op) {
  return gridOf(op.getInput()) && bitWidth(dtypeOf(op)) == 8 &&
         mostTerms(shapeOf(op), {-1}) > widestByteSoftmax;
}

// softmax(int8 x) to 8 bits  ->  quantize(softmax(x) to 16 bits)
LogicalResult widenSoftmax(SoftmaxOp op, Rewriter &rewriter) {
  if (dtypeOf(op.getInput()) != DType::Int8 || !abortsMicro(op))
    return rewriter.decline("no wide int8 softmax");
  Type wide = quantizedType(rewriter.context(), DType::Int16, {0x1p-16}, {-32768});
  return rewriter.replaceWith(rewriter.typedOp<QuantizeOp>(
      elementTypeOf(op), rewriter.recreate(op, {op.getInput()}, {}, wide)));
}

// add(x, one-element constant of a higher rank)  ->  add(reshape(x), constant), and the like
// XNNPACK makes one table of a chain of such ops between 8-bit tensors, even of float ones, and
// gives the result the shape of x.
LogicalResult raiseRankFirst(Operation *op, Rewriter &rewriter) {
  if (!infoOf(op) || infoOf(op)->role != Role::Binary ||
      !(givesFloat32(op) || holdsBytes(op->getResult(0))))
    return rewriter.decline("no float or 8-bit arithmetic");
  Values operands(op->getOperands());
  unsigned computed = constantOf(operands[0]) ? 1 : 0;
  Value &input = operands[computed];
  const Tensor *constant = constantOf(operands[1 - computed]);
  if (!constant || constant->size() != 1 || !shapeOf(input).hasRank() ||
      constant->rank() <= rankOf(input))
    return rewriter.decline("no one-element constant adds axes");
  Value ones = rewriter.ints(Ints(constant->rank() - rankOf(input), 1));
  input = rewriter.reshapeTo(input, rewriter.vector({ones, rewriter.shape(input)}));
  return rewriter.replaceWith(rewriter.recreate(op, operands));
}

const Rewrite widenedSoftmaxes(group::weights, "widen-softmax", widenSoftmax);
const Rewrite raisedRanks("integer-faults", "raise-rank-first", raiseRankFirst);

} // namespace

std::string whyTooManyTerms(Operation *op, DType storage, Device device) {
  if (isa<MeanOp, SumOp>(op))
    return whyReductionOverflows(op, storage, device);
  double step = farthestStep(storage);
  auto row = [&] { return mostTerms(shapeOf(op->getOperand(0)), {-1}); };
  bool overflows = false;
  if (auto matmul = dyn_cast<BatchMatMulOp>(op))
    overflows = productOverflows(matmul, storage);
  else if (auto pool = dyn_cast<AveragePool2DOp>(op))
    overflows = std::min(mostTerms(shapeOf(pool.getInput()), {1, 2}),
                         static_cast<double>(pool.getFilterHeight() * pool.getFilterWidth())) *
                    (step + 1) >
                narrowSumLimit;
  else if (isa<L2NormalizationOp>(op))
    overflows = row() * step * step > narrowSumLimit;
  else if (isa<SoftmaxOp, LogSoftmaxOp>(op))
    overflows = storage == DType::Int16 ? row() * step > narrowSumLimit
                                        : device == Device::Micro && row() > mostExponentials;
  return overflows ? overflowingSum : "";
}

std::string whyIntegersFail(Operation *op, Device device) {
  const OpInfo *info = infoOf(op);
  if (!info || op->getNumOperands() == 0 || op->getNumResults() != 1)
    return "";
  if (info->quantRule == QuantRule::Weighted)
    return layerOverflows(op) ? overflowingSum : "";
  if (isa<BatchMatMulOp>(op) && isQuantized(op->getOperand(1)))
    return whyTooManyTerms(op, dtypeOf(op->getOperand(0)), device);
  Value input = op->getOperand(0);
  if (isAbsent(input) || !gridOf(input))
    return "";
  double scale = gridOf(input).getScale();
  if (auto result = gridOf(op->getResult(0));
      result && isa<QuantizeOp>(op) && dtypeOf(input) != DType::Int32 &&
      farthestStep(dtypeOf(input)) * scale > mostSteps * result.getScale())
    return "its scales lie so far apart that it would wrap";
  if (isComparison(op) && llvm::any_of(op->getOperands(), [](Value operand) {
        return gridOf(operand) && gridOf(operand).getScale() > largestComparedScale;
      }))
    return "its operands are too large for the integer kernel";
  if (auto softmax = dyn_cast<SoftmaxOp>(op)) {
    if (dtypeOf(input) != DType::Int16 && scale * softmax.getBeta() <= leastSoftmaxScale)
      return "its input is too small for the integer kernel";
    if (device == Device::Micro && abortsMicro(softmax))
      return "Micro aborts on so wide a softmax";
  }
  return whyTooManyTerms(op, dtypeOf(input), device);
}

void avoidIntegerFaults(ModuleOp module, Device device) {
  UnsupportedOps leftovers;
  bool givesBytes = false, isHybrid = false;
  module.walk([&](Operation *op) {
    if (std::string reason = whyIntegersFail(op, device); !reason.empty())
      leftovers.add(displayName(op), sourceName(op->getLoc()), reason);
    givesBytes |= isOperator(op) && llvm::any_of(op->getResults(), holdsBytes);
    isHybrid |= isOperator(op) && givesFloat32(op) && llvm::any_of(op->getOperands(), [](Value v) {
                  return constantOf(v) && isQuantized(v);
                });
  });
  leftovers.throwIfAny("these must run in float, which --integer-only forbids");
  saturateQuantize.run(module);
  if (givesBytes && device != Device::Micro)
    applyRewrites(module, {"raise-rank-first"});
  if (isHybrid)
    applyRewrites(module, {"avoid-row-sums"});
}

} // namespace graphkiln::runtime
