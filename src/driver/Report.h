#pragma once

#include "driver/Settings.h"
#include "runtime/Target.h"
#include "support/OutputFile.h"

#include "llvm/Support/JSON.h"

namespace graphkiln {

const FlagGroup &reportFlags();

/// The files that `--report` asks for.
class Reports {
public:
  /// Refuses a name that ends in neither .html nor .json.
  explicit Reports(const Settings &settings);

  bool empty() const { return paths.empty(); }
  /// `facts` is what a command prints as JSON; the layers, their
  /// partitions, the memory plan and the warnings since this was made are added to it.
  SideFiles render(ModuleOp module, llvm::json::Object facts) const;

private:
  std::vector<std::string> paths;
  runtime::Device device;
  /// A job may have run other commands before.
  size_t earlierWarnings;
};

} // namespace graphkiln
