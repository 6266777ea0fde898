// A model that samples from itself writes the kind of text that it was trained on.

#include "language/Samples.h"
#include "support/Job.h"

namespace graphkiln::language {
namespace {

void requireFinite(const Tensor &states) {
  require(quantize::rangeOf(states.values<float>()).isFinite(),
          "the float model overflows, so its weights are damaged");
}

/// A random first word gives each text its own subject. Some get the start token, after which a
/// model that was tuned for chat writes a conversation; Gemma can do nothing without it.
Text openingOf(const Decoder &model, int64_t index, std::mt19937_64 &random) {
  auto word = static_cast<int32_t>(random() % model.vocabulary);
  if (!model.startToken || (index % 2 == 1 && !model.has(decoder::GemmaNorms)))
    return {word};
  auto start = static_cast<int32_t>(*model.startToken);
  return index % 4 == 0 ? Text{start} : Text{start, word};
}

/// As many as fit in a fixed amount of memory.
int64_t textsAtOnce(const Decoder &model, int64_t length) {
  constexpr int64_t cacheBytes = 1 << 30, least = 8, most = 64;
  int64_t each = 2 * length * model.keyHeads * model.headSize * std::ssize(model.layers) * 4;
  return std::clamp(cacheBytes / each / least * least, least, most);
}

} // namespace

int32_t drawToken(ArrayRef<float> logits, std::mt19937_64 &random) {
  std::vector<float> chances = logits;
  toProbabilities(chances);
  double rest = static_cast<double>(random() >> 11U) * 0x1p-53;
  for (size_t token = 0; token < chances.size(); ++token)
    if ((rest -= chances[token]) < 0)
      return static_cast<int32_t>(token);
  return static_cast<int32_t>(llvm::max_element(logits) - logits.begin());
}

int64_t tokensIn(ArrayRef<Text> texts) {
  return llvm::sum_of(llvm::map_range(texts, std::mem_fn(&Text::size)), int64_t{0});
}

Samples Samples::slice(size_t first, size_t count) const {
  ArrayRef<Text> part = ArrayRef(texts).slice(first, count);
  return {part, rowsOf(states, tokensIn(ArrayRef(texts).take_front(first)), tokensIn(part))};
}

Samples Samples::followedBy(const Samples &others) const {
  Samples all{texts, Tensor::allocate(DType::Float32, {tokens() + others.tokens(), states.dim(1)})};
  llvm::append_range(all.texts, others.texts);
  float *rest = llvm::copy(states.values<float>(), all.states.mutableValues<float>().begin());
  llvm::copy(others.states.values<float>(), rest);
  return all;
}

Samples writeSamples(const Decoder &model, int64_t count, int64_t length, int64_t watched,
                     Forward::Observer watch) {
  Phase phase("write texts");
  Samples samples{Texts(count), Tensor::allocate(DType::Float32, {count * length, model.hidden})};
  std::vector<std::mt19937_64> randoms;
  for (int64_t i = 0; i < count; ++i)
    samples.texts[i] = openingOf(model, i, randoms.emplace_back(i));
  for (int64_t first = 0, step = textsAtOnce(model, length); first < count; first += step) {
    int64_t batch = std::min(step, count - first);
    int64_t seen = std::clamp<int64_t>(watched - first, 0, batch);
    for (Caches caches(model, batch, length); caches.filled < length; ++caches.filled) {
      reportProgress("writing texts", first * length + caches.filled * batch, count * length);
      Texts latest;
      for (const Text &text : ArrayRef(samples.texts).slice(first, batch))
        latest.push_back({text[caches.filled]});
      Tensor states = Forward(model, latest, &caches)
                          .runAll([&](size_t layer, Stage stage, const Tensor &input) {
                            if (seen > 0)
                              watch(layer, stage, rowsOf(input, 0, seen));
                          });
      requireFinite(states);
      Tensor logits = caches.filled + 1 < length ? logitsOf(model, states) : Tensor();
      for (int64_t i = 0; i < batch; ++i) {
        llvm::copy(rowOf(states, i),
                   rowOf(samples.states, (first + i) * length + caches.filled).begin());
        if (Text &text = samples.texts[first + i]; logits && std::ssize(text) == caches.filled + 1)
          text.push_back(drawToken(rowOf(logits, i), randoms[first + i]));
      }
    }
  }
  reportProgress("writing texts", count * length, count * length);
  return samples;
}

Samples runSamples(const Decoder &model, Texts texts, Forward::Observer watch) {
  Tensor states = Forward(model, texts).runAll([&](size_t layer, Stage stage, const Tensor &input) {
    reportProgress("running texts", static_cast<int64_t>(layer) + 1, std::ssize(model.layers));
    if (watch)
      watch(layer, stage, input);
  });
  requireFinite(states);
  return {std::move(texts), states};
}

} // namespace graphkiln::language
