#include "lite/Pass.h"

#include "support/Job.h"

namespace graphkiln {
namespace {

std::vector<const Pass *> &registry() {
  static std::vector<const Pass *> passes;
  return passes;
}

} // namespace

Pass::Pass(const char *name, const char *summary, Body body)
    : name(name), summary(summary), body(body) {
  registry().push_back(this);
}

void Pass::run(ModuleOp module) const {
  if (currentJob().disabledPasses.contains(name))
    return;
  Phase phase(name);
  body(module);
}

std::vector<const Pass *> allPasses() {
  std::vector<const Pass *> passes = registry();
  llvm::sort(passes, [](const Pass *a, const Pass *b) { return a->name < b->name; });
  return passes;
}

} // namespace graphkiln
