#include "quantize/guard/Search.h"

#include "support/Job.h"

#include <set>

namespace graphkiln::quantize {
namespace {

/// The estimate is asked for this much less noise than seems needed, and for more after a miss.
constexpr double firstMargin = 1.45, marginGrowth = 1.6;
constexpr double aboveFloor = 0.6;
constexpr int mostMisses = 6;
/// A result with these shares of the allowed noise is close enough, or is worth a trial in any
/// case.
constexpr double closeEnough = 0.4, farTooQuiet = 0.25;
/// Beyond the first, an error no longer grows with its causes. The second tells of infinities.
constexpr double saturatedNoise = 0.1, senselessNoise = 1e3;

} // namespace

void searchPrecisions(const Tradeoff &tradeoff, const Steps &start, double shortfall,
                      double allowedNoise, int patience, Trial trial) {
  Steps failing = start, latest = failing;
  std::set<Steps> tried{failing};
  // The estimate ranks the layers well, but is out by a factor, which the latest trial shows.
  auto suitableNoise = [&] {
    double noise = tradeoff.noiseOf(latest), measured = shortfall * allowedNoise;
    if (measured > senselessNoise)
      return std::min(allowedNoise, noise / 4);
    // The factor is furthest out for the worst layers, and those are the first to be raised.
    bool isDoubtful = tried.size() == 1 || measured > saturatedNoise;
    double suitable = noise / shortfall;
    return isDoubtful ? std::min(std::sqrt(suitable * allowedNoise), noise / std::sqrt(shortfall))
                      : suitable;
  };
  auto attempt = [&](const Steps &steps) {
    reportProgress("raising layers", std::ssize(tried), mostMisses + patience + 2);
    latest = steps;
    shortfall = trial(tradeoff.wishesFor(steps));
  };

  double margin = firstMargin;
  for (int misses = 0; shortfall > 1; ++misses, margin *= marginGrowth) {
    failing = latest;
    // The last decibel above what cannot be removed would take nearly every layer.
    double nearFloor = tradeoff.noiseOf(tradeoff.top()) * (1 + aboveFloor / std::pow(4, misses));
    Steps steps = tradeoff.cheapestWithin(std::max(suitableNoise() / margin, nearFloor));
    if (misses == mostMisses || tried.contains(steps))
      steps = tradeoff.top();
    if (!tried.insert(steps).second || (misses > 0 && failing == tradeoff.top()))
      return;
    attempt(steps);
  }

  Steps passing = latest;
  patience = std::max(patience, shortfall < farTooQuiet ? 1 : 0);
  for (; patience > 0 && (shortfall < closeEnough || shortfall > 1); --patience) {
    double least = tradeoff.noiseOf(passing), most = tradeoff.noiseOf(failing);
    double aim = suitableNoise() / firstMargin;
    Steps steps = tradeoff.cheapestWithin(aim > least && aim < most ? aim : (least + most) / 2);
    if (!tried.insert(steps).second || tradeoff.costOf(steps) >= tradeoff.costOf(passing))
      return;
    attempt(steps);
    (shortfall > 1 ? failing : passing) = steps;
  }
}

} // namespace graphkiln::quantize
