#include "check/Verifier.h"

#include "data/Feed.h"
#include "data/Numbers.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "quantize/guard/Goal.h"
#include "quantize/guard/Likeness.h"
#include "support/Job.h"

namespace graphkiln::check {
namespace {

bool isCalibrated(ModuleOp module) {
  return lite::anyOp(module, [](Operation *op) {
    return lite::isOperator(op) && op->getNumResults() > 0 && lite::isQuantized(op->getResult(0));
  });
}

class Verifier {
public:
  Verifier(ModuleOp model, ModuleOp reference, const data::CallOptions &options,
           const Bounds &given)
      : model(model), reference(reference), batchSize(options.batchSize),
        areSeeded(options.data.empty()), calls(data::planCalls(model, options)),
        realBounds(boundsFor(given, {model, reference ? reference : model}, false)),
        discreteBounds(boundsFor(given, {model, reference ? reference : model}, true)),
        judgesChoices(realBounds.minSqnr && !given.tolerance && !given.minSqnr && !given.minTop1) {
    if (reference)
      referenceRunner.emplace(reference);
  }

  /// Noise that fills the range of an input drives the layers far beyond what they were calibrated
  /// for. So a model with integer activations that misses on it is tried on milder inputs.
  Findings verifyFairly(Runner &runner, Seconds timeLimit) {
    contrast.reset();
    Findings first = verify(runner, timeLimit);
    if (!first.firstMiss() || !areSeeded || !reference || !isCalibrated(model))
      return first;
    for (double milder : {1.0, 0.6, 0.35}) {
      contrast = milder;
      if (Findings again = verify(runner, timeLimit); !again.firstMiss())
        return again;
    }
    return first;
  }

private:
  Findings verify(Runner &runner, Seconds timeLimit) {
    findings.clear();
    samples = 0;
    auto run = [&](FuncOp function, ArrayRef<Tensor> inputs) {
      return runner.run({function, inputs}, timeLimit);
    };
    if (reference)
      compareWithReference(run);
    else
      llvm::for_each(calls, [&](const data::Call &call) { compareWithRecording(call, run); });
    require(reference || !findings.empty(), "the data holds none of the outputs ",
            quoteList(data::Ports::outputsOf(calls.front().function).keys()),
            "\nrecord them there, or compare with the source model by --against");
    Findings result{llvm::to_vector<0>(llvm::make_second_range(findings)), samples, &runner};
    if (const OutputFinding *missed = result.firstMiss(); missed && reference && !contrast)
      result.divergence = findDivergence(*missed);
    // Layers are compared on the evaluator, which a fault of LiteRT's does not move.
    if (runner.isLiteRt() && result.divergence && !result.divergence->deviation)
      result.divergence.reset();
    return result;
  }

  using Run = function_ref<Tensors(FuncOp, ArrayRef<Tensor>)>;

  struct Sample {
    FuncOp function;
    const Counterpart &counterpart;
    std::vector<Tensor> inputs, referenceInputs;
  };

  OutputFinding &findingFor(FuncOp function, unsigned index) {
    auto [entry, isNew] = findings.try_emplace({function, index}, OutputFinding{function, index});
    OutputFinding &finding = entry->second;
    if (!isNew)
      return finding;
    auto [kinds, isFirst] = kindsOfFunction.try_emplace(function);
    if (isFirst)
      kinds->second = quantize::kindsOfOutputs(function);
    if (judgesChoices && kinds->second[index].meaning != quantize::Meaning::Amounts)
      finding.meaning = kinds->second[index].meaning;
    finding.bounds = finding.isDiscrete() || finding.meaning ? discreteBounds : realBounds;
    return finding;
  }

