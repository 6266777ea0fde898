#include "Command.h"
#include "builder/Rewrite.h"
#include "lite/Pass.h"
#include "report/Describe.h"

namespace graphkiln::cli {
namespace {

int run(const Settings &) {
  SummaryLines lines;
  for (const Pass *pass : allPasses())
    lines.emplace_back(pass->name, pass->summary);
  for (const Rewrite *rewrite : allRewrites())
    if (lines.empty() || lines.back().first != rewrite->name)
      lines.emplace_back(rewrite->name, text("A rewrite of the group ", rewrite->group));
  print(formatSummary(lines));
  return 0;
}

const Command command(
    "passes", "List the passes and rewrites that --disable-pass takes", {},
    [] { return std::vector<const FlagGroup *>(); }, run);

} // namespace
} // namespace graphkiln::cli
