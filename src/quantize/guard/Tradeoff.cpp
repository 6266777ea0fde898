// An op's precision costs time and size, and so does each conversion between neighbours. For any
// price of noise, the mix with the least sum of all that is a minimum cut.

#include "quantize/graph/Kernels.h"
#include "quantize/guard/MinCut.h"
#include "quantize/guard/Search.h"
#include "runtime/Work.h"

namespace graphkiln::quantize {
namespace {

// Times are in float multiply-accumulates.
constexpr double timeOfElement = 12, timeOfConversion = 13;
/// An op that the delegate declines runs on plain loops, and cuts its cluster in two.
constexpr double declinedSlowdown = 8;
/// Nothing is raised for no gain.
constexpr double leastCostOfRung = 1e-7;

double timeInFloat(Operation *op) {
  double elements = 1;
  for (Value result : realResults(op))
    elements += elementsOf(result);
  return static_cast<double>(runtime::multiplyAccumulates(op)) + timeOfElement * elements;
}

/// As a share of the time in float.
double paceOf(Precision precision, const Options &options) {
  if (precision == options.precision && precision < Precision::Float16)
    return options.forMicro() ? 0.1 : 0.45;
  if (precision == Precision::Int16)
    return options.forMicro() ? 0.2 : 4;
  return precision < Precision::Float16 ? 0.8 : 1;
}

double constantElements(Operation *op) {
  double elements = 0;
  for (Value operand : realOperands(op))
    elements += lite::constantOf(operand) ? elementsOf(operand) : 0;
  return elements;
}

/// As a share of the size in float.
double bulkOf(Operation *op, Precision precision) {
  constexpr std::array shares{0.14, 0.25, 0.25, 0.5, 0.5, 1.0};
  bool keepsBytes = precision == Precision::Int16 && lite::isLayer(op);
  return shares[static_cast<size_t>(keepsBytes ? Precision::Int8 : precision)];
}

/// Whether the delegate would take the op in float, but not as `copy`.
bool leavesDelegate(Operation *op, Operation *copy, const Options &options) {
  auto isTaken = [&](Operation *tried) {
    return options.target.obstacleTo(tried).severity == runtime::Obstacle::Severity::None;
  };
  return copy && options.precision == Precision::Int8 && !options.integerOnly &&
         options.target.device == runtime::Device::Cpu && !isTaken(copy) && isTaken(op);
}

bool isWiderThan(Precision precision, Precision activations) {
  return !hasIntegerActivations(precision) || precision > activations;
}

} // namespace

bool splitsClusters(const Plan &plan, const Lowered &lowered, const Options &options) {
  // A smaller model takes no time either way, and one with integer ports is meant for an NPU.
  constexpr double leastTime = 5e6, mostLoss = 0.3;
  if (options.inputType() != DType::Float32 || options.outputType() != DType::Float32)
    return false;
  double allTime = 0, lost = 0;
  for (const auto &[op, choice] : plan) {
    allTime += timeInFloat(op);
    if (choice.precision == Precision::Int8 &&
        leavesDelegate(op, lowered.copies.lookup(op), options))
      lost += (declinedSlowdown - 1) * timeInFloat(op);
  }
  return allTime > leastTime && lost > mostLoss * allTime;
}

Tradeoff::Tradeoff(const Ladder &ladder, const NoiseShares &shares, const Options &options)
    : ladder(ladder), options(options) {
  double allTime = 1, allConstants = 1;
  for (Operation *op : llvm::make_first_range(ladder.front().plan)) {
    positions[op] = ops.size();
    ops.push_back(op);
    allTime += timeInFloat(op);
    allConstants += constantElements(op);
  }
  for (auto [i, op] : llvm::enumerate(ops)) {
    auto noises = shares.find(op);
    for (auto [step, rung] : llvm::enumerate(ladder)) {
      Precision precision = rung.plan.lookup(op).precision;
      bool isDeclined = precision == Precision::Int8 &&
                        leavesDelegate(op, rung.lowered.copies.lookup(op), options);
      double pace = isDeclined ? declinedSlowdown : paceOf(precision, options);
      charges.push_back({node(i, step), node(i, step + 1),
                         pace * timeInFloat(op) / allTime +
                             bulkOf(op, precision) * constantElements(op) / allConstants +
                             leastCostOfRung * static_cast<double>(step),
                         noises == shares.end() ? 0 : noises->second[step].own});
    }
    chargeConversions(i, shares, allTime);
  }
}

size_t Tradeoff::node(size_t op, size_t rung) const {
  if (rung == 0 || rung == ladder.size())
    return rung == 0 ? MinCut::high : MinCut::low;
  return MinCut::low + op * (ladder.size() - 1) + rung;
}

/// The node that is high where the op has wider activations than these.
size_t Tradeoff::nodeAbove(size_t op, Precision activations) const {
  auto first = llvm::find_if(ladder, [&](const Rung &rung) {
    return isWiderThan(rung.plan.lookup(ops[op]).precision, activations);
  });
  return node(op, first - ladder.begin());
}

void Tradeoff::chargeConversions(size_t op, const NoiseShares &shares, double allTime) {
  auto noises = shares.find(ops[op]);
  for (auto [step, rung] : llvm::enumerate(ladder)) {
    Precision level = rung.precision;
    if (!hasIntegerActivations(level))
      continue;
    auto portNode = [&](DType type) {
      return bitWidth(type) > bitWidth(activationType(level)) ? MinCut::high : MinCut::low;
    };
    auto charge = [&](Value value, size_t from, size_t to, double noise) {
      double cost =
          timeOfConversion * paceOf(options.precision, options) * elementsOf(value) / allTime;
      charges.push_back({from, to, cost, noise});
      charges.push_back({to, from, cost, 0});
    };
    size_t own = nodeAbove(op, level);
    for (auto [i, operand] : llvm::enumerate(ops[op]->getOperands())) {
      if (!isFloat32(operand) || lite::constantOf(operand))
        continue;
      double noise = noises == shares.end() ? 0 : noises->second[step].ofOperands[i];
      if (auto producer = positions.find(operand.getDefiningOp()); producer != positions.end())
        charge(operand, nodeAbove(producer->second, level), own, noise);
      else if (isa<mlir::BlockArgument>(operand))
        charge(operand, portNode(options.inputType()), own, noise);
    }
    for (Value result : realResults(ops[op]))
      if (llvm::any_of(result.getUsers(), llvm::IsaPred<mlir::func::ReturnOp>))
        charge(result, own, portNode(options.outputType()), 0);
  }
}

Steps Tradeoff::cheapestAt(double priceOfNoise) const {
  MinCut cut(2 + ops.size() * (ladder.size() - 1));
  for (const Charge &charge : charges)
    cut.charge(charge.high, charge.low, charge.cost + priceOfNoise * charge.noise);
  for (size_t op = 0; op < ops.size(); ++op)
    for (size_t rung = 2; rung < ladder.size(); ++rung)
      cut.charge(node(op, rung), node(op, rung - 1), infinity);
  std::vector<bool> isHigh = cut.solve();
  Steps steps = bottom();
  for (auto [op, step] : llvm::enumerate(steps))
    while (isHigh[node(op, step + 1)])
      ++step;
  return steps;
}

Steps Tradeoff::cheapestWithin(double noise) const {
  constexpr double widestPrices = 1e7, finestPrices = 1.02;
  Steps best = cheapestAt(0);
  if (noiseOf(best) <= noise)
    return best;
  double scale = std::max(noise, 1e-20);
  double low = 1 / (widestPrices * scale), high = widestPrices / scale;
  best = cheapestAt(high);
  while (noiseOf(best) <= noise && high > finestPrices * low) {
    double price = std::sqrt(low * high);
    Steps steps = cheapestAt(price);
    bool isQuiet = noiseOf(steps) <= noise;
    (isQuiet ? high : low) = price;
    if (isQuiet)
      best = std::move(steps);
  }
  return best;
}

double Tradeoff::total(const Steps &steps, double Charge::*amount) const {
  std::vector<bool> isHigh(2 + ops.size() * (ladder.size() - 1));
  isHigh[MinCut::high] = true;
  for (auto [op, step] : llvm::enumerate(steps))
    for (size_t rung = 1; rung <= step; ++rung)
      isHigh[node(op, rung)] = true;
  double sum = 0;
  for (const Charge &charge : charges)
    sum += isHigh[charge.high] && !isHigh[charge.low] ? charge.*amount : 0;
  return sum;
}

Wishes Tradeoff::wishesFor(const Steps &steps) const {
  Wishes wishes;
  for (auto [op, step] : llvm::zip(ops, steps))
    if (const Rung &rung = ladder[step];
        rung.wishes.contains(op) &&
        rung.plan.lookup(op).precision != ladder.front().plan.lookup(op).precision)
      wishes[op] = rung.wishes.at(op);
  return wishes;
}

} // namespace graphkiln::quantize