  void compareWithRecording(const data::Call &call, Run run) {
    FuncOp function = call.function;
    data::Feed feed(call, batchSize);
    std::vector<Tensor> outputs =
        feed.runAll([&](ArrayRef<Tensor> inputs) { return run(function, inputs); });
    for (auto [i, actual, array, type] :
         llvm::enumerate(outputs, call.recorded, function.getResultTypes())) {
      if (!array)
        continue;
      Tensor recorded = array->load();
      bool isStored = isInteger(recorded.dtype());
      findingFor(function, i)
          .add(data::realValues(actual, type),
               isStored && lite::isQuantized(type)
                   ? data::realValues(data::storedValues(recorded, type), type)
                   : recorded,
               samples);
    }
    samples += feed.samples();
  }

  void makeLifelike(Sample &sample, std::mt19937_64 &random) const {
    for (auto [input, argument, position] :
         llvm::zip(sample.inputs, sample.function.getArguments(), sample.counterpart.inputs)) {
      Value original = FuncOp(sample.counterpart.function).getArgument(position);
      bool isReal = lite::isFloat32(argument) || lite::isQuantized(argument);
      if (!isReal || !lite::isFloat32(original) || input.size() == 0 ||
          !lite::shapeOf(original).hasRank() || lite::rankOf(original) != input.rank())
        continue;
      Tensor reals = data::realValues(input, argument.getType());
      bool hasRange = lite::isQuantized(argument) ||
                      llvm::any_of(argument.getUsers(), llvm::IsaPred<lite::QuantizeOp>);
      quantize::Range seen =
          hasRange ? quantize::rangeOf(reals.values<float>()) : quantize::Range();
      std::vector<double> values =
          quantize::Likeness(original, seen).madeLike(reals, random).toDoubles();
      double mean = llvm::sum_of(values) / static_cast<double>(values.size());
      for (double &value : values)
        value = std::lerp(mean, value, *contrast);
      input = data::storedValues(Tensor::fromDoubles(DType::Float32, input.shape(), values),
                                 argument.getType());
    }
  }

  /// Until `visit` returns false. The reference gets the numbers that the model gets, so rounding
  /// a quantised input is no error.
  void forEachSample(function_ref<bool(const Sample &)> visit) {
    std::mt19937_64 random;
    for (const data::Call &call : calls) {
      FuncOp function = call.function;
      Counterpart counterpart = counterpartIn(reference, function);
      data::Feed feed(call, batchSize);
      for (int64_t i = 0; i < feed.samples(); ++i) {
        reportProgress("comparing", i, feed.samples());
        Sample sample{function, counterpart, feed.sample(i).inputs};
        if (contrast)
          makeLifelike(sample, random);
        sample.referenceInputs.resize(counterpart.function.getNumArguments());
        for (auto [input, type, position] :
             llvm::zip(sample.inputs, function.getArgumentTypes(), counterpart.inputs))
          sample.referenceInputs[position] =
              data::retyped(input, type, counterpart.function.getArgumentTypes()[position]);
        if (!visit(sample))
          return;
      }
    }
  }

  std::vector<Tensor> runReference(const Sample &sample) {
    try {
      return referenceRunner->run(sample.counterpart.function, sample.referenceInputs);
    } catch (const Error &error) {
      throw error.within("the source does not run on these inputs");
    }
  }

  void compareWithReference(Run run) {
    referenceRunner->reset();
    forEachSample([&](const Sample &sample) {
      std::vector<Tensor> expected = runReference(sample);
      std::vector<Tensor> actual = run(sample.function, sample.inputs);
      mlir::OperandRange theirs = lite::outputsOf(sample.counterpart.function);
      for (auto [i, position] : llvm::enumerate(sample.counterpart.outputs)) {
        OutputFinding &finding = findingFor(sample.function, i);
        finding.add(data::realValues(actual[i], finding.value().getType()),
                    data::realValues(expected[position], theirs[position].getType()), samples);
      }
      ++samples;
      return true;
    });
  }

