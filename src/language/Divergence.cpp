#include "language/Divergence.h"

namespace graphkiln::language {
namespace {

/// A distribution over the vocabulary.
struct Prediction {
  explicit Prediction(ArrayRef<float> logits)
      : logits(logits), probabilities(logits),
        likeliest(llvm::max_element(logits) - logits.begin()) {
    toProbabilities(probabilities);
    offset = std::log(double{probabilities[likeliest]}) - logits[likeliest];
  }
  double logOf(size_t token) const { return logits[token] + offset; }

  ArrayRef<float> logits;
  std::vector<float> probabilities;
  size_t likeliest;
  double offset;
};

} // namespace

Divergence divergence(const Texts &texts, LogitsOfRows logits) {
  constexpr int64_t rowsAtOnce = 128;
  Ints successors;
  for (const Text &text : texts) {
    successors.append(text.begin() + 1, text.end());
    successors.push_back(-1);
  }
  std::vector<Divergence> ofRow(successors.size());
  for (int64_t first = 0; first < std::ssize(ofRow); first += rowsAtOnce) {
    int64_t count = std::min(rowsAtOnce, std::ssize(ofRow) - first);
    auto [wanted, got] = logits(first, count);
    forEachRow(wanted, [&](int64_t row) {
      Prediction p(rowOf(wanted, row)), q(rowOf(got, row));
      double kl = 0, mass = 0;
      for (size_t token = 0; token < p.logits.size(); ++token) {
        kl += p.probabilities[token] * (p.logOf(token) - q.logOf(token));
        mass += p.probabilities[token];
      }
      int64_t next = successors[first + row];
      ofRow[first + row] = {1, kl / mass, next < 0 ? 0 : -q.logOf(next),
                            next < 0 ? 0 : -p.logOf(next), p.likeliest == q.likeliest ? 1.0 : 0.0};
    });
  }
  auto mean = [&](double Divergence::*figure, size_t count) {
    return llvm::sum_of(llvm::map_range(ofRow, std::mem_fn(figure)), 0.0) /
           static_cast<double>(count);
  };
  size_t predicted = ofRow.size() - texts.size();
  return {std::ssize(ofRow), std::max(mean(&Divergence::kl, ofRow.size()), 0.0),
          std::exp(mean(&Divergence::perplexity, predicted)),
          std::exp(mean(&Divergence::floatPerplexity, predicted)),
          mean(&Divergence::agreement, ofRow.size())};
}

Divergence divergence(const Decoder &reference, const Samples &samples, const Decoder &model,
                      const Tensor &states) {
  return divergence(samples.texts, [&](int64_t first, int64_t count) {
    return std::pair(logitsOf(reference, rowsOf(samples.states, first, count)),
                     logitsOf(model, rowsOf(states, first, count)));
  });
}

} // namespace graphkiln::language
