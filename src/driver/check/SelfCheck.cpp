#include "driver/check/SelfCheck.h"

#include "data/SeededInputs.h"
#include "driver/Feed.h"
#include "driver/check/Bounds.h"
#include "driver/check/Cost.h"
#include "driver/check/Divergence.h"
#include "driver/check/Jitter.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "quantize/Network.h"
#include "runtime/Work.h"
#include "support/Job.h"

#include "llvm/Support/SaveAndRestore.h"

namespace graphkiln {
namespace {

constexpr double checkTolerance = 1e-3;
/// An error must be this many times what jitter causes, on this many inputs, to be a fault.
constexpr double jitterMargin = 10;
constexpr uint64_t confirmingSeeds = 3;
constexpr const char *inconclusiveInputs =
    "on made-up inputs the outputs depend on rounding, or are not numbers";

struct TooMuchWork {};

/// One way to make up inputs. Many models need sizes or signs that their types do not tell.
struct InputRecipe {
  int64_t dynamicSize;
  bool isPositive;
};
constexpr std::array<InputRecipe, 6> inputRecipes{
    {{2, false}, {2, true}, {1, false}, {1, true}, {32, false}, {32, true}}};

Tensor madePositive(const Tensor &input, Type type) {
  if (lite::isQuantized(type) || !(isFloat(input.dtype()) || isInteger(input.dtype())))
    return input;
  std::vector<double> numbers = input.toDoubles();
  for (double &number : numbers)
    number = number == 0 ? 1 : std::abs(number);
  return Tensor::fromDoubles(input.dtype(), input.shape(), numbers);
}

/// What `actual` holds where `expected` is not finite says nothing: a rewrite may avoid an
/// overflow.
data::Deviation deviationWhereFinite(const Tensor &actual, const Tensor &expected) {
  if (!isFloat(expected.dtype()) || !isFloat(actual.dtype()) || actual.shape() != expected.shape())
    return data::deviationOf(actual, expected);
  std::vector<double> numbers = actual.toDoubles();
  for (auto [number, reference] : llvm::zip(numbers, expected.toDoubles()))
    number = std::isfinite(reference) ? number : reference;
  return data::deviationOf(Tensor::from<double>(actual.shape(), numbers), expected);
}

/// Minus infinity is how a model masks, and no sign of trouble.
bool holdsOverflowOrNan(const Tensor &tensor) {
  return isFloat(tensor.dtype()) &&
         llvm::any_of(tensor.toDoubles(), [](double x) { return !(x < HUGE_VAL); });
}

/// Kernels differ in what they make of such weights.
bool multipliesByNoNumber(ModuleOp module) {
  bool found = false;
  module.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (const Tensor *weights = lite::constantOf(operand);
          weights && isFloat(weights->dtype()) && runtime::multiplyAccumulates(op) > 0)
        found |= !llvm::all_of(weights->toDoubles(), [](double x) { return std::isfinite(x); });
  });
  return found;
}

bool holdsNoNumber(const Tensor &tensor) {
  return isFloat(tensor.dtype()) && tensor.size() > 0 &&
         llvm::none_of(tensor.toDoubles(), [](double x) { return std::isfinite(x); });
}

/// Compares one signature.
class SignatureCheck {
public:
  SignatureCheck(FuncOp function, FuncOp reference, bool staysCheap)
      : function(function), reference(reference), staysCheap(staysCheap),
        calls(quantize::hasState(moduleOf(reference)) ? 2 : 1) {}

  CheckResult run() {
    std::string whyNot;
    for (const InputRecipe &recipe : inputRecipes) {
      if (!isWorthTrying(recipe))
        continue;
      Trial first = tryInputs(recipe, 0);
      Trial trial = first;
      for (uint64_t seed = 1; seed < confirmingSeeds && !trial.fault.empty(); ++seed)
        trial = tryInputs(recipe, seed);
      if (!trial.fault.empty())
        reportFault(first.fault, recipe);
      if (trial.whyNot.empty())
        return {"", trial.largestError};
      whyNot = whyNot.empty() ? trial.whyNot : whyNot;
    }
    return {whyNot};
  }

private:
  struct Trial : CheckResult {
    std::string fault;
  };

