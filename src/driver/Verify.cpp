#include "driver/Verify.h"

#include "driver/Feed.h"
#include "driver/check/Bounds.h"
#include "driver/check/Divergence.h"
#include "driver/check/Reference.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "support/Job.h"

namespace graphkiln {
namespace {

const FlagGroup againstFlags{
    "Reference",
    {{"against", FlagKind::InputPath, "SOURCE",
      "The model to compare with. Without it, --data holds the outputs too"}}};

/// JSON has no infinity.
llvm::json::Value finiteOrNull(std::optional<double> number) {
  return number && std::isfinite(*number) ? llvm::json::Value(*number) : nullptr;
}

/// One output of one signature, over all samples.
struct OutputFinding {
  Value value() const { return lite::outputsOf(function)[index]; }
  bool isDiscrete() const {
    DType type = lite::dtypeOf(value());
    return !isFloat(type) && !isComplex(type) && !lite::isQuantized(value());
  }
  std::string miss() const {
    return misfit.empty() ? bounds.miss(deviation, isDiscrete()) : misfit;
  }

  void add(const Tensor &actual, const Tensor &expected, int64_t sample) {
    try {
      data::Deviation own = data::deviationOf(actual, expected);
      deviation.merge(own);
      if (bounds.miss(own, isDiscrete()).empty())
        return;
    } catch (const Error &error) {
      misfit = misfit.empty() ? error.what() : misfit;
    }
    firstMissedSample = firstMissedSample.value_or(sample);
  }

  FuncOp function;
  unsigned index = 0;
  Bounds bounds;
  data::Deviation deviation;
  /// A shape or a type that differs.
  std::string misfit;
  std::optional<int64_t> firstMissedSample;
};

class Verifier {
public:
  Verifier(ModuleOp model, ModuleOp reference, const Settings &settings, std::vector<Call> calls)
      : reference(reference), settings(settings), calls(std::move(calls)), modelRunner(model),
        realBounds(boundsFor(settings, {model, reference ? reference : model}, false)),
        discreteBounds(boundsFor(settings, {model, reference ? reference : model}, true)),
        hasSeveralSignatures(callableFunctions(model).size() > 1) {
    if (reference)
      referenceRunner.emplace(reference);
  }

  Verdict verify() {
    if (reference)
      compareWithReference();
    else
      llvm::for_each(calls, [&](const Call &call) { compareWithRecording(call); });
    require(reference || !findings.empty(), "the data holds none of the outputs ",
            quoteList(Ports::outputsOf(calls.front().function).keys()),
            "\nrecord them there, or compare with the source model by --against");
    Verdict verdict;
    llvm::json::Array outputs;
    for (const OutputFinding &finding : llvm::make_second_range(findings))
      outputs.push_back(describe(finding, verdict));
    verdict.report["outputs"] = std::move(outputs);
    verdict.report["samples"] = samples;
    verdict.report["matches"] = verdict.mismatch.empty();
    verdict.summary.emplace_back("result",
                                 text(verdict.mismatch.empty() ? "matches" : "does not match",
                                      reference ? " the source on " : " the recording on ",
                                      counted(samples, "sample")));
    return verdict;
  }

private:
  struct Sample {
    FuncOp function;
    const Counterpart &counterpart;
    std::vector<Tensor> inputs, referenceInputs;
  };

  OutputFinding &findingFor(FuncOp function, unsigned index) {
    auto [entry, isNew] = findings.try_emplace({function, index}, OutputFinding{function, index});
    if (isNew)
      entry->second.bounds = entry->second.isDiscrete() ? discreteBounds : realBounds;
    return entry->second;
  }

  void compareWithRecording(const Call &call) {
    FuncOp function = call.function;
    Feed feed(call, settings);
    std::vector<Tensor> outputs =
        feed.runAll([&](ArrayRef<Tensor> inputs) { return modelRunner.run(function, inputs); });
    for (auto [i, actual, recorded, type] :
         llvm::enumerate(outputs, call.recorded, function.getResultTypes())) {
      if (!recorded)
        continue;
      bool isStored = isInteger(recorded.dtype());
      findingFor(function, i)
          .add(realNumbers(actual, type),
               isStored && lite::isQuantized(type) ? realNumbers(storedAs(recorded, type), type)
                                                   : recorded,
               samples);
    }
    samples += feed.samples();
  }

