#include "runtime/speed/Tuner.h"

#include "lite/Functions.h"
#include "runtime/OpOrder.h"
#include "runtime/faults/Outputs.h"
#include "support/Job.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// About what an op, or a tensor, adds to the file beside its data.
int64_t storedBytes(Operation *op) {
  constexpr int64_t tableBytes = 64, bytesPerScale = 12;
  int64_t bytes = isOperator(op) ? tableBytes : 0;
  if (const Tensor *tensor = op->getNumResults() == 1 ? constantOf(op->getResult(0)) : nullptr) {
    std::optional<ChannelScales> scales = channelScalesOf(op->getResult(0).getType());
    bytes += tensor->size() * bitWidth(tensor->dtype()) / 8 +
             (scales ? bytesPerScale * std::ssize(scales->scales) : 0);
  }
  return bytes + tableBytes * op->getNumResults();
}

int64_t storedBytes(ArrayRef<Operation *> ops) {
  int64_t bytes = 0;
  for (Operation *op : ops)
    bytes += storedBytes(op);
  return bytes;
}

/// `ops`, after the weights that only they and `rivals` read.
std::vector<Operation *> withOwnWeights(ArrayRef<Operation *> ops,
                                        ArrayRef<Operation *> rivals = {}) {
  llvm::SetVector<Operation *> all;
  for (Operation *op : llvm::reverse(ops))
    if (op)
      all.insert(op);
  for (size_t next = 0; next < all.size(); ++next)
    for (Value operand : all[next]->getOperands())
      if (constantOf(undequantized(operand)) &&
          llvm::all_of(operand.getUsers(), [&](Operation *user) {
            return all.contains(user) || llvm::is_contained(rivals, user);
          }))
        all.insert(operand.getDefiningOp());
  return {all.rbegin(), all.rend()};
}

} // namespace

/// A form that has been built. Its ops go with it, unless they are taken out.
struct Candidate {
  Candidate(const Form &form, Operation *place) {
    Operation *before = place->getPrevNode();
    mlir::OpBuilder inserter(place);
    Draft draft(inserter, place->getLoc());
    results = form(draft);
    fills = std::move(draft.fills);
    auto isResult = [&](Value value) { return llvm::is_contained(results, value); };
    for (Operation *op = place->getPrevNode(); op != before;) {
      Operation *made = std::exchange(op, op->getPrevNode());
      if (made->use_empty() && llvm::none_of(made->getResults(), isResult))
        made->erase();
      else
        ops.push_back(made);
    }
    std::ranges::reverse(ops);
  }
  Candidate(const Candidate &) = delete;
  Candidate &operator=(const Candidate &) = delete;
  ~Candidate() {
    for (Operation *op : llvm::reverse(ops))
      op->erase();
  }

  std::vector<Operation *> ops;
  Values results;
  std::vector<std::function<void()>> fills;
};

Value Draft::join(ArrayRef<Value> parts, int64_t axis) {
  constexpr size_t mostParts = 5;
  if (parts.size() <= mostParts)
    return concat(parts, axis);
  // As few as can be are copied twice.
  size_t inner = std::min(parts.size() - mostParts + 1, mostParts);
  Values rest(parts.drop_front(inner));
  rest.insert(rest.begin(), concat(parts.take_front(inner), axis));
  return join(rest, axis);
}

Tuner::Tuner(ModuleOp module, const Target &target, const TuneOptions &options)
    : target(target), options(options), module(module), moduleBytes(0) {
  // Signatures share their weights in the file.
  llvm::DenseSet<const char *> seen;
  module.walk([&](Operation *op) {
    auto constant = dyn_cast<ConstOp>(op);
    if (!constant || seen.insert(constant.getValue().bytes().str().data()).second)
      moduleBytes += storedBytes(op);
  });
}

void Tuner::apply(StringRef name, Rule rule) {
  ruleName = name;
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (function->hasAttr(regionAttr))
      continue;
    costs.emplace(function);
    for (Operation *op : llvm::to_vector(llvm::reverse(operatorsOf(function)))) {
      throwIfCancelled();
      if (op->getBlock() != &retired && infoOf(op) && !op->hasAttr("version"))
        rule(op, *this);
    }
    if (!retired.empty())
      separateOutputs(function);
    retired.clear();
  }
}

bool Tuner::isAffordable(int64_t bytes, double share) const {
  // A form that is twice as fast may take one page, however small the file is.
  int64_t room = std::max<int64_t>(moduleBytes / 50, share <= 0.5 ? 4096 : 0);
  return options.goal == Goal::Speed || bytes <= 0 || outcome.addedBytes + bytes <= room;
}

std::unique_ptr<Candidate> Tuner::fastest(const Replaced &replaced, ArrayRef<Form> forms,
                                          double share) {
  constexpr double leastGain = 2000, mostMeanShare = 0.94;
  Times before = costs->timesOf(withOwnWeights(replaced.ops));
  if (std::ranges::min(before) < leastGain)
    return nullptr;
  auto cannotRun = [&](Operation *op) {
    using enum Obstacle::Severity;
    return isOperator(op) &&
           target.obstacleTo(op).severity >= (isLayer(op) ? Declined : Unloadable);
  };

  std::unique_ptr<Candidate> best;
  double bestScore = std::pow(mostMeanShare, machineCount);
  for (const Form &form : forms) {
    auto candidate = std::make_unique<Candidate>(form, replaced.place);
    double score = 1, worstShare = 0, gain = 0;
    for (auto [time, was] : llvm::zip(costs->timesOf(candidate->ops), before)) {
      score *= time / was;
      worstShare = std::max(worstShare, time / was);
      gain += (was - time) / machineCount;
    }
    if (worstShare > share || gain < leastGain || score >= bestScore)
      continue;
    int64_t freed = storedBytes(
        withOwnWeights(replaced.ops, best ? ArrayRef(best->ops) : ArrayRef<Operation *>()));
    if (isAffordable(storedBytes(candidate->ops) - freed, worstShare) &&
        llvm::none_of(candidate->ops, cannotRun)) {
      best = std::move(candidate);
      bestScore = score;
    }
  }
  return best;
}

void Tuner::choose(const Replaced &replaced, ArrayRef<Form> forms, double share) {
  // A form reads its operands at another time.
  auto readsState = [](Operation *op) {
    return op && llvm::any_of(op->getOperands(), isUpdatedInPlace);
  };
  if (forms.empty() || llvm::any_of(replaced.ops, readsState))
    return;
  std::unique_ptr<Candidate> best =
      options.ignoresCosts
          ? std::make_unique<Candidate>(forms[outcome.replaced % forms.size()], replaced.place)
          : fastest(replaced, forms, share);
  if (!best)
    return;
  for (const std::function<void()> &fill : best->fills)
    fill();
  for (auto [value, original] : llvm::zip_equal(best->results, replaced.results)) {
    // Later ops know its open sizes by their old names.
    if (llvm::is_contained(best->ops, value.getDefiningOp()))
      value.setType(original.getType());
    Value(original).replaceAllUsesWith(value);
  }
  std::vector<Operation *> old = withOwnWeights(replaced.ops);
  outcome.addedBytes += storedBytes(std::exchange(best->ops, {})) - storedBytes(old);
  ++outcome.replaced;
  ++currentJob().rewritesFired[ruleName];
  for (Operation *op : old) {
    op->dropAllReferences();
    op->moveBefore(&retired, retired.end());
  }
}

} // namespace graphkiln::runtime
