#include "quantize/Layer.h"
#include "quantize/graph/Kernels.h"
#include "quantize/guard/Guard.h"
#include "support/Job.h"

namespace graphkiln::quantize {
namespace {

/// Each unit costs a trial for each rung, so the ops of a larger model are raised several at once.
constexpr int64_t mostUnits = 96;
constexpr size_t mostSecondThoughts = 6;
/// Raising all the arithmetic costs as much as growing the weights by this share of their float
/// size.
constexpr double arithmeticCost = 0.1;
/// For the conversions around a raised unit.
constexpr double conversionCost = 0.0005;

/// The precisions that a layer can have, from the cheapest.
SmallVector<Precision> ladderFor(const Options &options) {
  using enum Precision;
  SmallVector<Precision> ladder{options.precision};
  if (options.precision == Int4)
    ladder.push_back(Dynamic);
  if (options.precision == Int8)
    ladder.push_back(Int16);
  if (!options.integerOnly)
    ladder.push_back(options.forMicro() || options.precision == Float16 ? Float32 : Float16);
  return ladder;
}

double bytesPerWeight(Precision precision) {
  constexpr std::array bytes{0.5, 1.0, 1.0, 1.0, 2.0, 4.0};
  return bytes[static_cast<size_t>(precision)];
}

/// Consecutive ops that are raised together.
struct Unit {
  ArrayRef<Operation *> ops;
  double weights = 0;
  double arithmetic = 0;
  /// For each rung of the ladder: the noise that the unit alone causes, and what it costs.
  SmallVector<double> noises, costs;
};

std::vector<Unit> unitsOf(ArrayRef<Operation *> ops) {
  std::vector<Unit> units;
  int64_t length = ceilDiv(std::ssize(ops), mostUnits);
  for (; !ops.empty(); ops = ops.drop_front(units.back().ops.size())) {
    Unit &unit = units.emplace_back(Unit{ops.take_front(length)});
    for (Operation *op : unit.ops) {
      std::optional<Layer> layer = Layer::of(op);
      for (Value operand : realOperands(op))
        unit.weights += lite::constantOf(operand) ? elementsOf(operand) : 0;
      for (Value result : realResults(op))
        unit.arithmetic += elementsOf(result) * static_cast<double>(layer ? layer->rowLength() : 1);
    }
  }
  return units;
}

struct Move {
  size_t unit;
  size_t rung;
  double cost;
};

class Search {
public:
  Search(const Planner &planner, const Options &options, const Trials &trials)
      : trials(trials), ladder(ladderFor(options)), ops(planner.adjustableOps()),
        units(unitsOf(ops)) {}

  std::optional<Wishes> run() {
    priceUnits();
    measureUnits();
    std::vector<Move> moves = movesByWorth();
    if (moves.empty() || !trials.meetsBound(wishesAfter(moves)))
      return std::nullopt;
    moves.resize(shortestSufficientPrefix(moves));
    dropNeedlessMoves(moves);
    Wishes wishes = wishesAfter(moves);
    bool isAllFloat = wishes.size() == ops.size() && llvm::all_of(wishes, [](const auto &wish) {
                        return wish.second >= Precision::Float16;
                      });
    return isAllFloat ? std::nullopt : std::optional(wishes);
  }

private:
  void priceUnits() {
    double allWeights = 1;
    double allArithmetic = 1;
    for (const Unit &unit : units) {
      allWeights += unit.weights;
      allArithmetic += unit.arithmetic;
    }
    for (Unit &unit : units) {
      double slowdown = arithmeticCost * unit.arithmetic / allArithmetic + conversionCost;
      for (auto [rung, precision] : llvm::enumerate(ladder))
        unit.costs.push_back(
            bytesPerWeight(precision) * unit.weights / (4 * allWeights) +
            (rung == 0 ? 0 : slowdown + conversionCost * static_cast<double>(rung)));
    }
  }

  /// Small errors add up, so each unit is measured with all the others in float.
  void measureUnits() {
    Wishes wishes;
    for (Operation *op : ops)
      wishes[op] = Precision::Float32;
    double floor = trials.noise(wishes);
    for (auto [done, unit] : llvm::enumerate(units)) {
      reportProgress("weighing layers", static_cast<int64_t>(done) + 1, std::ssize(units));
      for (Precision precision : ladder) {
        Wishes alone = wishes;
        for (Operation *op : unit.ops)
          alone[op] = precision;
        bool isLossless = precision != ladder.front() && precision >= Precision::Float16;
        unit.noises.push_back(isLossless ? 0 : std::max(trials.noise(alone) - floor, 0.0));
      }
    }
  }

  /// Each move is the one that then removes most noise for its cost. They end at the top rung.
  std::vector<Move> movesByWorth() const {
    std::vector<size_t> rungs(units.size(), 0);
    std::vector<Move> moves;
    while (true) {
      std::optional<Move> best;
      double bestWorth = -infinity;
      for (auto [index, unit] : llvm::enumerate(units)) {
        for (size_t from = rungs[index], to = from + 1; to < ladder.size(); ++to) {
          double cost = unit.costs[to] - unit.costs[from];
          if (double worth = (unit.noises[from] - unit.noises[to]) / cost; worth > bestWorth) {
            bestWorth = worth;
            best = {index, to, cost};
          }
        }
      }
      if (!best)
        return moves;
      rungs[best->unit] = best->rung;
      moves.push_back(*best);
    }
  }

  Wishes wishesAfter(ArrayRef<Move> moves) const {
    Wishes wishes;
    for (const Move &move : moves)
      for (Operation *op : units[move.unit].ops)
        wishes[op] = ladder[move.rung];
    return wishes;
  }

  size_t shortestSufficientPrefix(ArrayRef<Move> moves) const {
    size_t failing = 0;
    size_t passing = moves.size();
    while (passing - failing > 1) {
      size_t middle = std::midpoint(failing, passing);
      (trials.meetsBound(wishesAfter(moves.take_front(middle))) ? passing : failing) = middle;
    }
    return passing;
  }

  /// The last move may have gained so much that dear ones before it are no longer needed.
  void dropNeedlessMoves(std::vector<Move> &moves) const {
    std::vector<Move> dearest(moves.begin(), moves.end() - 1);
    llvm::stable_sort(dearest, [](const Move &a, const Move &b) { return a.cost > b.cost; });
    for (const Move &doubted : ArrayRef(dearest).take_front(mostSecondThoughts)) {
      std::vector<Move> fewer = moves;
      llvm::erase_if(fewer, [&](const Move &move) {
        return move.unit == doubted.unit && move.rung == doubted.rung;
      });
      if (trials.meetsBound(wishesAfter(fewer)))
        moves = std::move(fewer);
    }
  }

  const Trials &trials;
  SmallVector<Precision> ladder;
  std::vector<Operation *> ops;
  std::vector<Unit> units;
};

} // namespace

std::optional<Wishes> searchPrecisions(const Planner &planner, const Options &options,
                                       const Trials &trials) {
  Phase phase("search precisions");
  return Search(planner, options, trials).run();
}

} // namespace graphkiln::quantize
