#include "quantize/guard/Meter.h"

#include "lite/Functions.h"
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
  Phase phase("measure");
  SmallVector<FuncOp> entries = lite::entryFunctions(reference);
  std::vector<std::vector<Noise>> noises;
  for (FuncOp entry : entries)
    noises.emplace_back(entry.getNumResults());
  int64_t labelCount = 0, floatHits = 0, hits = 0;

  network.reset();
  Network candidate(quantized);
  forEachWave(examples, "measuring", [&](const Wave &wave) {
    for (auto [example, sample, expected, actual] :
         llvm::zip(wave.examples, wave.samples, expectedFor(wave), candidate.run(wave))) {
      for (auto [noise, wanted, got] : llvm::zip(noises[example.entry], expected, actual))
        noise.add(wanted, got);
      ArrayRef<int64_t> labels = sample.labels;
      if (labels.empty() || expected.empty())
        continue;
      labelCount += std::ssize(labels);
      floatHits += countHits(expected.front(), labels, example);
      hits += countHits(actual.front(), labels, example);
    }
  });

  Measurement measurement{std::ssize(examples)};
  for (auto [entry, ofEntry] : llvm::zip(entries, noises))
    for (auto [i, noise] : llvm::enumerate(ofEntry))
      if (noise.samples() > 0)
        measurement.outputs.push_back(
            {lite::signatureOf(entry).str(), lite::outputName(entry, i), noise});
  if (labelCount > 0) {
    double percent = 100.0 / static_cast<double>(labelCount);
    measurement.accuracy = {static_cast<double>(floatHits) * percent,
                            static_cast<double>(hits) * percent};
  }
  return measurement;
}

} // namespace graphkiln::quantize
