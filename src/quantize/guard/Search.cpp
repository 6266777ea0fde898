#include "quantize/guard/Search.h"

#include "support/Job.h"

#include <set>

namespace graphkiln::quantize {
namespace {

/// The estimate is asked for this much less noise than seems needed, and for more after a miss.
constexpr double firstMargin = 1.3, marginGrowth = 1.6;
constexpr int mostMisses = 6;
/// A result with this share of the allowed noise is close enough.
constexpr double closeEnough = 0.4;
/// Beyond this, an error no longer grows with its causes.
constexpr double saturatedNoise = 0.1;

} // namespace

void searchPrecisions(const Tradeoff &tradeoff, double shortfall, double allowedNoise, int patience,
                      Trial trial) {
  Steps failing = tradeoff.bottom(), latest = failing;
  std::set<Steps> tried{failing};
  // The estimate ranks the layers well, but is out by a factor, which the latest trial shows.
  auto suitableNoise = [&] {
    double noise = tradeoff.noiseOf(latest);
    double suitable = noise / shortfall;
    if (shortfall * allowedNoise < saturatedNoise)
      return suitable;
    return shortfall * allowedNoise > 1e3 ? std::min(allowedNoise, noise / 4)
                                          : std::min(suitable, std::sqrt(suitable * allowedNoise));
  };
  auto attempt = [&](const Steps &steps) {
    reportProgress("raising layers", std::ssize(tried), mostMisses + patience + 2);
    latest = steps;
    shortfall = trial(tradeoff.wishesFor(steps));
  };

  double margin = firstMargin;
  for (int misses = 0; shortfall > 1; ++misses, margin *= marginGrowth) {
    failing = latest;
    Steps steps = tradeoff.cheapestWithin(suitableNoise() / margin);
    if (misses == mostMisses || tried.contains(steps))
      steps = tradeoff.top();
    if (!tried.insert(steps).second || (misses > 0 && failing == tradeoff.top()))
      return;
    attempt(steps);
  }

  Steps passing = latest;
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