  static ModuleOp moduleOf(FuncOp function) { return function->getParentOfType<ModuleOp>(); }

  /// Another size must change an input, and leave each at a size that is quick to make.
  bool isWorthTrying(const InputRecipe &recipe) {
    constexpr double mostDynamicElements = 1 << 20;
    int64_t mostAxes = 0;
    for (Value input : function.getArguments())
      if (lite::Shape shape = lite::shapeOf(input); shape.hasRank())
        mostAxes = std::max(mostAxes, llvm::count(shape.sizesOrDynamic(), -1));
    return mostAxes == 0 ? recipe.dynamicSize == 1
                         : std::pow(recipe.dynamicSize, mostAxes) <= mostDynamicElements;
  }

  /// Sizes come from the result, which may have fixed some that the reference leaves open.
  std::vector<Tensor> inputsFor(FuncOp taker, const InputRecipe &recipe, uint64_t seed) {
    std::vector<Tensor> inputs = data::seededInputs(function, seed, recipe.dynamicSize);
    for (auto [input, from, to] :
         llvm::zip(inputs, function.getArgumentTypes(), taker.getArgumentTypes()))
      input = retyped(recipe.isPositive ? madePositive(input, from) : input, from, to);
    return inputs;
  }

  /// The outputs of each call in turn, as real numbers.
  std::vector<Tensor> outputsOf(FuncOp callee, const InputRecipe &recipe, uint64_t seed,
                                function_ref<void(const Tensor &)> watch = {}) {
    eval::Evaluator evaluator(moduleOf(callee));
    double work = 0;
    evaluator.setObserver([&](Value value, const Tensor &tensor) {
      // Jitter adds to the work of a run that has been let through already.
      constexpr double slack = 2;
      work += staysCheap && !llvm::isa_and_present<lite::CustomOp>(value.getDefiningOp())
                  ? workOf(value, tensor.size())
                  : 0;
      if (work > slack * cheapWork)
        throw TooMuchWork();
      if (watch)
        watch(tensor);
    });
    std::vector<Tensor> outputs;
    for (uint64_t call = 0; call < calls; ++call)
      for (auto [output, type] :
           llvm::zip(evaluator.run(callee, inputsFor(callee, recipe, seed * calls + call)),
                     callee.getResultTypes()))
        outputs.push_back(realNumbers(output, type));
    return outputs;
  }

  /// What `body` throws, or nothing.
  static std::optional<Error> errorOf(function_ref<void()> body) {
    try {
      body();
      return std::nullopt;
    } catch (const Error &error) {
      if (error.kind() == ErrorKind::Cancelled)
        throw;
      return error;
    }
  }

  Trial tryInputs(const InputRecipe &recipe, uint64_t seed) {
    std::vector<Tensor> expected;
    if (errorOf([&] { expected = outputsOf(reference, recipe, seed); }))
      return {{"the model does not run on made-up inputs"}};
    std::vector<Tensor> actual;
    std::optional<Error> failure = errorOf([&] { actual = outputsOf(function, recipe, seed); });
    if (failure && failure->kind() == ErrorKind::Unsupported)
      return {{failure->what()}};

    Trial trial;
    if (llvm::any_of(expected, holdsNoNumber))
      trial.whyNot = inconclusiveInputs;
    std::optional<std::vector<double>> noise;
    for (size_t i = 0; i < expected.size(); ++i) {
      data::Deviation deviation;
      if (!failure)
        failure = errorOf([&] { deviation = deviationWhereFinite(actual[i], expected[i]); });
      bool isReal = isFloat(expected[i].dtype()) || isComplex(expected[i].dtype());
      if (!failure && deviation.isWithin(isReal ? checkTolerance : 0)) {
        if (deviation.largestMagnitude > 0)
          trial.largestError =
              std::max(trial.largestError, deviation.largestError / deviation.largestMagnitude);
        continue;
      }
      if (!noise)
        noise = roundingNoise(expected, recipe, seed);
      double explained = jitterMargin * (*noise)[i];
      if (std::isinf(explained) || (!isReal && explained > 0) ||
          (!failure && deviation.largestError <= explained)) {
        trial.whyNot = inconclusiveInputs;
        continue;
      }
      faultyOutput = i % function.getNumResults();
      trial.fault = failure
                        ? failure->what()
                        : Bounds{.tolerance = isReal ? checkTolerance : 0}.miss(deviation, false);
      break;
    }
    return trial;
  }

