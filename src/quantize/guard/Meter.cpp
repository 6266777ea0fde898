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
  void add(const Example &example, ArrayRef<int64_t> classes, ArrayRef<Tensor> expected,
           ArrayRef<Tensor> actual) {
    for (auto [noise, wanted, got] : llvm::zip(noises[example.entry], expected, actual))
      noise.add(wanted, got);
    if (classes.empty() || expected.empty())
      return;
    labels += std::ssize(classes);
    floatHits += countHits(expected.front(), classes, example);
    hits += countHits(actual.front(), classes, example);
  }

  /// For each output of each entry function.
  std::vector<std::vector<Noise>> noises;
  int64_t labels = 0, floatHits = 0, hits = 0;
};

} // namespace

const OutputNoise *Measurement::worstOutput() const {
  auto worst = llvm::max_element(outputs, [](const OutputNoise &a, const OutputNoise &b) {
    return a.noise.ratio() < b.noise.ratio();
  });
  return outputs.empty() ? nullptr : &*worst;
}

Meter::Meter(ModuleOp reference, Examples examples)
    : reference(reference), examples(std::move(examples)), network(reference) {}

std::vector<Network::Outputs> Meter::expectedFor(const Wave &wave) {
  if (wave.begin / waveSize < remembered.size())
    return remembered[wave.begin / waveSize];
  std::vector<Network::Outputs> expected = network.run(wave);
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

Measurement Meter::measure(ModuleOp quantized) {
  Network candidate(quantized);
  SmallVector<FuncOp> from = lite::entryFunctions(reference), to = lite::entryFunctions(quantized);
  auto run = [&](Wave wave, size_t) {
    for (auto [example, sample] : llvm::zip(wave.examples, wave.samples))
      sample.inputs =
          data::retyped(std::move(sample.inputs), from[example.entry], to[example.entry]);
    return candidate.run(wave);
  };
  return measureWorst(1, [](const Wave &) {}, run);
}

Measurement
Meter::measureWorst(size_t candidates, function_ref<void(const Wave &)> start,
                    function_ref<std::vector<Network::Outputs>(const Wave &, size_t)> finish) {
  Phase phase("measure");
  SmallVector<FuncOp> entries = lite::entryFunctions(reference);
  Tally blank;
  for (FuncOp entry : entries)
    blank.noises.emplace_back(entry.getNumResults());
  std::vector<Tally> tallies(candidates, blank);
  network.reset();
  forEachWave(examples, "measuring", [&](const Wave &wave) {
    start(wave);
    std::vector<Network::Outputs> expected = expectedFor(wave);
    for (auto [candidate, tally] : llvm::enumerate(tallies))
      for (auto [example, sample, wanted, got] :
           llvm::zip(wave.examples, wave.samples, expected, finish(wave, candidate)))
        tally.add(example, sample.labels, wanted, got);
  });

  Measurement measurement{std::ssize(examples)};
  for (auto [number, entry] : llvm::enumerate(entries)) {
    for (unsigned i = 0; i < entry.getNumResults(); ++i) {
      auto noiseOf = [&](const Tally &tally) { return tally.noises[number][i]; };
      Noise noise = noiseOf(*std::ranges::max_element(
          tallies, {}, [&](const Tally &tally) { return noiseOf(tally).ratio(); }));
      if (noise.samples() > 0)
        measurement.outputs.push_back(
            {lite::signatureOf(entry).str(), lite::outputName(entry, i), noise});
    }
  }
  if (const Tally &worst = *std::ranges::min_element(tallies, {}, &Tally::hits); worst.labels > 0) {
    double percent = 100.0 / static_cast<double>(worst.labels);
    measurement.accuracy = {static_cast<double>(worst.floatHits) * percent,
                            static_cast<double>(worst.hits) * percent};
  }
  return measurement;
}

} // namespace graphkiln::quantize
