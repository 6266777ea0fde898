#pragma once

#include "language/Samples.h"

namespace graphkiln::language {

/// How the predictions of a quantised model differ from the float one's.
struct Divergence {
  int64_t tokens = 0;
  /// Kullback and Leibler's, in nats a token.
  double kl = 0;
  double perplexity = 0, floatPerplexity = 0;
  /// The share of tokens for which both find the same successor likeliest.
  double agreement = 0;
};

/// Gives both models' logits for some tokens, the reference's first.
using LogitsOfRows = function_ref<std::pair<Tensor, Tensor>(int64_t first, int64_t count)>;
Divergence divergence(const Texts &texts, LogitsOfRows logits);
/// `samples` were run on `reference`, and `states` are what the head of `model` reads for them.
Divergence divergence(const Decoder &reference, const Samples &samples, const Decoder &model,
                      const Tensor &states);

} // namespace graphkiln::language
