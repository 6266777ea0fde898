#include "import/onnx/BranchGuesses.h"

#include "support/Job.h"

namespace graphkiln::onnx {

struct BranchGuesses::Outcome {
  OwnedModule module;
  Assumptions assumptions;
  std::exception_ptr error;
  /// The source would fail too, as opposed to being beyond us.
  bool isInvalid = false;
};

std::optional<bool> BranchGuesses::assumedAt(const Site &site) {
  auto found = assumptions.find(site);
  if (found == assumptions.end())
    return std::nullopt;
  ++used;
  return found->second;
}

void BranchGuesses::suspect(const Site &site) {
  if (!firstSuspect)
    firstSuspect = site;
}

BranchGuesses::Outcome BranchGuesses::explore(const Assumptions &assumed,
                                              function_ref<OwnedModule()> attempt) {
  constexpr int mostAttempts = 32;
  assumptions = assumed;
  firstSuspect.reset();
  Outcome outcome;
  try {
    outcome.module = attempt();
    outcome.assumptions = assumed;
    return outcome;
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::Model && error.kind() != ErrorKind::Unsupported)
      throw;
    outcome.error = std::current_exception();
    outcome.isInvalid = error.kind() == ErrorKind::Model && !firstSuspect;
  }
  if (!firstSuspect || (attempts += 2) > mostAttempts)
    return outcome;

  auto assuming = [&, site = *firstSuspect](bool condition) {
    Assumptions more = assumed;
    more[site] = condition;
    return explore(more, attempt);
  };
  Outcome ifTrue = assuming(true);
  Outcome ifFalse = assuming(false);
  if (ifFalse.isInvalid)
    return ifTrue;
  return ifTrue.isInvalid ? std::move(ifFalse) : std::move(outcome);
}

OwnedModule BranchGuesses::search(function_ref<OwnedModule()> attempt) {
  Outcome outcome = explore({}, attempt);
  if (outcome.error)
    std::rethrow_exception(outcome.error);
  std::set<std::string> warnings;
  for (const auto &[site, condition] : outcome.assumptions)
    warnings.insert(text("node ", quote(site.second), " (If) always takes its ",
                         condition ? "then" : "else",
                         " branch, as the model cannot run otherwise"));
  for (const std::string &warning : warnings)
    warn(warning);
  return std::move(outcome.module);
}

} // namespace graphkiln::onnx
