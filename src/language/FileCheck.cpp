#include "language/FileCheck.h"

#include "check/Bounds.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "support/Job.h"

#include <random>

namespace graphkiln::language {
namespace {

/// Drives a file as LiteRT-LM does.
class Session {
public:
  Session(ModuleOp module, check::Runner &runner, int64_t context)
      : module(module), runner(runner), context(context) {}

  /// Gives the logits, if the signature has them.
  Tensor feed(StringRef signature, ArrayRef<int32_t> tokens) {
    SmallVector<FuncOp> entries = lite::entryFunctions(module);
    FuncOp function =
        *llvm::find_if(entries, [&](FuncOp f) { return lite::signatureOf(f) == signature; });
    check::Tensors inputs;
    for (auto [i, input] : llvm::enumerate(function.getArguments())) {
      std::string name = lite::inputName(function, i);
      Tensor tensor = kept.contains(name)
                          ? kept[name]
                          : Tensor::zeros(lite::dtypeOf(input), lite::shapeOf(input).sizes());
      if (name == "tokens")
        llvm::copy(tokens, tensor.mutableValues<int32_t>().begin());
      else if (name == "input_pos")
        std::iota(tensor.mutableValues<int32_t>().begin(),
                  tensor.mutableValues<int32_t>().begin() + tokens.size(), position);
      else if (name == "mask")
        hideLaterTokens(tensor, std::ssize(tokens));
      inputs.push_back(tensor);
    }
    constexpr Seconds patience{600};
    for (auto [i, output] : llvm::enumerate(runner.run({function, inputs}, patience)))
      kept[lite::outputName(function, i)] = output;
    position += std::ssize(tokens);
    return kept["logits"];
  }

private:
  void hideLaterTokens(const Tensor &mask, int64_t count) const {
    llvm::fill(mask.mutableValues<float>(), -0.7F * std::numeric_limits<float>::max());
    for (int64_t row = 0; row < count; ++row)
      std::fill_n(rowOf(mask, row).begin(), std::min(position + row + 1, context), 0);
  }

  ModuleOp module;
  check::Runner &runner;
  int64_t context, position = 0;
  std::map<std::string, Tensor> kept;
};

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
  Session session(*file.module, *judges.runners.front(), shape.context);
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

} // namespace graphkiln::language
