#pragma once

#include "language/Divergence.h"
#include "quantize/Quantization.h"

namespace graphkiln::language {

/// What is to become of each matrix, by its name.
struct Plan {
  struct Choice {
    quantize::Precision precision;
    /// The user has named it, or its shape allows nothing smaller.
    bool isFixed = false;
    bool wasRaised = false;
  };
  std::map<std::string, Choice> choices;
  int64_t blockSize;

  bool isInteger(const Matrix &matrix) const;
  quantize::WeightFormat formatOf(const Matrix &matrix) const;
  /// In the planned precision.
  Matrix stored(const Matrix &matrix, const Guidance &guidance = {}) const;
};

struct Quantized {
  Decoder model;
  Plan plan;
  /// In all, and those of them that the model wrote itself.
  int64_t calibrationTokens = 0, writtenTokens = 0;
  bool wroteMeasured = false;
  Divergence divergence;
};

/// Refuses the flags that have no meaning for a language model.
void checkRequest(const quantize::Request &request);
Quantized quantizeDecoder(const Decoder &model, const quantize::Request &request, int64_t context);

// The steps of `quantizeDecoder`. `samples` were run on `model`.

/// Gives 8 bits to the 4-bit matrices whose rounding harms most for their size.
void raiseSensitive(const Decoder &model, const Samples &samples, Plan &plan);
/// A table that is also the head is rounded for both uses.
Matrix roundedHead(const Decoder &model, const Samples &samples, const Plan &plan);
/// Rounds a stage at a time, each for the inputs that the rounded stages before it give.
Decoder roundByStage(const Decoder &model, const Samples &samples, const Plan &plan);

} // namespace graphkiln::language
