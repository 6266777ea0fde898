#pragma once

#include "quantize/Network.h"
#include "quantize/guard/Outputs.h"

namespace graphkiln::quantize {

struct PartNoise {
  /// Empty for the whole output.
  std::string channels;
  Noise noise;
};

struct OutputNoise {
  const PartNoise &worstPart() const;
  const Noise &noise() const { return worstPart().noise; }

  std::string signature;
  std::string name;
  SmallVector<PartNoise, 1> parts;
  /// False for a cache beside other outputs, which show what its error does.
  bool isJudged = true;
};

/// In per cent.
struct Accuracy {
  double ofFloat;
  double ofQuantized;
  int64_t labels;
};

struct Measurement {
  int64_t samples = 0;
  /// Of the entry functions that the examples call.
  std::vector<OutputNoise> outputs;
  /// Top-1 of the first output, if the examples have labels.
  std::optional<Accuracy> accuracy;
  /// What the quantised model gave for the first few examples.
  std::vector<Network::Outputs> firstOutputs;

  /// Of those that are judged. Null without outputs.
  const OutputNoise *worstOutput() const;
};

/// How one output is compared.
struct Yardstick {
  /// Adds one sample to the noise of each part.
  void compare(const Sample &sample, const Tensor &expected, const Tensor &actual,
               MutableArrayRef<Noise> noises) const;

  OutputKind kind;
  Parts parts;
  bool isJudged = true;
};

/// Why the evaluator cannot run the module; else empty.
std::string whyUnevaluable(ModuleOp module);
/// The same for a comparison with LiteRT or with a rewritten graph, which draw other random
/// numbers.
std::string whyIncomparable(ModuleOp module);

/// Compares quantised copies of a module with the module, always on the same examples.
class Meter {
public:
  Meter(ModuleOp reference, Examples examples);

  Measurement measure(ModuleOp quantized) { return measureFirst(quantized, all.size()); }
  /// On the first few examples alone.
  Measurement glanceAt(ModuleOp quantized) { return measureFirst(quantized, glancedExamples); }
  /// For several ways to run one quantised model, which work while the reference does.
  Measurement measureWorst(size_t candidates, function_ref<void(const Wave &)> start,
                           function_ref<std::vector<Network::Outputs>(const Wave &, size_t)> finish,
                           size_t most = SIZE_MAX);

  static constexpr size_t glancedExamples = 6;

  ArrayRef<Example> examples() const { return all; }
  /// For each output of an entry function. Empty until an example of it has been measured.
  ArrayRef<Yardstick> yardsticksOf(unsigned entry) const { return yardsticks[entry]; }

private:
  Measurement measureFirst(ModuleOp quantized, size_t most);
  std::vector<Network::Outputs> expectedFor(const Wave &wave);
  void chooseYardsticks(const Wave &wave, ArrayRef<Network::Outputs> expected);

  ModuleOp reference;
  SmallVector<FuncOp> entries;
  Examples all;
  std::vector<std::vector<Yardstick>> yardsticks;
  /// Only during a measurement, as it holds a copy of the weights.
  std::optional<Network> network;
  /// The outputs of each wave, kept for the next measurement unless they grow too large.
  std::vector<std::vector<Network::Outputs>> remembered;
  uint64_t rememberedBytes = 0;
};

} // namespace graphkiln::quantize
