#pragma once

#include "quantize/Network.h"
#include "quantize/guard/Noise.h"

namespace graphkiln::quantize {

struct OutputNoise {
  std::string signature;
  std::string name;
  Noise noise;
};

/// In per cent.
struct Accuracy {
  double ofFloat;
  double ofQuantized;
};

struct Measurement {
  int64_t samples = 0;
  /// Of the entry functions that the examples call.
  std::vector<OutputNoise> outputs;
  /// Top-1 of the first output, if the examples have labels.
  std::optional<Accuracy> accuracy;

  /// Null without outputs.
  const OutputNoise *worstOutput() const;
};

/// Compares quantised copies of a module with the module, always on the same examples.
class Meter {
public:
  Meter(ModuleOp reference, Examples examples);

  Measurement measure(ModuleOp quantized);
  /// For several ways to run one quantised model, which work while the reference does.
  Measurement
  measureWorst(size_t candidates, function_ref<void(const Wave &)> start,
               function_ref<std::vector<Network::Outputs>(const Wave &, size_t)> finish);

private:
  std::vector<Network::Outputs> expectedFor(const Wave &wave);

  ModuleOp reference;
  Examples examples;
  Network network;
  /// The outputs of each wave, kept for the next measurement unless they grow too large.
  std::vector<std::vector<Network::Outputs>> remembered;
  uint64_t rememberedBytes = 0;
};

} // namespace graphkiln::quantize
