#pragma once

#include "builder/Builder.h"

#include "mlir/IR/PatternMatch.h"

namespace graphkiln {

/// What a rewrite works with: a builder placed just before the matched op, at its location.
class Rewriter : public Builder {
public:
  Rewriter(mlir::PatternRewriter &driver, Operation *root);

  /// Says why the rewrite does not apply. Build nothing before the last chance to decline.
  LogicalResult decline(const char *reason);
  /// Records that the new ops also stand for `ops`, which come before the matched one.
  void absorb(ArrayRef<Operation *> ops);
  /// Replaces the results of the matched op, and erases it.
  LogicalResult replaceWith(ValueRange values);
  /// For changes beyond the matched op.
  mlir::PatternRewriter &patternRewriter() const { return driver; }

private:
  mlir::PatternRewriter &driver;
  Operation *root;
};

/// A local rewrite. Define one at namespace scope:
///
///   const Rewrite rewrite("optimize", "fold-scale-into-conv", foldScaleIntoConv);
///
/// It then runs with its group, and alone as `graphkiln-opt --fold-scale-into-conv`. Several may
/// share a name. Of two that match one op, the higher benefit goes first.
class Rewrite {
public:
  using Body = std::function<LogicalResult(Operation *, Rewriter &)>;

  template <typename Op>
  Rewrite(const char *group, const char *name, LogicalResult (*body)(Op, Rewriter &),
          unsigned benefit = 1)
      : Rewrite(
            group, name, Op::getOperationName(), benefit,
            [body](Operation *op, Rewriter &rewriter) { return body(cast<Op>(op), rewriter); }) {}
  /// Tried on every op.
  Rewrite(const char *group, const char *name, LogicalResult (*body)(Operation *, Rewriter &),
          unsigned benefit = 1)
      : Rewrite(group, name, "", benefit, body) {}

  StringRef group;
  StringRef name;
  /// Empty for any op.
  StringRef rootName;
  unsigned benefit;
  Body body;

private:
  Rewrite(const char *group, const char *name, StringRef rootName, unsigned benefit, Body body);
};

/// Every rewrite in the program, by name.
std::vector<const Rewrite *> allRewrites();

/// Applies the rewrites with one of these names or groups until none matches, and erases the ops
/// that become unused. Returns whether any fired.
bool applyRewrites(ModuleOp module, ArrayRef<StringRef> namesOrGroups);

} // namespace graphkiln