  /// How far jitter moves each output; infinitely far if the reference is beyond its domain.
  std::vector<double> roundingNoise(ArrayRef<Tensor> expected, const InputRecipe &recipe,
                                    uint64_t seed) {
    constexpr int runs = 2;
    JitteredModule jittered(moduleOf(reference));
    auto copy = jittered.module().lookupSymbol<FuncOp>(reference.getName());
    std::vector<double> noise(expected.size());
    bool isUndefined = multipliesByNoNumber(moduleOf(reference));
    auto watch = [&](const Tensor &tensor) { isUndefined |= holdsOverflowOrNan(tensor); };
    std::optional<Error> failure = errorOf([&] {
      for (int run = 0; run < runs; ++run)
        for (auto [most, moved, steady] :
             llvm::zip(noise, outputsOf(copy, recipe, seed, watch), expected))
          most = std::max(most, deviationWhereFinite(moved, steady).largestError);
    });
    if (failure || isUndefined)
      llvm::fill(noise, HUGE_VAL);
    return noise;
  }

  [[noreturn]] void reportFault(StringRef fault, const InputRecipe &recipe) {
    auto observe = [&](FuncOp callee) {
      eval::Evaluator evaluator(moduleOf(callee));
      return observeRun(evaluator, callee, inputsFor(callee, recipe, 0));
    };
    std::optional<Divergence> divergence;
    errorOf([&] {
      divergence = firstDivergence(
          observe(function), observe(reference), lite::outputsOf(function)[faultyOutput],
          [](const auto &error) { return error.isWithin(checkTolerance); });
    });
    throwError(ErrorKind::Check,
               text("the converted model differs from the source in the output ",
                    quote(lite::outputName(function, faultyOutput)), ": ", fault,
                    divergence ? "\nthe first layer that diverges is " + divergence->str() : "",
                    "\nthis is a fault of graphkiln's; --no-optimize may avoid it, and "
                    "--no-verify writes the file anyway"));
  }

  FuncOp function, reference;
  bool staysCheap;
  /// A second call shows what the first has left in the state.
  uint64_t calls;
  unsigned faultyOutput = 0;
};

std::string whyUncheckable(ModuleOp module) {
  if (std::vector<std::string> missing = eval::opsWithoutKernel(module); !missing.empty())
    return text("graphkiln cannot evaluate ", quoteList(missing, 3));
  bool isRandom = false;
  module.walk([&](Operation *op) {
    isRandom |= isa<lite::RandomUniformOp, lite::RandomStandardNormalOp, lite::MultinomialOp>(op);
  });
  return isRandom ? "the model draws random numbers" : "";
}

} // namespace

CheckResult checkAgainst(ModuleOp result, ModuleOp reference, bool staysCheap) {
  for (ModuleOp module : {reference, result})
    if (std::string why = whyUncheckable(module); !why.empty())
      return {why};
  // Sizes that depend on the data have not been looked at yet.
  uint64_t &largestTensor = currentJob().largestTensor;
  llvm::SaveAndRestore limit(largestTensor, staysCheap ? cheapAllocation : largestTensor);
  CheckResult total;
  try {
    for (auto [function, original] :
         llvm::zip(callableFunctions(result), callableFunctions(reference))) {
      CheckResult one = SignatureCheck(function, original, staysCheap).run();
      total.whyNot = total.whyNot.empty() ? one.whyNot : total.whyNot;
      total.largestError = std::max(total.largestError, one.largestError);
    }
  } catch (const TooMuchWork &) {
    return {tooCostlyToCheck};
  }
  return total;
}

} // namespace graphkiln
