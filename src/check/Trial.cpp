#include "check/Trial.h"

#include "check/Bounds.h"
#include "check/Divergence.h"
#include "data/Numbers.h"
#include "lite/Functions.h"
#include "lite/Queries.h"
#include "runtime/Work.h"
#include "support/Parallel.h"

#include "llvm/ADT/ScopeExit.h"

namespace graphkiln::check {
namespace {

/// Errors up to these shares of an output's largest magnitude need no explanation.
constexpr double checkTolerance = 1e-3, coarseTolerance = 2e-2;
/// An error must be this many times what jitter causes, on this many inputs, to be a fault.
constexpr double jitterMargin = 10, coarseJitterMargin = 4;
constexpr uint64_t confirmingSeeds = 3;
constexpr const char *inconclusiveInputs =
    "on made-up inputs the outputs depend on rounding, or are not numbers";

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
  return lite::anyOp(module, [](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      const Tensor *weights = lite::constantOf(operand);
      return weights && isFloat(weights->dtype()) && runtime::multiplyAccumulates(op) > 0 &&
             !llvm::all_of(weights->toDoubles(), [](double x) { return std::isfinite(x); });
    });
  });
}

bool holdsNoNumber(const Tensor &tensor) {
  return isFloat(tensor.dtype()) && tensor.size() > 0 &&
         llvm::none_of(tensor.toDoubles(), [](double x) { return std::isfinite(x); });
}

/// The error that `body` throws because of the model, or nothing.
std::optional<Error> errorOf(function_ref<void()> body) {
  try {
    body();
    return std::nullopt;
  } catch (const Error &error) {
    if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::File)
      throw;
    return error;
  }
}

/// The outputs of each call in turn.
Tensors realOutputs(ArrayRef<Tensors> calls, FuncOp function) {
  Tensors outputs;
  for (const Tensors &call : calls)
    llvm::append_range(outputs, data::realValues(call, function.getResultTypes()));
  return outputs;
}

} // namespace

struct Trials::Calls {
  std::vector<Invocation> of(FuncOp callee) const {
    std::vector<Invocation> invocations;
    for (const Tensors &given : inputs)
      invocations.push_back({callee, data::retyped(given, function, callee)});
    return invocations;
  }

  Tensors outputsOn(Runner &runner, FuncOp callee) const {
    runner.reset();
    runner.start(of(callee));
    return realOutputs(runner.finish({}), callee);
  }

  FuncOp function, original;
  std::vector<Tensors> inputs;
};

struct Trials::Answer {
  Answer(Runner &runner, FuncOp function, Seconds timeLimit)
      : failure(errorOf([&] { outputs = realOutputs(runner.finish(timeLimit), function); })) {}

  Tensors outputs;
  std::optional<Error> failure;
};

struct Trials::Finding : Outcome {
  Tensors expected;
  /// Measured when an error first needs it.
  std::optional<std::vector<double>> noise;
  std::string fault;
  /// Nothing if the run failed.
  std::optional<unsigned> faultyOutput;
  Runner *faultyRunner = nullptr;
};

Trials::Trials(Judges &judges, ModuleOp reference, bool staysAffordable)
    : judges(judges), reference(reference), referenceRunner(evaluatorRunner(reference)),
      staysAffordable(staysAffordable),
      isCoarse(judges.areLiteRt() && coarsenessOf(reference) == Coarseness::Quantized) {
  referenceRunner->setObserver(std::bind_front(&Trials::observe, this));
  judges.runners.front()->setObserver(
      [this](Value, const Tensor &) { require(!isAbandoned, "the source does not run"); });
}

Trials::~Trials() { judges.runners.front()->setObserver(nullptr); }

void Trials::observe(Value value, const Tensor &tensor) {
  Operation *op = value.getDefiningOp();
  // The source's framework would refuse an image that is smaller than a window.
  if (llvm::isa_and_present<lite::Conv2DOp, lite::DepthwiseConv2DOp, lite::Conv3DOp,
                            lite::MaxPool2DOp, lite::AveragePool2DOp, lite::L2Pool2DOp>(op))
    hasEmptyWindows |= llvm::is_contained(tensor.shape().drop_front(), 0);
  // One run at size 1 has been let through already.
  constexpr double slack = 3.5;
  work += staysAffordable ? runtime::workOf(value, tensor.size()) : 0;
  if (work > slack * runtime::affordableWork)
    throw TooMuchWork();
}

Outcome Trials::run(FuncOp function, FuncOp original, Inputs inputs) {
  auto callsFor = [&](uint64_t seed) {
    // A second call shows what the first has left in the state.
    uint64_t count = eval::hasState(reference) ? 2 : 1;
    Calls calls{function, original};
    for (uint64_t call = 0; call < count; ++call)
      calls.inputs.push_back(inputs(seed * count + call));
    return calls;
  };
  Calls calls;
  if (errorOf([&] { calls = callsFor(0); }))
    return {tooCostlyToCheck};
  Finding first = tryOnce(calls);
  Finding last = first;
  for (uint64_t seed = 1; seed < confirmingSeeds && !last.fault.empty(); ++seed)
    last = tryOnce(callsFor(seed));
  if (!last.fault.empty())
    reportFault(calls, first);
  return last;
}

