// The frequencies of a rotary embedding, with the scalings that stretch them for longer texts.

#include "import/decoder/Architecture.h"

#include <cmath>
#include <numbers>

namespace graphkiln::decoder {
namespace {

constexpr double fullTurn = 2 * std::numbers::pi;

struct Stretch {
  Fields &settings;
  double base;
  /// The length of text before and after.
  double original, positions;
  std::vector<double> &frequencies;
  Rotation &rotation;

  /// `kept` is the share of the frequency that is not slowed.
  void blend(size_t i, double kept, double factor) const {
    kept = std::clamp(kept, 0.0, 1.0);
    frequencies[i] *= kept + (1 - kept) / factor;
  }

  void linear() const {
    for (double factor = settings.positive("factor"); double &frequency : frequencies)
      frequency /= factor;
  }

  void llama3() const {
    double factor = settings.positive("factor");
    double low = settings.positive("low_freq_factor"), high = settings.positive("high_freq_factor");
    for (size_t i = 0; i < frequencies.size(); ++i) {
      double turns = original * frequencies[i] / fullTurn;
      blend(i, high > low ? (turns - low) / (high - low) : turns >= low, factor);
    }
  }

  void yarn() const {
    double factor = settings.positive("factor", positions / original);
    auto gainFor = [&](double weight) {
      return 1 + 0.1 * weight * std::log(std::max(factor, 1.0));
    };
    double own = settings.positive("mscale", 0), all = settings.positive("mscale_all_dim", 0);
    rotation.gain = static_cast<float>(settings.positive(
        "attention_factor", own > 0 && all > 0 ? gainFor(own) / gainFor(all) : gainFor(1)));
    auto pairs = static_cast<double>(frequencies.size());
    auto pairThatTurns = [&](double turns) {
      return pairs * std::log(original / (turns * fullTurn)) / std::log(base);
    };
    double low = pairThatTurns(settings.positive("beta_fast", 32));
    double high = pairThatTurns(settings.positive("beta_slow", 1));
    if (settings.flag("truncate", true))
      low = std::floor(low), high = std::ceil(high);
    low = std::max(low, 0.0), high = std::min(high, 2 * pairs - 1);
    for (size_t i = 0; i < frequencies.size(); ++i)
      blend(i, 1 - (static_cast<double>(i) - low) / (high == low ? 0.001 : high - low), factor);
  }

  void longRope() const {
    double factor = std::max(settings.positive("factor", positions / original), 1.0);
    rotation.gain = static_cast<float>(settings.positive(
        "attention_factor", std::sqrt(1 + std::log(factor) / std::log(original))));
    rotation.longestText = static_cast<int64_t>(original);
    settings.find("long_factor");
    const json::Array *factors = settings.list("short_factor", std::ssize(frequencies));
    require(factors != nullptr, "'short_factor' is missing");
    for (auto [frequency, divisor] : llvm::zip(frequencies, *factors))
      frequency /= divisor.getAsNumber().value_or(0);
  }

  void dynamic() const {
    settings.find("factor");
    rotation.longestText = static_cast<int64_t>(positions);
  }
};

} // namespace

Rotation readRotation(const Architecture &model, Fields &config, const json::Object *parameters,
                      double defaultBase) {
  json::Object none;
  Fields settings(parameters ? *parameters : none);
  StringRef type = settings.string("rope_type", settings.string("type", "default"));
  double base = settings.positive("rope_theta", defaultBase);
  double share =
      settings.positive("partial_rotary_factor", config.positive("partial_rotary_factor", 1));
  double turned = std::floor(static_cast<double>(model.headSize) * share);
  bool isPhi = model.has(PartialRotation);
  if (share > 1 || (share < 1 && !isPhi) || turned < 2 || std::fmod(turned, 2) != 0)
    unsupported("a 'partial_rotary_factor' of ", share, " in heads of ", model.headSize,
                " is not supported");
  StringRef originalKey = "original_max_position_embeddings";
  int64_t original = settings.size(originalKey, model.positions, INT32_MAX);
  original = config.size(originalKey, isPhi ? 4096 : original, INT32_MAX);

  std::vector<double> frequencies(static_cast<size_t>(turned / 2));
  for (auto [i, frequency] : llvm::enumerate(frequencies))
    frequency = std::pow(base, -2 * static_cast<double>(i) / turned);
  Rotation rotation;
  Stretch stretch{
      settings,    base,    static_cast<double>(original), static_cast<double>(model.positions),
      frequencies, rotation};
  if (type == "longrope" || (isPhi && (type == "su" || type == "yarn")))
    stretch.longRope();
  else if (type == "linear")
    stretch.linear();
  else if (type == "llama3")
    stretch.llama3();
  else if (type == "yarn")
    stretch.yarn();
  else if (type == "dynamic")
    stretch.dynamic();
  else if (type != "default")
    unsupported("the RoPE scaling ", quote(type), " is not supported");
  if (!settings.unread().empty())
    unsupported("the RoPE scaling ", quote(type), " has the unknown setting ",
                quoteList(settings.unread()));
  constexpr double largest = 1e6;
  for (double frequency : frequencies) {
    require(frequency >= 0 && frequency < largest && rotation.gain < largest,
            "the RoPE settings give no usable frequencies");
    rotation.frequencies.push_back(static_cast<float>(frequency));
  }
  return rotation;
}

} // namespace graphkiln::decoder
