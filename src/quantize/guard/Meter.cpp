#include "quantize/guard/Meter.h"

#include "lite/Functions.h"
#include "quantize/Grid.h"
#include "support/Job.h"

namespace graphkiln::quantize {
namespace {

constexpr uint64_t mostRememberedBytes = uint64_t{64} << 20U;

/// How many labels the scores get right. A single score is the probability of class 1, and an
/// integer is the class itself.
int64_t countHits(const Tensor &scores, ArrayRef<int64_t> labels, const Example &example) {
  auto rows = std::ssize(labels);
  bool hasClassAxis = scores.rank() > 0 && scores.size() == rows * scores.dim(-1);
  require(hasClassAxis || scores.size() == rows, example.describe(), " has ",
          counted(rows, "label"), ", but the first output has the shape ", scores.shape());
  std::vector<double> values = scores.toDoubles();
  int64_t classes = scores.size() / rows;
  bool areScores = isFloat(scores.dtype()) || classes > 1;
  int64_t hits = 0;
  for (auto [row, label] : llvm::enumerate(labels)) {
    require(!areScores || (label >= 0 && label < std::max<int64_t>(classes, 2)), example.describe(),
            " has the label ", label, ", but the model has ", classes, " scores");
    ArrayRef<double> own = ArrayRef(values).slice(row * classes, classes);
    int64_t predicted = classes > 1 ? llvm::max_element(own) - own.begin()
                        : areScores ? own.front() > 0.5
                                    : std::llround(own.front());
    hits += predicted == label ? 1 : 0;
  }
  return hits;
}

struct Tally {
  void add(const Example &example, const Sample &sample, ArrayRef<Yardstick> yardsticks,
           ArrayRef<Tensor> expected, ArrayRef<Tensor> actual) {
    noises[example.entry].resize(yardsticks.size());
    for (auto [yardstick, parts, wanted, got] :
         llvm::zip(yardsticks, noises[example.entry], expected, actual)) {
      parts.resize(yardstick.parts.size());
      yardstick.compare(sample, wanted, got, parts);
    }
    if (sample.labels.empty() || expected.empty())
      return;
    labels += std::ssize(sample.labels);
    floatHits += countHits(expected.front(), sample.labels, example);
    hits += countHits(actual.front(), sample.labels, example);
  }

