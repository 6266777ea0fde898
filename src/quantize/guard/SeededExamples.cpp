#include "data/Recipes.h"
#include "data/SeededInputs.h"
#include "lite/Functions.h"
#include "quantize/Grid.h"
#include "quantize/guard/Inputs.h"
#include "quantize/guard/Likeness.h"
#include "quantize/guard/Meter.h"
#include "runtime/Affordable.h"
#include "support/Job.h"

#include "llvm/Support/SaveAndRestore.h"

#include <set>

namespace graphkiln::quantize {
namespace {

constexpr size_t seedsOfVerify = 4, mostSeeds = 32;
/// About a twentieth of a second for each run of them all.
constexpr double workOfAll = 5e7;
/// More than the check may take: rounding ruins a model far more often than a rewrite does.
constexpr double mostWork = 10 * runtime::affordableWork;

/// Empty without statistics.
Range seenRange(const Statistics *statistics, Value value) {
  if (statistics)
    if (const auto *seen = statistics->tensors.find(value); seen != statistics->tensors.end())
      return seen->second.histogram.extremes();
  return {};
}

class SeededSamples final : public data::Samples {
public:
  int64_t size() const override { return std::ssize(samples); }
  Sample load(int64_t index) override { return samples[index]; }
  std::string describe(int64_t index) const override { return text("seeded input ", index); }

  std::vector<Sample> samples;
};

/// Finds out which made-up inputs one entry function takes.
class Seeder {
public:
  Seeder(unsigned entry, FuncOp function, const Statistics *statistics, Network &network,
         SeededExamples &result)
      : entry(entry), function(function), statistics(statistics), network(network), result(result) {
    for (Value input : function.getArguments())
      likenesses.emplace_back(input, seenRange(statistics, input));
  }

  bool addLifelike() {
    // Text, short text, audio frames, whole sounds; and then what any open size may be.
    constexpr std::array<int64_t, 5> sizes{64, 8, 512, 16384, 1};
    std::set<std::vector<Ints>> tried;
    for (int64_t size : sizes) {
      data::Recipe recipe{1, size};
      std::vector<Ints> shapes = shapesFor(recipe, function, function);
      if (!data::areModest(shapes, function) || !tried.insert(shapes).second)
        continue;
      for (auto [isLifelike, isPositive] :
           {std::pair(true, false), {false, false}, {false, true}}) {
        recipe.isPositive = isPositive;
        if (add(result.lifelike, mostSeeds,
                [&](uint64_t seed) { return inputsOf(recipe, isLifelike, seedsOfVerify + seed); }))
          return true;
      }
    }
    return false;
  }

  void addThoseOfVerify() {
    add(result.ofVerify, seedsOfVerify,
        [&](uint64_t seed) { return data::seededInputs(function, seed); });
  }

private:
  std::vector<Tensor> inputsOf(const data::Recipe &recipe, bool isLifelike, uint64_t seed) const {
    std::vector<Tensor> inputs = inputsFor(recipe, function, function, seed);
    std::mt19937_64 random(seed);
    for (auto [input, likeness] : llvm::zip(inputs, likenesses))
      input = isLifelike ? likeness.madeLike(input, random) : input;
    return inputs;
  }

  bool keepsToRange(Value value, const Tensor &tensor) const {
    constexpr double slack = 0.25;
    Range seen = seenRange(statistics, value);
    if (!seen.isFinite() || tensor.size() == 0)
      return true;
    Range own = rangeOf(tensor.values<float>());
    return own.low >= seen.low - slack * seen.span() && own.high <= seen.high + slack * seen.span();
  }

  /// The first input stands for all, and shows what they cost at their open sizes.
  bool add(Examples &examples, size_t count, function_ref<std::vector<Tensor>(uint64_t)> make) {
    auto set = std::make_unique<SeededSamples>();
    Example first{entry, set.get(), 0};
    double work = 0;
    try {
      set->samples.push_back({make(0)});
      network.reset();
      Network::Outputs outputs =
          network
              .run(loadWave(first),
                   [&](size_t, Value value, const Tensor &tensor) {
                     work += runtime::workOf(value, tensor.size());
                     require(work <= mostWork, "too much work");
                     require(keepsToRange(value, tensor), "unlike the real inputs");
                   })
              .front();
      if (llvm::any_of(outputs, [](const Tensor &output) {
            return output.dtype() == DType::Float32 &&
                   llvm::any_of(output.values<float>(), [](float x) { return !(x < HUGE_VALF); });
          }))
        return false;
    } catch (const Error &error) {
      if (error.kind() == ErrorKind::Cancelled)
        throw;
      return false;
    }
    size_t least = work > runtime::affordableWork / seedsOfVerify ? 2 : seedsOfVerify;
    count = std::clamp(static_cast<size_t>(workOfAll / (work + 1)), least, count);
    examples.push_back(first);
    for (uint64_t seed = 1; seed < count; ++seed) {
      examples.push_back({entry, set.get(), set->size()});
      set->samples.push_back({make(seed)});
    }
    result.sets.push_back(std::move(set));
    return true;
  }

  unsigned entry;
  FuncOp function;
  const Statistics *statistics;
  Network &network;
  SeededExamples &result;
  std::vector<Likeness> likenesses;
};

} // namespace

SeededExamples seedExamples(ModuleOp module, const Statistics *statistics) {
  Phase phase("seed inputs");
  SeededExamples result{.whyNot = whyUnevaluable(module)};
  if (result.whyNot.empty() && !runtime::runsWithin(module, mostWork))
    result.whyNot = "the model is too large to be run unasked";
  if (!result.whyNot.empty())
    return result;
  uint64_t &largestTensor = currentJob().largestTensor;
  llvm::SaveAndRestore limit(largestTensor,
                             std::min(largestTensor, runtime::affordableTensor(module)));
  Network network(module);
  for (auto [entry, function] : llvm::enumerate(lite::entryFunctions(module))) {
    Seeder seeder(entry, function, statistics, network, result);
    if (!seeder.addLifelike())
      result.whyNot = "the model gives no numbers on made-up inputs";
    else if (!statistics)
      seeder.addThoseOfVerify();
  }
  return result;
}

} // namespace graphkiln::quantize
