#include "quantize/calibration/Ranges.h"

#include "quantize/graph/Kernels.h"

namespace graphkiln::quantize {
namespace {

/// How far from zero these functions come within 2^-16 of their limits.
constexpr double logisticReach = 11.1;
constexpr double tanhReach = 5.9;
constexpr double geluReach = 4.6;
constexpr double hardSwishReach = 3;

/// One bit of 16 is a small price for not clipping data that is louder than the samples were.
constexpr double wideHeadroom = 2;

Range possibleValues(Value value) {
  Operation *op = value.getDefiningOp();
  if (op && (lite::activationOf(op) == lite::Activation::Relu6 || isa<lite::Relu6Op>(op)))
    return {0, 6};
  return Range::everything();
}

bool movesElements(Operation *op) {
  const lite::OpInfo *info = lite::infoOf(op);
  return (info && info->role == lite::Role::Movement) || isa<lite::SelectOp, lite::SelectV2Op>(op);
}

/// What an index or a flag can be, whatever the samples showed. Empty for any other tensor.
Range possibleIndices(Value value) {
  if (lite::dtypeOf(value) == DType::Bool)
    return {0, 1};
  Operation *op = value.getDefiningOp();
  if (!op || !isInteger(lite::dtypeOf(value)) || op->getNumOperands() == 0)
    return {};
  if (!isa<lite::ArgMaxOp, lite::ArgMinOp, lite::TopKV2Op>(op))
    return isa<lite::CastOp, lite::ReshapeOp, lite::ExpandDimsOp, lite::SqueezeOp, lite::GatherOp>(
               op)
               ? possibleIndices(op->getOperand(0))
               : Range();
  std::optional<Ints> axis =
      isa<lite::TopKV2Op>(op) ? Ints{-1} : lite::constantInts(op->getOperand(1));
  lite::Shape shape = lite::shapeOf(op->getOperand(0));
  bool isKnown = axis && axis->size() == 1 && shape.hasRank() && shape[axis->front()].isStatic();
  return {0, isKnown ? static_cast<double>(shape[axis->front()].size() - 1) : 0};
}

/// Whether the tensor is `x` in `x * logistic(x)`, which fades where the logistic does.
bool isSwishInput(mlir::OpOperand &use) {
  Value other = use.getOwner()->getOperand(1 - use.getOperandNumber());
  auto gate = other.getDefiningOp<lite::LogisticOp>();
  return gate && gate.getInput() == use.get();
}

/// Whether the largest values decide the result, so that clipping them costs more than it seems.
bool hasDecisivePeaks(Value value) {
  if (isa<mlir::BlockArgument>(value))
    return true;
  SmallVector<Value> pending{value};
  for (int visited = 0; !pending.empty() && visited < 16; ++visited) {
    for (Operation *user : pending.pop_back_val().getUsers()) {
      if (isa<mlir::func::ReturnOp, lite::SoftmaxOp, lite::LogSoftmaxOp, lite::ArgMaxOp,
              lite::ArgMinOp, lite::TopKV2Op, lite::LogisticOp, lite::ExpOp, lite::ReduceMaxOp>(
              user))
        return true;
      if (movesElements(user))
        llvm::append_range(pending, user->getResults());
    }
  }
  return false;
}

} // namespace

Ranges::Ranges(const Statistics &statistics, bool byError)
    : statistics(statistics), byError(byError) {
  ModuleOp module = statistics.module;
  for (const auto &[value, seen] : statistics.tensors)
    entries[value].observed = seen.histogram.extremes();
  module.walk([&](lite::ConstOp constant) {
    if (isFloat32(constant))
      entries[constant].observed = rangeOf(lite::constantOf(constant)->values<float>());
  });
  module.walk([&](Operation *op) { findWholeNumbers(op); });
  // Backwards, because what a tensor needs follows from its users.
  for (FuncOp function : module.getOps<FuncOp>()) {
    for (Operation &op : llvm::reverse(function.front()))
      for (Value result : op.getResults())
        choose(result);
    for (Value argument : function.getArguments())
      choose(argument);
  }
}

void Ranges::addConstant(Value constant) {
  entries[constant].observed = rangeOf(lite::constantOf(constant)->values<float>());
  choose(constant);
}

Range Ranges::observed(Value value) const { return entries.lookup(value).observed; }

std::vector<double> Ranges::channelSpans(Value value) const {
  std::vector<double> spans;
  if (const auto *seen = statistics.tensors.find(value); seen != statistics.tensors.end())
    for (auto [low, high] : llvm::zip(seen->second.channels.lows, seen->second.channels.highs))
      spans.push_back(low < high ? Range{low, high}.span() : 0);
  return spans;
}

bool Ranges::isKnown(Value value) const { return entries.lookup(value).wide.isFinite(); }

Range Ranges::chosen(Value value, DType storage) const {
  Entry entry = entries.lookup(value);
  if (entry.whole.isEmpty())
    return storage == DType::Int16 ? entry.wide : entry.narrow;
  if (storage != DType::Int16)
    return entry.narrow.joined(entry.whole);
  // A step that is a power of two holds them exactly.
  constexpr double steps = 32767;
  double largest = std::max(entry.wide.joined(entry.whole).magnitude(), 1.0);
  return {0, steps * std::exp2(std::ceil(std::log2(largest / steps)))};
}

void Ranges::findWholeNumbers(Operation *op) {
  Range whole;
  if (isa<lite::CastOp>(op) && isFloat32(op->getResult(0)))
    whole = possibleIndices(op->getOperand(0));
  else if (keepsScale(op))
    for (Value operand : realOperands(op))
      whole = whole.joined(entries.lookup(operand).whole);
  if (!whole.isEmpty())
    for (Value result : realResults(op))
      entries[result].whole = whole;
}

bool Ranges::crowdsZero(Value value) const {
  constexpr double fewSteps = 8.0 / 255;
  constexpr double goodPart = 0.02;
  const auto *seen = statistics.tensors.find(value);
  return seen != statistics.tensors.end() && isKnown(value) &&
         seen->second.histogram.shareBelow(fewSteps * observed(value).span()) > goodPart;
}

void Ranges::choose(Value value) {
  if (!entries.contains(value))
    return;
  Entry &entry = entries[value];
  for (mlir::OpOperand &use : value.getUses())
    entry.needed = entry.needed.joined(neededBy(use));
  if (entry.needed.isEmpty())
    entry.needed = Range::everything();
  if (entry.observed.isEmpty() || adoptFromUser(value, entry))
    return;
  entry.wide = entry.narrow = entry.observed.clampedTo(entry.needed);
  const auto *seen = statistics.tensors.find(value);
  if (seen == statistics.tensors.end() || !entry.wide.isFinite())
    return;
  if (!byError)
    return;
  const Histogram &histogram = seen->second.histogram;
  Range whole = entry.wide;
  Range limits = entry.needed.clampedTo(possibleValues(value));
  entry.wide = Range{whole.low * wideHeadroom, whole.high * wideHeadroom}.clampedTo(limits);
  if (!hasDecisivePeaks(value))
    entry.narrow = histogram.leastErrorRange(whole);
  if (entry.narrow.span() == whole.span())
    entry.narrow = histogram.withUnseenTails(whole).clampedTo(limits);
}

/// A tensor that is only joined to others is computed on their common grid, to be rounded once.
bool Ranges::adoptFromUser(Value value, Entry &entry) const {
  if (!value.hasOneUse() || isa<mlir::BlockArgument>(value))
    return false;
  Operation *user = *value.user_begin();
  if (!isa<lite::ConcatenationOp, lite::PackOp, lite::ReshapeOp, lite::TransposeOp,
           lite::ExpandDimsOp, lite::SqueezeOp>(user) ||
      !isKnown(user->getResult(0)))
    return false;
  Entry joined = entries.lookup(user->getResult(0));
  // Keeping a much finer grid lets the join itself be raised to a higher precision.
  if (joined.narrow.span() > mixedScaleRatio * entry.observed.span())
    return false;
  entry.wide = joined.wide;
  entry.narrow = joined.narrow;
  return true;
}

Range Ranges::neededBy(mlir::OpOperand &use) const {
  Operation *op = use.getOwner();
  // A map leaves out of its operand's range only what does not matter to its own users.
  if (mapsChannels(op) && !movesElements(op) && std::isfinite(needed(op->getResult(0)).low))
    return {observed(use.get()).low, infinity};
  if (movesElements(op)) {
    Range needed;
    for (Value result : op->getResults())
      needed = needed.joined(entries.lookup(result).needed);
    return needed;
  }
  if (auto softmax = dyn_cast<lite::SoftmaxOp>(op)) {
    // So far below every row's peak, a whole row together weighs less than half a step of int8.
    lite::Shape shape = lite::shapeOf(use.get());
    int64_t length = shape.hasRank() && shape[-1].isStatic() ? shape[-1].size() : 4096;
    double depth = std::log(512.0 * static_cast<double>(std::max<int64_t>(length, 64)));
    const auto *seen = statistics.tensors.find(use.get());
    if (seen != statistics.tensors.end() && softmax.getBeta() > 0)
      return {seen->second.lowestPeak - depth / softmax.getBeta(), infinity};
  }
  if (isa<lite::MaxPool2DOp, lite::ReduceMaxOp, lite::MaximumOp>(op) &&
      !observed(op->getResult(0)).isEmpty())
    return {std::min(observed(op->getResult(0)).low, 0.0), infinity};
  if (isa<lite::LogisticOp>(op))
    return {-logisticReach, logisticReach};
  if (isa<lite::TanhOp>(op))
    return {-tanhReach, tanhReach};
  if (isa<lite::GeluOp>(op))
    return {-geluReach, infinity};
  if (isa<lite::HardSwishOp>(op))
    return {-hardSwishReach, infinity};
  if (isa<lite::ReluOp, lite::Relu6Op, lite::Relu0To1Op>(op))
    return {0, infinity};
  if (isa<lite::MulOp>(op) && isSwishInput(use))
    return {-logisticReach, infinity};
  return isa<lite::AddOp, lite::MulOp>(op) ? neededByAddend(use) : Range::everything();
}

/// An attention mask is a huge negative number, added to scores directly or as `flags * -1e9`. It
/// need only be low enough to take the highest score to where the sum no longer matters.
Range Ranges::neededByAddend(mlir::OpOperand &use) const {
  Operation *op = use.getOwner();
  Value other = op->getOperand(1 - use.getOperandNumber());
  double floor = entries.lookup(op->getResult(0)).needed.low;
  if (!std::isfinite(floor) || !observed(other).isFinite())
    return Range::everything();
  if (isa<lite::AddOp>(op))
    return {floor - observed(other).high, infinity};
  const auto *flags = statistics.tensors.find(other);
  bool isMask = flags != statistics.tensors.end() && flags->second.histogram.isBinary();
  return isMask ? Range{floor, infinity} : Range::everything();
}

} // namespace graphkiln::quantize
