#pragma once

// Which layers to raise.

#include "quantize/graph/Lowering.h"
#include "quantize/guard/Meter.h"

namespace graphkiln::quantize {

/// The model with every op wished into one precision.
struct Rung {
  Precision precision;
  Wishes wishes;
  Plan plan;
  /// Without a module where its rounding does not count.
  Lowered lowered;
};

/// The plain model, and those that it may be raised to on its target. Their plans list the same
/// ops in the same order.
using Ladder = std::vector<Rung>;

Ladder makeLadder(ModuleOp module, const Planner &planner, const Ranges &ranges,
                  WeightStore &weights, const Options &options);

/// What one op on one rung adds to the outputs' error over their signal.
struct NoiseShare {
  /// By rounding its constants and its results.
  double own = 0;
  /// By rounding each operand, if that comes in a wider form.
  SmallVector<double, 2> ofOperands;
};

/// For each rung.
using NoiseShares = llvm::DenseMap<Operation *, SmallVector<NoiseShare, 3>>;

/// Runs the float `module` forwards and then backwards, which shows how much an error in each
/// element of each tensor would move the outputs, as `meter` judges them.
NoiseShares estimateShares(ModuleOp module, const Ladder &ladder, const Meter &meter,
                           ArrayRef<Example> examples, bool correctsBiases);

/// The rung of each op.
using Steps = std::vector<uint8_t>;

/// The time and size of any mix of rungs on the target, and its noise.
class Tradeoff {
public:
  /// Ops that `shares` lacks make no noise.
  Tradeoff(const Ladder &ladder, const NoiseShares &shares, const Options &options);

  Steps bottom() const { return Steps(ops.size(), 0); }
  Steps top() const { return Steps(ops.size(), ladder.size() - 1); }
  Steps cheapest() const { return cheapestAt(0); }
  /// The cheapest that it finds with no more noise, or else the quietest.
  Steps cheapestWithin(double noise) const;
  double noiseOf(const Steps &steps) const { return total(steps, &Charge::noise); }
  /// The float model's time is 1, and so is its size.
  double costOf(const Steps &steps) const { return total(steps, &Charge::cost); }
  Wishes wishesFor(const Steps &steps) const;

private:
  /// Due where one node of the cut is high and the other low. An op has a node for each rung but
  /// the first, which is high if the op is on that rung or above.
  struct Charge {
    size_t high, low;
    double cost, noise;
  };

  size_t node(size_t op, size_t rung) const;
  size_t nodeAbove(size_t op, Precision activations) const;
  void chargeConversions(size_t op, const NoiseShares &shares, double allTime);
  Steps cheapestAt(double priceOfNoise) const;
  double total(const Steps &steps, double Charge::*amount) const;

  const Ladder &ladder;
  const Options &options;
  std::vector<Operation *> ops;
  llvm::DenseMap<Operation *, size_t> positions;
  std::vector<Charge> charges;
};

/// Whether XNNPACK declines so much of an int8 model that it is much slower than it need be.
bool splitsClusters(const Plan &plan, const Lowered &lowered, const Options &options);

/// Builds a model in full and measures it. Gives its noise over what is allowed.
using Trial = function_ref<double(const Wishes &)>;

/// Tries a few sets of wishes. Of those that pass, each is cheaper than the one before; if none
/// does, the last is the top of the ladder. `shortfall` is that of `start`, and `patience` the
/// number of trials that may be spent on a small saving once one has passed.
void searchPrecisions(const Tradeoff &tradeoff, const Steps &start, double shortfall,
                      double allowedNoise, int patience, Trial trial);

} // namespace graphkiln::quantize