  /// Starts over, so that a model with state comes to the sample as it did before.
  std::optional<Divergence> findDivergence(const OutputFinding &finding) {
    if (!eval::opsWithoutKernel(model).empty())
      return std::nullopt;
    eval::Evaluator modelRunner(model);
    referenceRunner->reset();
    std::optional<Divergence> divergence;
    int64_t samplesToPass = finding.firstMissedSample.value_or(0);
    forEachSample([&](const Sample &sample) {
      Observations ours = observeRun(modelRunner, sample.function, sample.inputs);
      Observations theirs =
          observeRun(*referenceRunner, sample.counterpart.function, sample.referenceInputs);
      if (samplesToPass-- > 0)
        return true;
      divergence = firstDivergence(ours, theirs, finding.value(), [&](const auto &error) {
        return realBounds.allowsError(error);
      });
      return false;
    });
    return divergence;
  }

  ModuleOp model;
  /// Null when the outputs are recorded.
  ModuleOp reference;
  std::optional<int64_t> batchSize;
  bool areSeeded;
  /// Set while seeded inputs are made lifelike: the share of its range that each spans.
  std::optional<double> contrast;
  std::vector<data::Call> calls;
  std::optional<eval::Evaluator> referenceRunner;
  Bounds realBounds, discreteBounds;
  bool judgesChoices;
  llvm::DenseMap<Operation *, SmallVector<quantize::OutputKind>> kindsOfFunction;
  llvm::MapVector<std::pair<Operation *, unsigned>, OutputFinding> findings;
  int64_t samples = 0;
};

} // namespace

Value OutputFinding::value() const { return lite::outputsOf(function)[index]; }

bool OutputFinding::isDiscrete() const {
  DType type = lite::dtypeOf(value());
  return !isFloat(type) && !isComplex(type) && !lite::isQuantized(value());
}

std::string OutputFinding::miss() const {
  if (!misfit.empty())
    return misfit;
  if (!choices.agreement())
    return bounds.miss(deviation, isDiscrete());
  if (*choices.agreement() >= *bounds.minTop1)
    return "";
  return text(std::floor(*choices.agreement() * 10) / 10, "% of its choices agree, and ",
              *bounds.minTop1, "% must");
}

void OutputFinding::add(const Tensor &actual, const Tensor &expected, int64_t sample) {
  using enum quantize::Meaning;
  try {
    if (meaning == Rounded && deviation.elements == 0 && quantize::areManySteps(expected)) {
      meaning.reset();
      bounds = {.minSqnr = quantize::ruinedSqnr};
    }
    // Integers that are compared one by one need nothing more.
    if (meaning && !(isDiscrete() && (meaning == Rounded || meaning == Choices))) {
      quantize::addChoices(choices, *meaning, expected, actual);
      if (actual.shape() == expected.shape())
        deviation.add(actual, expected);
      if (!miss().empty())
        firstMissedSample = firstMissedSample.value_or(sample);
      return;
    }
    data::Deviation own = data::deviationOf(actual, expected);
    deviation.merge(own);
    if (bounds.miss(own, isDiscrete()).empty())
      return;
  } catch (const Error &error) {
    misfit = misfit.empty() ? error.what() : misfit;
  }
  firstMissedSample = firstMissedSample.value_or(sample);
}

const OutputFinding *Findings::firstMiss() const {
  const auto *found = llvm::find_if(outputs, [](const auto &each) { return !each.miss().empty(); });
  return found == outputs.end() ? nullptr : found;
}

Findings verify(Judges &judges, ModuleOp reference, const data::CallOptions &calls,
                const Bounds &given, Seconds timeLimit) {
  Verifier verifier(judges.module, reference, calls, given);
  auto noiseOf = [](const Findings &findings) {
    double sum = 0;
    for (const OutputFinding &output : findings.outputs)
      sum += output.deviation.noiseEnergy;
    return std::pair(findings.firstMiss() != nullptr, sum);
  };
  std::vector<Findings> all;
  for (const std::unique_ptr<Runner> &runner : judges.runners)
    all.push_back(verifier.verifyFairly(*runner, timeLimit));
  return std::ranges::max(all, {}, noiseOf);
}

} // namespace graphkiln::check
