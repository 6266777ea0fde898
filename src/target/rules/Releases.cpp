#include "target/rules/Rules.h"

namespace graphkiln::target {
using namespace lite;

namespace {

/// The kernels gained these forms without a new op version.
Release releaseOfUnmarkedForm(Operation *op) {
  if (isa<AddOp, MulOp, SubOp>(op) && broadcasts(op) && highestRank(op) > (isa<SubOp>(op) ? 5 : 4))
    return {2, 14};
  return {};
}

} // namespace

std::string whyReleaseRefuses(Operation *op, Release release) {
  Release needed = std::max(releaseOf(op), releaseOfUnmarkedForm(op));
  return needed > release ? text("it needs runtime ", needed.str()) : "";
}

} // namespace graphkiln::target
