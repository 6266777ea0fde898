#pragma once

#include "lite/Ops.h"

namespace graphkiln {

/// A named transformation of a whole module. Define one at namespace scope, and `graphkiln-opt`,
/// the list of passes and the trace all know it.
class Pass {
public:
  using Body = void (*)(ModuleOp module);
  Pass(const char *name, const char *summary, Body body);

  /// Runs it as a phase of the current job, unless it was switched off.
  void run(ModuleOp module) const;

  StringRef name;
  StringRef summary;

private:
  Body body;
};

/// Every pass in the program, by name.
std::vector<const Pass *> allPasses();

} // namespace graphkiln
