#pragma once

// Runs a decoder from its description, on many texts at once and a stage at a time. No weight is
// widened for longer than its product takes, so a model need not fit in memory.

#include "language/Linear.h"

namespace graphkiln::language {

using Text = std::vector<int32_t>;
using Texts = std::vector<Text>;

/// The matrices of a stage read the same input.
enum class Stage : uint8_t { Attend, Merge, Expand, Contract };
constexpr std::array allStages{Stage::Attend, Stage::Merge, Stage::Expand, Stage::Contract};
ArrayRef<Role> rolesOf(Stage stage);

/// The keys and values of texts that grow a token at a time.
struct Caches {
  Caches(const Decoder &model, int64_t texts, int64_t capacity);

  int64_t capacity, filled = 0;
  /// For each layer, a row for each text and head of keys.
  std::vector<Tensor> layers;
};

/// The tokens of some texts on their way through the layers. A copy goes its own way.
class Forward {
public:
  /// With `caches`, the texts continue those that are in them.
  Forward(const Decoder &model, const Texts &texts, Caches *caches = nullptr);

  Tensor inputOf(const Block &block, Stage stage) const;
  void run(const Block &block, size_t layer, Stage stage, const Tensor &input);
  void run(const Block &block, size_t layer, Stage stage) {
    run(block, layer, stage, inputOf(block, stage));
  }

  using Observer = function_ref<void(size_t layer, Stage stage, const Tensor &input)>;
  /// Runs every layer, and gives the input of the head.
  Tensor runAll(Observer observe = {});
  Tensor inputOfHead() const;

  Tensor residual;

private:
  Tensor attend(const Block &block, size_t layer, const Tensor &input) const;
  Tensor gated(const Block &block, const Tensor &input) const;

  const Decoder *model;
  Caches *caches;
  /// The first row of each text, and the end.
  Ints starts;
  /// For each rotation, the cosines and then the sines of each row.
  std::vector<Tensor> waves;
  /// Between the two stages of attention, or of the feed-forward layers.
  Tensor inner;
};

Tensor logitsOf(const Decoder &model, const Tensor &inputOfHead);
/// Replaces scores by their softmax.
void toProbabilities(MutableArrayRef<float> scores);
float sumOfSquares(ArrayRef<float> values);

} // namespace graphkiln::language
