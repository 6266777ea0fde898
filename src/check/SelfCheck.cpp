#include "check/SelfCheck.h"

#include "check/Trial.h"
#include "data/Numbers.h"
#include "data/Recipes.h"
#include "data/SeededInputs.h"
#include "lite/InitialShape.h"
#include "lite/Queries.h"
#include "runtime/faults/OpenSizes.h"
#include "support/Job.h"

#include "llvm/Support/SaveAndRestore.h"

namespace graphkiln::check {
namespace {

using data::Recipe;

/// Tries one signature at several sizes.
class SizeSearch {
public:
  SizeSearch(Trials &trials, FuncOp function, FuncOp reference)
      : trials(trials), function(function), reference(reference) {}

  void trySamples(ArrayRef<quantize::Example> samples) {
    if (samples.empty())
      return;
    note(trials.run(function, reference, [&](uint64_t seed) {
      Tensors inputs = quantize::loadWave(samples[seed % samples.size()]).samples.front().inputs;
      return data::retyped(std::move(inputs), reference, function);
    }));
  }

  void tryRecipes(bool withEmpty) {
    std::optional<Recipe> least = firstThatWorks({{1, 1}});
    // The file stores other sizes where those of 1 fail.
    if (std::vector<Ints> stored = lite::initialInputSizes(function);
        !least && data::areModest(stored, function) && tried.insert(stored).second)
      note(trials.run(function, reference,
                      [&](uint64_t seed) { return data::seededInputs(function, seed, stored); }));
    std::optional<Recipe> larger =
        firstThatWorks({{2, 2, true}, {2, 3}, {2, 2}, {1, 32}, {32, 32}, {1, 224}});
    constexpr int64_t mostAxes = 4;
    for (int64_t axis = 0; withEmpty && axis < mostAxes && (least || larger); ++axis) {
      Recipe empty = larger ? *larger : *least;
      empty.emptyAxis = axis;
      if (isNew(empty))
        works(empty);
    }
  }

  /// Nothing until a trial has been made.
  std::optional<Outcome> outcome;

private:
  std::optional<Recipe> firstThatWorks(ArrayRef<Recipe> recipes) {
    for (Recipe recipe : recipes) {
      if (!isNew(recipe))
        continue;
      if (works(recipe))
        return recipe;
      recipe.isPositive = true;
      if (works(recipe))
        return recipe;
    }
    return std::nullopt;
  }

  /// The sizes must change an input, and leave each quick to make.
  bool isNew(const Recipe &recipe) {
    std::vector<Ints> shapes = shapesFor(recipe, function, reference);
    return data::areModest(shapes, function) && tried.insert(shapes).second;
  }

  bool works(const Recipe &recipe) {
    return note(trials.run(function, reference, [&](uint64_t seed) {
      return inputsFor(recipe, function, reference, seed);
    }));
  }

  bool note(const Outcome &next) {
    if (!outcome || (next.whyNot.empty() && !outcome->whyNot.empty()))
      outcome = next;
    else if (next.whyNot.empty())
      outcome->largestError = std::max(outcome->largestError, next.largestError);
    return next.whyNot.empty();
  }

  Trials &trials;
  FuncOp function, reference;
  std::set<std::vector<Ints>> tried;
};

} // namespace

Outcome compare(Judges &judges, ModuleOp reference, bool staysAffordable,
                ArrayRef<quantize::Example> samples) {
  for (ModuleOp module : {reference, judges.module})
    if (std::string why = quantize::whyIncomparable(module); !why.empty())
      return {why};
  // Sizes that depend on the data have not been looked at yet.
  uint64_t &largestTensor = currentJob().largestTensor;
  llvm::SaveAndRestore limit(
      largestTensor, staysAffordable ? std::min(largestTensor, runtime::affordableTensor(reference))
                                     : largestTensor);
  Trials trials(judges, reference, staysAffordable);
  bool takesEmptyInputs = runtime::OpenSizes(reference).takesEmptyInputs() &&
                          runtime::OpenSizes(judges.module).takesEmptyInputs();
  Outcome total;
  for (auto [entry, function, original] : llvm::enumerate(data::callableFunctions(judges.module),
                                                          data::callableFunctions(reference))) {
    SizeSearch search(trials, function, original);
    try {
      search.trySamples(llvm::filter_to_vector(
          samples, [&](const quantize::Example &sample) { return sample.entry == entry; }));
      search.tryRecipes(takesEmptyInputs);
    } catch (const TooMuchWork &) {
      if (!search.outcome || !search.outcome->whyNot.empty())
        return {tooCostlyToCheck};
    }
    total.whyNot = total.whyNot.empty() ? search.outcome->whyNot : total.whyNot;
    total.largestError = std::max(total.largestError, search.outcome->largestError);
  }
  return total;
}

void requireLoadable(Judges &judges) {
  for (const std::unique_ptr<Runner> &runner : judges.runners) {
    runner->reset();
    runner->start({});
  }
  try {
    for (const std::unique_ptr<Runner> &runner : judges.runners)
      runner->finish(10 * leastTimeLimit);
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::Check)
      throw;
    throwError(ErrorKind::Check, text(error.what(), "\n--no-verify writes the file anyway"));
  }
}

} // namespace graphkiln::check
