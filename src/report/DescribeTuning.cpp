#include "report/DescribeTuning.h"

namespace graphkiln {

void describeTuning(Account &account, runtime::Goal goal, const runtime::Tuning &tuning) {
  account.report["tuning"] =
      llvm::json::Object{{"optimized_for", runtime::goalNames[static_cast<size_t>(goal)]},
                         {"replaced", tuning.replaced},
                         {"added_bytes", tuning.addedBytes}};
  if (goal == runtime::Goal::Speed)
    account.summary.emplace_back(
        "speed", tuning.replaced == 0
                     ? "no layer has a faster form on this target; it cost 0 bytes"
                     : text(counted(tuning.replaced, "layer"), " in a faster form, at a cost of ",
                            formatBytes(std::max<int64_t>(tuning.addedBytes, 0))));
}

} // namespace graphkiln
