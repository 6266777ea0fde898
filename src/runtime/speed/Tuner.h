#pragma once

// A tuning rule offers equal forms of some ops, and the tuner keeps the fastest, if any.

#include "builder/Builder.h"
#include "runtime/rules/Rules.h"
#include "runtime/speed/CostModel.h"
#include "runtime/speed/Tune.h"

namespace graphkiln::runtime {

/// Builds one form on trial.
class Draft : public Builder {
public:
  using Builder::Builder;

  /// Fills in weights, and runs only if the form is kept. Until then nothing may read them.
  void ifKept(std::function<void()> fill) { fills.push_back(std::move(fill)); }
  /// A concatenation of any number of parts, in ops that XNNPACK takes.
  Value join(ArrayRef<Value> parts, int64_t axis);

  std::vector<std::function<void()>> fills;
};

/// Gives a value for each that is to be replaced.
using Form = std::function<Values(Draft &)>;

/// Ops to replace, in the order in which they run. Null ones are skipped.
struct Replaced {
  Replaced(Operation *op, Operation *before = nullptr)
      : ops{before, op}, results(op->getResults()), place(op) {}
  Replaced(ArrayRef<Operation *> ops, ArrayRef<Value> results, Operation *place)
      : ops(ops), results(results), place(place) {}

  SmallVector<Operation *> ops;
  /// All that other ops read of them.
  Values results;
  /// Forms are built before it.
  Operation *place;
};

struct Candidate;

class Tuner {
public:
  using Rule = void (*)(Operation *, Tuner &);

  Tuner(ModuleOp module, const Target &target, const TuneOptions &options);

  /// Tries the rule on each op, the last first.
  void apply(StringRef name, Rule rule);
  /// Keeps the fastest form of those that the target runs, that the file has room for, and that
  /// take at most `share` of the time on every machine, and clearly less in the mean.
  void choose(const Replaced &replaced, ArrayRef<Form> forms, double share = 0.88);

  const Target &target;
  TuneOptions options;
  Tuning outcome;

private:
  std::unique_ptr<Candidate> fastest(const Replaced &replaced, ArrayRef<Form> forms, double share);
  bool isAffordable(int64_t bytes, double share) const;

  ModuleOp module;
  int64_t moduleBytes;
  StringRef ruleName;
  std::optional<CostModel> costs;
  /// Replaced ops, which outlive the walk over them.
  mlir::Block retired;
};

void computeOnlyWhatIsRead(Operation *op, Tuner &tuner);
void strideEarlier(Operation *op, Tuner &tuner);
void joinSiblings(Operation *op, Tuner &tuner);
void foldPatchColumns(Operation *op, Tuner &tuner);
void convolveColumnsApart(Operation *op, Tuner &tuner);
void repeatChannels(Operation *op, Tuner &tuner);
void splitDepthwise(Operation *op, Tuner &tuner);
void convolveThenInterleave(Operation *op, Tuner &tuner);
void resizeByJoining(Operation *op, Tuner &tuner);
void delegateInFloat(Operation *op, Tuner &tuner);
void useWinograd(Operation *op, Tuner &tuner);

} // namespace graphkiln::runtime
