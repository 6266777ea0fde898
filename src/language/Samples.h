#pragma once

// Texts to calibrate and to measure on.

#include "language/Forward.h"

#include <random>

namespace graphkiln::language {

struct Samples {
  Texts texts;
  /// What the float model's head reads, for each token.
  Tensor states;

  int64_t tokens() const { return states ? states.dim(0) : 0; }
  Samples slice(size_t first, size_t count) const;
  Samples followedBy(const Samples &others) const;
};

int64_t tokensIn(ArrayRef<Text> texts);

int32_t drawToken(ArrayRef<float> logits, std::mt19937_64 &random);
/// The model writes `count` texts, always the same ones. `watch` sees the first `watched`.
Samples writeSamples(const Decoder &model, int64_t count, int64_t length, int64_t watched,
                     Forward::Observer watch);
Samples runSamples(const Decoder &model, Texts texts, Forward::Observer watch = {});

/// Token ids in .npy or .npz files, or in folders of those, cut to `longest`. Of more than
/// `mostTokens`, an even spread is taken.
Texts readTexts(ArrayRef<std::string> paths, int64_t vocabulary, int64_t longest,
                int64_t mostTokens);

} // namespace graphkiln::language
