#include "driver/check/Reference.h"

#include "driver/Calls.h"
#include "lite/Functions.h"
#include "lite/Signatures.h"
#include "lite/Values.h"

namespace graphkiln {
namespace {

constexpr const char *flagsHint = "\ngive the flags that the file was converted with";

bool mayBeAlike(const lite::Shape &a, const lite::Shape &b) {
  return !a.hasRank() || !b.hasRank() || llvm::equal(a.dims(), b.dims(), std::not_fn(lite::differ));
}

SmallVector<unsigned> matchPorts(const Ports &ours, const Ports &theirs, StringRef noun) {
  size_t count = ours.keys().size();
  SmallVector<unsigned> positions;
  for (const std::string &key : ours.keys())
    if (std::optional<unsigned> position = theirs.find(key))
      positions.push_back(*position);
  if (positions.empty() && count == theirs.keys().size())
    return llvm::to_vector(llvm::seq<unsigned>(count));
  require(positions.size() == count, "the file has the ", noun, ' ', quoteList(ours.keys()),
          ", and the source ", quoteList(theirs.keys()), flagsHint);
  return positions;
}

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

} // namespace

Counterpart counterpartIn(ModuleOp reference, FuncOp function) {
  SmallVector<FuncOp> candidates = callableFunctions(reference);
  StringRef key = lite::signatureOf(function);
  auto *found = llvm::find_if(candidates, [&](FuncOp f) {
    return lite::signatureOf(f) == key || llvm::is_contained(lite::signaturesOf(f), key);
  });
  bool areAlone = candidates.size() == 1 &&
                  callableFunctions(function->getParentOfType<ModuleOp>()).size() == 1;
  require(found != candidates.end() || areAlone, "the source has no signature ", quote(key));
  FuncOp other = areAlone ? candidates.front() : *found;
  Counterpart counterpart{
      other, matchPorts(Ports::inputsOf(function), Ports::inputsOf(other), "inputs"),
      matchPorts(Ports::outputsOf(function), Ports::outputsOf(other), "outputs")};
  llvm::DenseSet<unsigned> given(llvm::from_range, counterpart.inputs);
  for (unsigned i = 0; i < other.getNumArguments(); ++i)
    require(given.contains(i), "the source has the input ", quote(lite::inputName(other, i)),
            ", which the file lacks", flagsHint);
  for (auto [input, position] : llvm::zip(function.getArguments(), counterpart.inputs)) {
    lite::Shape ours = lite::shapeOf(input);
    lite::Shape theirs = lite::shapeOf(other.getArgument(position));
    require(mayBeAlike(ours, theirs), "the input ", quote(lite::inputName(other, position)),
            " has the shape ", ours, " in the file and ", theirs, " in the source", flagsHint);
  }
  return counterpart;
}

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

} // namespace graphkiln