  /// Until `visit` returns false. The reference gets the numbers that the model gets, so rounding
  /// a quantised input is no error.
  void forEachSample(function_ref<bool(const Sample &)> visit) {
    for (const Call &call : calls) {
      FuncOp function = call.function;
      Counterpart counterpart = counterpartIn(reference, function);
      Feed feed(call, settings);
      for (int64_t i = 0; i < feed.samples(); ++i) {
        reportProgress("comparing", i, feed.samples());
        Sample sample{function, counterpart, feed.sample(i)};
        sample.referenceInputs.resize(counterpart.function.getNumArguments());
        for (auto [input, type, position] :
             llvm::zip(sample.inputs, function.getArgumentTypes(), counterpart.inputs))
          sample.referenceInputs[position] =
              retyped(input, type, counterpart.function.getArgumentTypes()[position]);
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

  void compareWithReference() {
    forEachSample([&](const Sample &sample) {
      std::vector<Tensor> expected = runReference(sample);
      std::vector<Tensor> actual = modelRunner.run(sample.function, sample.inputs);
      mlir::OperandRange theirs = lite::outputsOf(sample.counterpart.function);
      for (auto [i, position] : llvm::enumerate(sample.counterpart.outputs)) {
        OutputFinding &finding = findingFor(sample.function, i);
        finding.add(realNumbers(actual[i], finding.value().getType()),
                    realNumbers(expected[position], theirs[position].getType()), samples);
      }
      ++samples;
      return true;
    });
  }

  /// Starts over, so that a model with state comes to the sample as it did before.
  std::optional<Divergence> findDivergence(const OutputFinding &finding) {
    modelRunner.reset();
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

  void explain(const OutputFinding &finding, Verdict &verdict) {
    std::optional<Divergence> divergence = findDivergence(finding);
    if (!divergence)
      return;
    verdict.mismatch += text("\nthe first layer that diverges is ", divergence->str());
    llvm::json::Object layer{{"name", jsonText(lite::sourceName(divergence->op->getLoc()))},
                             {"op", jsonText(lite::displayName(divergence->op))},
                             {"sample", finding.firstMissedSample.value_or(0)}};
    if (const std::optional<data::Deviation> &deviation = divergence->deviation) {
      verdict.mismatch += text(", with an SQNR of ", formatSqnr(deviation->sqnr()));
      layer["largest_error"] = finiteOrNull(deviation->largestError);
      layer["sqnr_db"] = finiteOrNull(deviation->sqnr());
    }
    verdict.report["first_divergence"] = std::move(layer);
  }

  static std::string summarize(const OutputFinding &finding) {
    const data::Deviation &deviation = finding.deviation;
    if (!finding.misfit.empty() || deviation.largestError == 0)
      return finding.misfit.empty() ? "identical" : finding.misfit;
    std::string line = text("largest error ", formatError(deviation.largestError));
    if (!finding.isDiscrete())
      line += text(", SQNR ", formatSqnr(deviation.sqnr()));
    if (std::optional<double> agreement = agreementOf(deviation, finding.isDiscrete()))
      line += text(finding.isDiscrete() ? ", " : ", top-1 ", "agreement ",
                   std::floor(*agreement * 10) / 10, '%');
    return line;
  }

  llvm::json::Object describe(const OutputFinding &finding, Verdict &verdict) {
    std::string name = lite::outputName(finding.function, finding.index);
    StringRef signature = lite::signatureOf(finding.function);
    std::string label =
        text(quote(name), hasSeveralSignatures ? text(" of ", quote(signature)) : "");
    verdict.summary.emplace_back("output", text(label, ": ", summarize(finding)));
    std::string miss = finding.miss();
    if (!miss.empty() && verdict.mismatch.empty()) {
      verdict.mismatch = text("the output ", label, " does not match: ", miss);
      if (reference)
        explain(finding, verdict);
    }
    const data::Deviation &deviation = finding.deviation;
    bool wasCompared = finding.misfit.empty();
    return llvm::json::Object{
        {"signature", jsonText(signature)},
        {"name", jsonText(name)},
        {"matches", miss.empty()},
        {"reason", miss.empty() ? nullptr : jsonText(miss)},
        {"largest_error", wasCompared ? finiteOrNull(deviation.largestError) : nullptr},
        {"largest_magnitude", deviation.largestMagnitude},
        {"sqnr_db", finiteOrNull(deviation.sqnr())},
        {"top1_agreement", finiteOrNull(agreementOf(deviation, finding.isDiscrete()))},
        {"bounds", llvm::json::Object{{"tolerance", finding.bounds.tolerance},
                                      {"min_sqnr_db", finding.bounds.minSqnr},
                                      {"min_top1", finding.bounds.minTop1}}}};
  }

  /// Null when the outputs are recorded.
  ModuleOp reference;
  const Settings &settings;
  std::vector<Call> calls;
  eval::Evaluator modelRunner;
  std::optional<eval::Evaluator> referenceRunner;
  Bounds realBounds, discreteBounds;
  bool hasSeveralSignatures;
  llvm::MapVector<std::pair<Operation *, unsigned>, OutputFinding> findings;
  int64_t samples = 0;
};

} // namespace

std::vector<const FlagGroup *> verifyFlags() {
  return {&againstFlags, &callFlags(), &boundFlags(), &sourceFlags()};
}

Verdict verifyModel(const Source &model, const Settings &settings) {
  constexpr int64_t seededSamples = 4;
  std::optional<std::string> against = settings.string("against");
  if (!against && !settings.has("data"))
    usageError("verify needs --against SOURCE, or --data with recorded outputs");
  useThreads(settings);
  std::unique_ptr<MLIRContext> context = lite::makeContext();
  // With a source, the flags that say how to read a model are meant for that.
  SourceOptions options = sourceOptions(settings);
  OwnedModule module = importSource(
      *context, model,
      against ? SourceOptions{.signatures = options.signatures, .plugins = options.plugins}
              : options);
  lite::removeDeadCode(*module);
  requireKernels(*module);
  OwnedModule reference;
  if (against) {
    reference = importReference(openSource(*against), options, *module);
    requireKernels(*reference);
  }
  Phase phase("verify");
  std::vector<Call> calls = planCalls(*module, settings, seededSamples);
  return Verifier(*module, *reference, settings, std::move(calls)).verify();
}

} // namespace graphkiln
