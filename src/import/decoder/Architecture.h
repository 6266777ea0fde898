#pragma once

// What a `config.json` says of a decoder's arithmetic.

#include "import/decoder/Json.h"

#include <vector>

namespace graphkiln::decoder {

/// How a family of models differs from Llama.
enum Trait : uint16_t {
  QueryKeyValueBiases = 1,
  QueryKeyNorms = 2,
  /// Norms after attention and the feed-forward layers too, gains stored less 1, scaled embeddings.
  GemmaNorms = 4,
  /// One matrix for queries, keys and values, and one for the gate and what it gates.
  JoinedMatrices = 8,
  PartialRotation = 16,
  TiedByDefault = 32,
};

/// A rotary embedding. It turns the first elements of a head, in pairs that lie half of them apart.
struct Rotation {
  /// Radians for each position. Empty where nothing turns.
  std::vector<float> frequencies;
  /// Multiplies sine and cosine.
  float gain = 1;
  /// In a longer text the frequencies change, for the keys already cached too.
  int64_t longestText = INT64_MAX;
};

struct LayerKind {
  /// The positions that a token sees, with its own; 0 for all.
  int64_t window = 0;
  /// Into `Architecture::rotations`.
  size_t rotation = 0;
};

enum class Gate : uint8_t { Silu, Gelu, GeluTanh };

struct Architecture {
  /// Its `model_type`.
  std::string name;
  unsigned traits = 0;
  int64_t vocabulary, hidden, inner, heads, keyHeads, headSize;
  /// The longest text that it was trained for.
  int64_t positions;
  float epsilon, queryScale;
  /// Logits become `cap * tanh(logits / cap)`, unless it is 0.
  float logitCap = 0;
  Gate gate;
  bool hasAttentionBiases = false, hasFeedForwardBiases = false, isTied;
  std::vector<Rotation> rotations;
  std::vector<LayerKind> layers;
  std::optional<int64_t> startToken;
  Ints stopTokens;
  /// Whether the decoder is the text part of a larger model.
  bool isPart = false;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

/// Refuses an unknown model, and an unknown setting that may change the arithmetic.
Architecture readArchitecture(const json::Object &config);

/// `parameters` is `rope_parameters` or `rope_scaling`, and may be null.
Rotation readRotation(const Architecture &model, Fields &config, const json::Object *parameters,
                      double defaultBase);

} // namespace graphkiln::decoder