Trials::Finding Trials::tryOnce(const Calls &calls) {
  for (const std::unique_ptr<Runner> &runner : judges.runners) {
    runner->reset();
    runner->start(calls.of(calls.function));
  }
  Finding finding;
  std::optional<Answer> early;
  bool hasRun = false;
  isAbandoned = hasEmptyWindows = false;
  auto runReference = [&] {
    llvm::scope_exit abandon([&] { isAbandoned = !hasRun; });
    hasRun = !errorOf([&] {
      finding.expected = calls.outputsOn(*referenceRunner, calls.original);
    }) && !hasEmptyWindows;
  };
  // On few cores, runs side by side are quicker than runs that each take all.
  constexpr unsigned manyThreads = 4;
  auto start = std::chrono::steady_clock::now();
  parallelFor(availableThreads() < manyThreads ? 2 : 1, [&](int64_t part, unsigned) {
    if (part == 0)
      runReference();
    else if (!judges.areLiteRt())
      early.emplace(*judges.runners.front(), calls.function, Seconds());
  });
  if (!hasRun)
    return {{"the model does not run on made-up inputs"}};
  constexpr double slowestKernels = 200;
  Seconds timeLimit = leastTimeLimit + slowestKernels * (std::chrono::steady_clock::now() - start);
  if (llvm::any_of(finding.expected, holdsNoNumber))
    finding.whyNot = inconclusiveInputs;
  for (const std::unique_ptr<Runner> &runner : judges.runners)
    if (finding.fault.empty())
      judge(*runner, early ? *early : Answer(*runner, calls.function, timeLimit), calls, finding);
  return finding;
}

void Trials::judge(Runner &runner, const Answer &answer, const Calls &calls, Finding &finding) {
  const Tensors &actual = answer.outputs;
  std::optional<Error> failure = answer.failure;
  if (failure && failure->kind() == ErrorKind::Unsupported) {
    finding.whyNot = failure->what();
    return;
  }
  for (auto [i, expected] : llvm::enumerate(finding.expected)) {
    data::Deviation deviation;
    if (!failure)
      failure = errorOf([&] { deviation = deviationWhereFinite(actual[i], expected); });
    bool isReal = isFloat(expected.dtype()) || isComplex(expected.dtype());
    double tolerance = !isReal ? 0 : isCoarse ? coarseTolerance : checkTolerance;
    if (failure || !deviation.isWithin(tolerance)) {
      if (!finding.noise)
        finding.noise = roundingNoise(calls, finding.expected);
      double explained = (isCoarse ? coarseJitterMargin : jitterMargin) * (*finding.noise)[i];
      bool isExplained =
          std::isinf(explained) ||
          (!failure && (isReal ? deviation.largestError <= explained : explained > 0));
      if (!isExplained) {
        finding.faultyRunner = &runner;
        if (!actual.empty())
          finding.faultyOutput = i % FuncOp(calls.function).getNumResults();
        finding.fault =
            failure ? failure->what() : Bounds{.tolerance = tolerance}.miss(deviation, false);
        return;
      }
      if (!isCoarse || std::isinf(explained)) {
        finding.whyNot = inconclusiveInputs;
        continue;
      }
    }
    if (isReal && deviation.largestMagnitude > 0)
      finding.largestError =
          std::max(finding.largestError, deviation.largestError / deviation.largestMagnitude);
  }
}

/// How far jitter moves each output; infinitely far if the reference is beyond its domain.
std::vector<double> Trials::roundingNoise(const Calls &calls, ArrayRef<Tensor> expected) {
  constexpr int runs = 2;
  JitteredModule jittered(reference, isCoarse);
  auto copy = jittered.module().lookupSymbol<FuncOp>(FuncOp(calls.original).getName());
  std::vector<double> noise(expected.size());
  bool isUndefined = multipliesByNoNumber(reference);
  std::unique_ptr<Runner> runner = evaluatorRunner(jittered.module());
  runner->setObserver([&](Value, const Tensor &made) { isUndefined |= holdsOverflowOrNan(made); });
  std::optional<Error> failure = errorOf([&] {
    for (int run = 0; run < runs; ++run)
      for (auto [most, moved, steady] : llvm::zip(noise, calls.outputsOn(*runner, copy), expected))
        most = std::max(most, deviationWhereFinite(moved, steady).largestError);
  });
  if (failure || isUndefined)
    llvm::fill(noise, HUGE_VAL);
  return noise;
}

void Trials::reportFault(const Calls &calls, const Finding &finding) {
  auto observe = [&](FuncOp callee) {
    eval::Evaluator evaluator(callee->getParentOfType<ModuleOp>());
    return observeRun(evaluator, callee, calls.of(callee).front().inputs);
  };
  FuncOp function = calls.function;
  bool isLiteRt = finding.faultyRunner->isLiteRt();
  std::string message = "the converted model does not run where the source does: " + finding.fault;
  if (std::optional<unsigned> output = finding.faultyOutput) {
    message =
        text("the converted model differs from the source in the output ",
             quote(lite::outputName(function, *output)),
             isLiteRt ? text(", on ", finding.faultyRunner->name()) : "", ": ", finding.fault);
    errorOf([&] {
      std::optional<Divergence> divergence = firstDivergence(
          observe(function), observe(calls.original), lite::outputsOf(function)[*output],
          [](const auto &error) { return error.isWithin(checkTolerance); });
      // Layers are compared on the evaluator, which a fault of LiteRT's does not move.
      if (divergence && (divergence->deviation || !isLiteRt))
        message += "\nthe first layer that diverges is " + divergence->str();
    });
  }
  std::string shapes;
  for (auto [i, input] : llvm::enumerate(calls.inputs.front()))
    if (!lite::shapeOf(function.getArgument(i)).isStatic())
      shapes +=
          text(shapes.empty() ? "" : ", ", quote(lite::inputName(function, i)), ' ', input.shape());
  throwError(ErrorKind::Check,
             text(message, shapes.empty() ? "" : "\nthe open sizes were those of " + shapes,
                  "\nthis is a fault of graphkiln's", isLiteRt ? " or LiteRT's" : "", "; ",
                  shapes.empty() ? "" : "--input-tensor or ",
                  "--no-optimize may avoid it, and --no-verify writes the file anyway"));
}

} // namespace graphkiln::check