  /// For each part of each output of each entry function.
  std::vector<std::vector<std::vector<Noise>>> noises;
  int64_t labels = 0, floatHits = 0, hits = 0;
};

} // namespace

const PartNoise &OutputNoise::worstPart() const {
  return *std::ranges::max_element(parts, {},
                                   [](const PartNoise &part) { return part.noise.ratio(); });
}

const OutputNoise *Measurement::worstOutput() const {
  auto worst = std::ranges::max_element(outputs, {}, [](const OutputNoise &output) {
    return std::pair(output.isJudged, output.noise().ratio());
  });
  return outputs.empty() ? nullptr : &*worst;
}

void Yardstick::compare(const Sample &sample, const Tensor &expected, const Tensor &actual,
                        MutableArrayRef<Noise> noises) const {
  if (kind.meaning != Meaning::Amounts)
    return addChoices(noises.front(), kind.meaning, expected, actual);
  if (expected.dtype() != DType::Float32 || actual.dtype() != DType::Float32 ||
      expected.shape() != actual.shape())
    return noises.front().add(expected, actual);
  ArrayRef<float> wanted = expected.values<float>(), got = actual.values<float>(), handedOn;
  if (const Tensor *cache = kind.cacheOf ? &sample.inputs[*kind.cacheOf] : nullptr;
      cache && cache->dtype() == DType::Float32 && cache->shape() == expected.shape())
    handedOn = cache->values<float>();
  SmallVector<data::Energies> energies(noises.size());
  parts.forEachRun(expected, [&](size_t part, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      if (handedOn.empty() || handedOn[i] != wanted[i] || !std::isfinite(got[i]))
        energies[part].addPair(got[i], wanted[i]);
  });
  for (auto [noise, own] : llvm::zip(noises, energies))
    noise.add(own);
}

std::string whyUnevaluable(ModuleOp module) {
  std::vector<std::string> missing = eval::opsWithoutKernel(module);
  return missing.empty() ? "" : text("graphkiln cannot evaluate ", quoteList(missing, 3));
}

std::string whyIncomparable(ModuleOp module) {
  if (std::string why = whyUnevaluable(module); !why.empty())
    return why;
  bool isRandom = lite::anyOp(
      module,
      llvm::IsaPred<lite::RandomUniformOp, lite::RandomStandardNormalOp, lite::MultinomialOp>);
  return isRandom ? "the model draws random numbers" : "";
}

Meter::Meter(ModuleOp reference, Examples examples)
    : reference(reference), entries(lite::entryFunctions(reference)), all(std::move(examples)),
      yardsticks(entries.size()) {}

void Meter::chooseYardsticks(const Wave &wave, ArrayRef<Network::Outputs> expected) {
  for (const Example &first : wave.examples) {
    if (!yardsticks[first.entry].empty())
      continue;
    SmallVector<OutputKind> kinds = kindsOfOutputs(entries[first.entry]);
    bool areAllCaches = llvm::all_of(kinds, [](const OutputKind &kind) { return kind.cacheOf; });
    for (auto [i, kind] : llvm::enumerate(kinds)) {
      std::vector<Tensor> seen;
      for (auto [example, outputs] : llvm::zip(wave.examples, expected))
        if (example.entry == first.entry)
          seen.push_back(outputs[i]);
      if (kind.meaning == Meaning::Rounded && areManySteps(seen))
        kind.meaning = Meaning::Amounts;
      yardsticks[first.entry].push_back(
          {kind, kind.cacheOf ? Parts() : Parts(kind, seen), areAllCaches || !kind.cacheOf});
    }
  }
}

std::vector<Network::Outputs> Meter::expectedFor(const Wave &wave) {
  if (wave.begin / waveSize < remembered.size())
    return remembered[wave.begin / waveSize];
  if (!network)
    network.emplace(reference);
  std::vector<Network::Outputs> expected = network->run(wave);
  chooseYardsticks(wave, expected);
  for (const Network::Outputs &outputs : expected)
    for (const Tensor &output : outputs)
      rememberedBytes += output.byteSize();
  // All waves or none, because one with state cannot be run without those before it.
  if (rememberedBytes <= mostRememberedBytes)
    remembered.push_back(expected);
  else
    remembered.clear();
  return expected;
}

Measurement Meter::measureFirst(ModuleOp quantized, size_t most) {
  Network candidate(quantized);
  SmallVector<FuncOp> to = lite::entryFunctions(quantized);
  auto run = [&](Wave wave, size_t) {
    wave.examples = wave.examples.take_front(most - wave.begin);
    for (auto [example, sample] : llvm::zip(wave.examples, wave.samples))
      sample.inputs =
          data::retyped(std::move(sample.inputs), entries[example.entry], to[example.entry]);
    return candidate.run(wave);
  };
  return measureWorst(1, [](const Wave &) {}, run, most);
}

Measurement
Meter::measureWorst(size_t candidates, function_ref<void(const Wave &)> start,
                    function_ref<std::vector<Network::Outputs>(const Wave &, size_t)> finish,
                    size_t most) {
  Phase phase("measure");
  std::vector<Tally> tallies(candidates, {decltype(Tally::noises)(entries.size())});
  network.reset();
  Measurement measurement{static_cast<int64_t>(std::min(all.size(), most))};
  // The reference runs whole waves, which it remembers.
  forEachWave(ArrayRef(all).take_front(llvm::alignTo(measurement.samples, waveSize)), "measuring",
              [&](const Wave &wave) {
                start(wave);
                std::vector<Network::Outputs> expected = expectedFor(wave);
                for (auto [candidate, tally] : llvm::enumerate(tallies)) {
                  for (auto [example, sample, wanted, got] :
                       llvm::zip(wave.examples, wave.samples, expected, finish(wave, candidate))) {
                    tally.add(example, sample, yardsticks[example.entry], wanted, got);
                    if (candidate == 0 && measurement.firstOutputs.size() < glancedExamples)
                      measurement.firstOutputs.push_back(got);
                  }
                }
              });
  network.reset();

  for (auto [number, entry] : llvm::enumerate(entries)) {
    if (tallies.front().noises[number].empty())
      continue;
    for (auto [i, yardstick] : llvm::enumerate(yardsticks[number])) {
      OutputNoise &output = measurement.outputs.emplace_back(OutputNoise{
          lite::signatureOf(entry).str(), lite::outputName(entry, i), {}, yardstick.isJudged});
      for (size_t part = 0; part < yardstick.parts.size(); ++part) {
        auto noiseOf = [&](const Tally &tally) { return tally.noises[number][i][part]; };
        output.parts.push_back(
            {yardstick.parts.size() > 1 ? yardstick.parts.describe(part) : "",
             noiseOf(*std::ranges::max_element(
                 tallies, {}, [&](const Tally &tally) { return noiseOf(tally).ratio(); }))});
      }
    }
  }
  if (const Tally &worst = *std::ranges::min_element(tallies, {}, &Tally::hits); worst.labels > 0) {
    double percent = 100.0 / static_cast<double>(worst.labels);
    measurement.accuracy = {static_cast<double>(worst.floatHits) * percent,
                            static_cast<double>(worst.hits) * percent, worst.labels};
  }
  return measurement;
}

} // namespace graphkiln::quantize
