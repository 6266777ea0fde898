#include "builder/Rewrite.h"

#include "lite/Functions.h"
#include "support/Job.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace graphkiln {
namespace {

std::vector<const Rewrite *> &registry() {
  static std::vector<const Rewrite *> rewrites;
  return rewrites;
}

struct Outcome {
  bool anyFired = false;
  /// Kept until the pattern driver has returned, since no exception may pass through it.
  std::optional<Error> failure;
};

class RewritePattern final : public mlir::RewritePattern {
public:
  using mlir::RewritePattern::MatchAnyOpTypeTag;

  template <typename Root>
  RewritePattern(Root root, MLIRContext *context, const Rewrite &rewrite, Outcome &outcome)
      : mlir::RewritePattern(root, rewrite.benefit, context), rewrite(rewrite), outcome(outcome) {}

  LogicalResult matchAndRewrite(Operation *op, mlir::PatternRewriter &driver) const override {
    if (outcome.failure)
      return mlir::failure();
    Location location = op->getLoc();
    try {
      Rewriter rewriter(driver, op);
      if (mlir::failed(rewrite.body(op, rewriter)))
        return mlir::failure();
      throwIfCancelled();
    } catch (const Error &error) {
      bool isAboutNode = error.kind() != ErrorKind::Cancelled;
      outcome.failure = isAboutNode ? error.within(text("node ", quote(lite::sourceName(location)),
                                                        " (", rewrite.name, ')'))
                                    : error;
      return mlir::failure();
    }
    ++currentJob().rewritesFired[rewrite.name];
    outcome.anyFired = true;
    return mlir::success();
  }

private:
  const Rewrite &rewrite;
  Outcome &outcome;
};

} // namespace

Rewriter::Rewriter(mlir::PatternRewriter &driver, Operation *root)
    : Builder(driver, root->getLoc()), driver(driver), root(root) {
  driver.setInsertionPoint(root);
}

LogicalResult Rewriter::decline(const char *reason) {
  return driver.notifyMatchFailure(root, reason);
}

void Rewriter::absorb(ArrayRef<Operation *> ops) {
  // A long chain of fusions would otherwise copy an ever longer list.
  constexpr size_t mostSources = 32;
  SmallVector<Location> sources;
  auto add = [&](Location location) {
    if (auto fused = dyn_cast<mlir::FusedLoc>(location))
      llvm::append_range(sources, fused.getLocations());
    else
      sources.push_back(location);
  };
  for (Operation *op : ops)
    if (op)
      add(op->getLoc());
  add(currentLocation());
  if (sources.size() > mostSources)
    sources.erase(sources.begin() + mostSources / 2, sources.end() - mostSources / 2);
  setLocation(mlir::FusedLoc::get(context(), sources));
}

LogicalResult Rewriter::replaceWith(ValueRange values) {
  require(values.size() == root->getNumResults(), "a rewrite gives ", values.size(), " values for ",
          root->getNumResults(), " results");
  driver.replaceOp(root, values);
  return mlir::success();
}

Rewrite::Rewrite(const char *group, const char *name, StringRef rootName, unsigned benefit,
                 Body body)
    : group(group), name(name), rootName(rootName), benefit(benefit), body(std::move(body)) {
  registry().push_back(this);
}

std::vector<const Rewrite *> allRewrites() {
  std::vector<const Rewrite *> rewrites = registry();
  llvm::stable_sort(rewrites, [](const Rewrite *a, const Rewrite *b) { return a->name < b->name; });
  return rewrites;
}

bool applyRewrites(ModuleOp module, ArrayRef<StringRef> namesOrGroups) {
  MLIRContext *context = module.getContext();
  Outcome outcome;
  mlir::RewritePatternSet patterns(context);
  for (const Rewrite *rewrite : allRewrites()) {
    bool isChosen = llvm::is_contained(namesOrGroups, rewrite->name) ||
                    llvm::is_contained(namesOrGroups, rewrite->group);
    if (!isChosen || currentJob().disabledPasses.contains(rewrite->name))
      continue;
    if (rewrite->rootName.empty())
      patterns.add<RewritePattern>(RewritePattern::MatchAnyOpTypeTag(), context, *rewrite, outcome);
    else
      patterns.add<RewritePattern>(rewrite->rootName, context, *rewrite, outcome);
  }
  mlir::FrozenRewritePatternSet frozen(std::move(patterns));

  for (FuncOp function : module.getOps<FuncOp>()) {
    // The bound only stops rewrites that undo each other; the IR is valid after any step.
    constexpr int64_t rewritesPerOp = 100;
    mlir::GreedyRewriteConfig config;
    config.setUseTopDownTraversal()
        .setRegionSimplificationLevel(mlir::GreedySimplifyRegionLevel::Disabled)
        .enableFolding(false)
        .enableConstantCSE(false)
        .setMaxNumRewrites(rewritesPerOp * (100 + std::ssize(function.front().getOperations())));
    (void)mlir::applyPatternsGreedily(function.getBody(), frozen, config);
    if (outcome.failure)
      throw Error(*outcome.failure);
    lite::refreshFunctionType(function);
  }
  return outcome.anyFired;
}

} // namespace graphkiln
