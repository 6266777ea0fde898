#include "check/Verifier.h"
#include "driver/Commands.h"
#include "driver/Runnable.h"
#include "lite/Functions.h"
#include "report/Account.h"
#include "support/Job.h"

namespace graphkiln {
namespace {

using check::counterpartIn;
using data::callableFunctions;
using data::Ports;

const FlagGroup againstFlags{
    "Reference",
    {{"against", FlagKind::InputPath, "SOURCE",
      "The model to compare with. Without it, --data holds the outputs too"}}};

/// Whether `reference` has the model's inputs and outputs by their names, and no further inputs.
bool hasInterfaceOf(ModuleOp reference, ModuleOp model) {
  auto areAmong = [](const Ports &ours, const Ports &theirs) {
    return llvm::all_of(ours.keys(), [&](StringRef key) { return theirs.find(key).has_value(); });
  };
  try {
    return llvm::all_of(callableFunctions(model), [&](FuncOp function) {
      FuncOp other = counterpartIn(reference, function).function;
      return areAmong(Ports::inputsOf(function), Ports::inputsOf(other)) &&
             areAmong(Ports::outputsOf(function), Ports::outputsOf(other));
    });
  } catch (const Error &) {
    return false;
  }
}

SourceOptions withInterfaceOf(ModuleOp model, SourceOptions options) {
  SmallVector<FuncOp> functions = callableFunctions(model);
  FuncOp first = functions.front();
  if (options.signatures.empty())
    for (FuncOp function : functions)
      options.signatures.push_back(lite::signatureOf(function).str());
  if (options.outputs.empty() && functions.size() == 1)
    options.outputs = Ports::outputsOf(first).keys();
  if (options.inputs.empty() && functions.size() == 1) {
    for (auto [i, input] : llvm::enumerate(first.getArguments())) {
      lite::Shape shape = lite::shapeOf(input);
      bool isKnown = shape.hasRank() && !options.channelsLast;
      options.inputs.push_back({lite::inputName(first, i),
                                isKnown ? std::optional(shape.sizesOrDynamic()) : std::nullopt});
    }
  }
  return options;
}

/// Imports the source that `model` was made from. Where the flags do not say which part of it was
/// taken, the inputs and outputs of `model` do.
OwnedModule importReference(const Source &source, const SourceOptions &options, ModuleOp model) {
  std::optional<Error> firstError;
  auto attempt = [&](const SourceOptions &tried) -> OwnedModule {
    try {
      OwnedModule module = importSource(*model.getContext(), source, tried);
      lite::removeDeadCode(*module);
      return module;
    } catch (const Error &error) {
      if (error.kind() == ErrorKind::Cancelled)
        throw;
      firstError = firstError.value_or(error);
      return nullptr;
    }
  };
  OwnedModule whole = attempt(options);
  if (whole && hasInterfaceOf(*whole, model))
    return whole;
  if (OwnedModule part = attempt(withInterfaceOf(model, options)))
    return part;
  if (!whole)
    throw Error(*firstError);
  return whole;
}

} // namespace

FlagGroups verifyFlags() {
  return {&againstFlags, &callFlags(), &boundFlags(), &sourceFlags(), &imageFlags()};
}

Verdict verifyModel(const Source &source, const Settings &settings) {
  constexpr int64_t seededSamples = 4;
  std::optional<std::string> against = settings.string("against");
  if (!against && !settings.has("data"))
    usageError("verify needs --against SOURCE, or --data with recorded outputs");
  RunOptions options = runOptions(settings, seededSamples);
  for (const Flag &flag : imageFlags().flags)
    if (settings.has(flag.name) && !(against && settings.has("normalize-inside")))
      usageError("verify takes --", flag.name, " only with --against and --normalize-inside");
  apps::Options app = appOptions(settings);
  // With a source, the flags that say how to read a model are meant for that.
  SourceOptions given = options.source;
  if (against)
    options.source = {.signatures = given.signatures, .plugins = given.plugins};
  Runnable model(source, options, check::kernelsFor(runtime::Device::Cpu));
  ModuleOp module = *model.file.module;
  OwnedModule reference;
  if (against) {
    reference = importReference(openSource(*against), given, module);
    apps::adaptPorts(*reference, app);
    eval::requireKernels(*reference);
  }
  Phase phase("verify");
  check::Findings findings = check::verify(*model.judges, *reference, options.calls,
                                           boundsOf(settings), options.timeLimit);
  Verdict verdict;
  verdict.mismatch = describeFindings(verdict, findings, *model.judges, against.has_value());
  return verdict;
}

} // namespace graphkiln
