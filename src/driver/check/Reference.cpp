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

struct PortKind {
  StringRef noun;
  std::vector<std::string> (*keysOf)(FuncOp);
  std::optional<unsigned> (*find)(FuncOp, StringRef);
};

SmallVector<unsigned> matchPorts(FuncOp function, FuncOp reference, const PortKind &kind) {
  std::vector<std::string> keys = kind.keysOf(function);
  std::vector<std::string> theirs = kind.keysOf(reference);
  SmallVector<unsigned> positions;
  for (const std::string &key : keys)
    if (std::optional<unsigned> position = kind.find(reference, key))
      positions.push_back(*position);
  if (positions.empty() && keys.size() == theirs.size())
    return llvm::to_vector(llvm::seq<unsigned>(keys.size()));
  require(positions.size() == keys.size(), "the file has the ", kind.noun, ' ', quoteList(keys),
          ", and the source ", quoteList(theirs), flagsHint);
  return positions;
}

/// Whether `reference` has each of the model's outputs by name, and as many inputs.
bool hasInterfaceOf(ModuleOp reference, ModuleOp model) {
  try {
    return llvm::all_of(callableFunctions(model), [&](FuncOp function) {
      FuncOp other = counterpartIn(reference, function).function;
      return llvm::all_of(outputKeys(function),
                          [&](StringRef key) { return findOutput(other, key).has_value(); });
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
    options.outputs = outputKeys(first);
  if (options.inputs.empty() && functions.size() == 1) {
    for (auto [key, input] : llvm::zip(inputKeys(first), first.getArguments())) {
      lite::Shape shape = lite::shapeOf(input);
      bool isKnown = shape.hasRank() && !options.channelsLast;
      options.inputs.push_back(
          {key, isKnown ? std::optional(shape.sizesOrDynamic()) : std::nullopt});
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
  Counterpart counterpart{other, matchPorts(function, other, {"inputs", inputKeys, findInput}),
                          matchPorts(function, other, {"outputs", outputKeys, findOutput})};
  for (auto [i, input] : llvm::enumerate(other.getArguments()))
    require(llvm::is_contained(counterpart.inputs, i), "the source has the input ",
            quote(lite::inputName(other, i)), ", which the file lacks", flagsHint);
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
