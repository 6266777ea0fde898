#include "check/Verifier.h"
#include "data/Calls.h"
#include "lite/Functions.h"
#include "lite/Values.h"

namespace graphkiln::check {
namespace {

constexpr const char *flagsHint = "\ngive the flags that the file was converted with";

bool mayBeAlike(const lite::Shape &a, const lite::Shape &b) {
  return !a.hasRank() || !b.hasRank() || llvm::equal(a.dims(), b.dims(), std::not_fn(lite::differ));
}

SmallVector<unsigned> matchPorts(const data::Ports &ours, const data::Ports &theirs,
                                 StringRef noun) {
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

} // namespace

Counterpart counterpartIn(ModuleOp reference, FuncOp function) {
  SmallVector<FuncOp> candidates = data::callableFunctions(reference);
  StringRef key = lite::signatureOf(function);
  auto *found = llvm::find_if(candidates, [&](FuncOp f) {
    return lite::signatureOf(f) == key || llvm::is_contained(lite::signaturesOf(f), key);
  });
  bool areAlone = candidates.size() == 1 &&
                  data::callableFunctions(function->getParentOfType<ModuleOp>()).size() == 1;
  require(found != candidates.end() || areAlone, "the source has no signature ", quote(key));
  FuncOp other = areAlone ? candidates.front() : *found;
  Counterpart counterpart{
      other, matchPorts(data::Ports::inputsOf(function), data::Ports::inputsOf(other), "inputs"),
      matchPorts(data::Ports::outputsOf(function), data::Ports::outputsOf(other), "outputs")};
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

} // namespace graphkiln::check
