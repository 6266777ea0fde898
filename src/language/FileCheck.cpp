#include "language/FileCheck.h"

#include "check/Bounds.h"
#include "language/Session.h"
#include "support/Job.h"

#include <random>

namespace graphkiln::language {
namespace {

/// As a share of the size of `wanted`.
double distanceBetween(ArrayRef<float> wanted, ArrayRef<float> got) {
  std::vector<float> difference(wanted.size());
  std::ranges::transform(wanted, got, difference.begin(), std::minus());
  return std::sqrt(sumOfSquares(difference) / (sumOfSquares(wanted) + 1e-30));
}

/// The evaluator widens every weight, and a runner copies the caches for each call.
bool isWorthChecking(const Decoder &model, uint64_t bytes, const decoder::GraphOptions &shape,
                     bool hasLiteRt) {
  constexpr uint64_t mostForLiteRt = 1e9, mostForEvaluator = 32e6;
  constexpr double mostElements = 1 << 26;
  double perPosition =
      static_cast<double>(2 * model.keyHeads * model.headSize * std::ssize(model.layers) +
                          model.heads * shape.prefills.front());
  return bytes <= (hasLiteRt ? mostForLiteRt : mostForEvaluator) &&
         perPosition * static_cast<double>(shape.context) <= mostElements;
}

} // namespace

check::Verdict checkFile(MLIRContext &context, tflite::FileImage &image, const Decoder &original,
                         const Decoder &model, const decoder::GraphOptions &shape,
                         const check::Options &options) {
  using enum check::Options::When;
  if (options.when == Never)
    return {{"--no-verify was given"}};
  if (options.when != Always &&
      !isWorthChecking(model, image.size(), shape, options.litert.has_value()))
    return {{check::tooCostlyToCheck}};
  Phase phase("check");
  image.pieces = {image.joined()};
  check::File file = check::readBack(context, image.pieces.front());
  check::Judges judges(file, options.litert, {check::Kernels::Xnnpack});

  int64_t steps = std::min<int64_t>(shape.context, 2);
  int64_t prompt = std::min<int64_t>({shape.prefills.front(), shape.context - steps, 14});
  std::mt19937_64 random(0);
  Text tokens(prompt + steps);
  std::ranges::generate(tokens, [&] { return static_cast<int32_t>(random() % model.vocabulary); });
  Session session(*file.module, *judges.runners.front());
  session.feed(text("prefill_", shape.prefills.front()), ArrayRef(tokens).take_front(prompt));
  std::vector<float> got;
  for (int32_t token : ArrayRef(tokens).take_back(steps))
    llvm::append_range(got, session.feed("decode", token).values<float>());

  auto logitsFrom = [&](const Decoder &decoder) {
    return logitsOf(decoder, rowsOf(Forward(decoder, {tokens}).runAll(), prompt, steps));
  };
  Tensor wanted = logitsFrom(model);
  require(quantize::rangeOf(wanted.values<float>()).isFinite(),
          "the float model overflows, so its weights are damaged");
  bool isQuantized = &model != &original;
  // A last bit that differs makes the kernels round their inputs otherwise, as far as rounding
  // goes.
  constexpr double floatTolerance = 2e-3, roundingMargin = 3;
  double error = distanceBetween(wanted.values<float>(), got);
  double allowed =
      floatTolerance + (isQuantized
                            ? roundingMargin * distanceBetween(wanted.values<float>(),
                                                               logitsFrom(original).values<float>())
                            : 0);
  if (!(error <= allowed))
    throwError(ErrorKind::Check,
               text("on ", judges.description, ", the file's logits are off by ",
                    check::formatError(error), "\n--no-verify writes the file anyway"));
  return {{"", error},
          isQuantized ? "the file, but for rounding," : "the file",
          judges.key().str(),
          judges.description};
}

Divergence divergenceOfFiles(const check::File &reference, const check::File &file,
                             const std::optional<std::string> &litert) {
  Phase phase("measure");
  constexpr int64_t texts = 2, length = 24;
  Texts written(texts);
  // One file at a time, as each takes its size in memory again.
  auto logitsOn = [&](const check::File &which) {
    check::Judges judges(which, litert, {check::Kernels::Xnnpack});
    std::vector<float> logits;
    for (auto [seed, text] : llvm::enumerate(written)) {
      std::mt19937_64 random(seed);
      Session session(*which.module, *judges.runners.front());
      text.resize(std::max<size_t>(text.size(), 1), static_cast<int32_t>(seed));
      for (int64_t i = 0; i < length; ++i) {
        reportProgress("measuring", static_cast<int64_t>(seed) * length + i + 1, texts * length);
        Tensor next = session.feed("decode", text[i]);
        llvm::append_range(logits, next.values<float>());
        if (std::ssize(text) < length && std::ssize(text) == i + 1)
          text.push_back(drawToken(next.values<float>(), random));
      }
    }
    return Tensor::from<float>({texts * length, std::ssize(logits) / (texts * length)}, logits);
  };
  Tensor wanted = logitsOn(reference), got = logitsOn(file);
  return divergence(written, [&](int64_t first, int64_t count) {
    return std::pair(rowsOf(wanted, first, count), rowsOf(got, first, count));
  });
}

} // namespace graphkiln::language
