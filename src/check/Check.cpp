#include "check/Check.h"

#include "check/Trial.h"
#include "data/Numbers.h"
#include "lite/Functions.h"
#include "support/Job.h"

namespace graphkiln::check {
namespace {

/// Whether what the quantiser has measured of its graph holds for `file` too. Choices would agree
/// by chance.
bool givesTheSameBits(quantize::Meter &meter, ModuleOp file,
                      const std::optional<quantize::Measurement> &ofGraph) {
  return ofGraph && meter.examples().size() >= 2 * quantize::Meter::glancedExamples &&
         lite::entryFunctions(file).size() == 1 &&
         llvm::none_of(ofGraph->outputs,
                       [](const auto &output) { return output.noise().agreement(); }) &&
         meter.glanceAt(file).firstOutputs == ofGraph->firstOutputs;
}

} // namespace

SmallVector<Kernels, 2> kernelsFor(runtime::Device device) {
  if (device == runtime::Device::Micro)
    return {Kernels::Reference};
  return {Kernels::Xnnpack, Kernels::Builtin};
}

Check::Check(ModuleOp imported, Options given, runtime::Device device)
    : options(std::move(given)), device(device) {
  using enum Options::When;
  isWanted =
      options.when == Always || (options.when == IfAffordable && runtime::isAffordable(imported));
  if (isWanted)
    source = imported.clone();
  else
    result.whyNot = options.when == Never ? "--no-verify was given" : tooCostlyToCheck;
  if (options.when == Never)
    options.litert.reset();
}

void Check::beforeRounding(ModuleOp graph, StringRef subject) {
  if (!source)
    return;
  Phase phase("check");
  Judges evaluator(graph);
  result = {compare(evaluator, *source, options.when != Options::When::Always), subject};
  source = nullptr;
}

void Check::judge(ModuleOp graph, tflite::FileImage &image, ArrayRef<quantize::Example> samples) {
  if (!isWanted && samples.empty())
    return;
  Phase phase("check");
  image.pieces = {image.joined()};
  file = readBack(*graph.getContext(), image.pieces.front());
  judges.emplace(file, options.litert, kernelsFor(device));
  result.runner = judges->key();
  result.judges = judges->description;
  if (!isWanted)
    return;
  bool isDemanded = options.when == Options::When::Always;
  Outcome outcome = compare(*judges, source ? *source : graph, !isDemanded, samples);
  if (!outcome.whyNot.empty())
    requireLoadable(*judges);
  if (!outcome.whyNot.empty() && samples.empty())
    result.judges.clear();
  if (source)
    result.largestError = outcome.largestError;
  if (result.whyNot.empty())
    result.whyNot = outcome.whyNot;
  if (isDemanded && !result.whyNot.empty())
    warn(text("the result is not checked: ", result.whyNot));
}

std::optional<quantize::Measurement> Check::measure(const quantize::Result &quantized) {
  if (quantized.measured.empty())
    return std::nullopt;
  quantize::Meter &meter = *quantized.meter;
  ModuleOp reference = *quantized.reference;
  // LiteRT draws other random numbers.
  if (!judges->areLiteRt() || !quantize::whyIncomparable(reference).empty())
    return givesTheSameBits(meter, *file.module, quantized.measurement)
               ? quantized.measurement
               : meter.measure(*file.module);
  SmallVector<FuncOp> entries = lite::entryFunctions(*file.module);
  SmallVector<FuncOp> originals = lite::entryFunctions(reference);
  for (const std::unique_ptr<Runner> &runner : judges->runners)
    runner->reset();
  auto start = [&](const quantize::Wave &wave) {
    std::vector<Invocation> calls;
    for (auto [example, sample] : llvm::zip(wave.examples, wave.samples)) {
      FuncOp entry = entries[example.entry];
      calls.push_back({entry, data::retyped(sample.inputs, originals[example.entry], entry)});
    }
    for (const std::unique_ptr<Runner> &runner : judges->runners)
      runner->start(calls);
  };
  auto finish = [&](const quantize::Wave &wave, size_t candidate) {
    std::vector<Tensors> calls = judges->runners[candidate]->finish(
        leastTimeLimit * 2 * static_cast<double>(wave.examples.size()));
    for (auto [example, outputs] : llvm::zip(wave.examples, calls))
      outputs = data::realValues(std::move(outputs), entries[example.entry].getResultTypes());
    return calls;
  };
  return meter.measureWorst(judges->runners.size(), start, finish);
}

} // namespace graphkiln::check
