#include "import/tf/lower/Crossing.h"
#include "import/tf/lower/Interpreter.h"

namespace graphkiln::tf {
namespace {

/// Runs the branch that an int32 scalar picks, which is in range.
class Choice {
public:
  Choice(const Step &step, ArrayRef<FuncOp> branches) : step(step), branches(branches) {
    require(!branches.empty(), "it has no branch");
    for (mlir::OpResult output : dataOutputs(step.node))
      if (!output.use_empty())
        read.push_back(output.getResultNumber());
  }

  Items inPlace(size_t branch) const { return run(step.b, branch); }

  /// `isBelow(b, n)` tells whether the chosen branch is one of the first `n`.
  Items atRunTime(function_ref<Value(Builder &, size_t)> isBelow) const {
    Crossing crossing(step);
    Items chosen =
        crossing.settle([&] { return bisect(step.b, crossing, isBelow, 0, branches.size()); });
    Items outputs(dataOutputs(step.node).size(), Value());
    for (auto [position, item] : llvm::zip(read, chosen))
      outputs[position] = item;
    return outputs;
  }

private:
  Items run(Builder &b, size_t branch) const {
    return step.interpreter.run(b, branches[branch], step.items.drop_front());
  }

  Values bisect(Builder &b, Crossing &crossing, function_ref<Value(Builder &, size_t)> isBelow,
                size_t begin, size_t end) const {
    if (end - begin == 1) {
      Items results = run(b, begin);
      return crossing.flatten(b,
                              llvm::map_to_vector<1>(read, [&](size_t i) { return results[i]; }));
    }
    size_t middle = std::midpoint(begin, end);
    return b.ifElse(
        isBelow(b, middle),
        [&](Builder &inner) { return bisect(inner, crossing, isBelow, begin, middle); },
        [&](Builder &inner) { return bisect(inner, crossing, isBelow, middle, end); });
  }

  const Step &step;
  ArrayRef<FuncOp> branches;
  SmallVector<size_t> read;
};

Items lowerIf(const Step &step) {
  step.ignoreAttrs({"then_branch", "else_branch", "output_shapes"});
  if (const auto *failure = std::get_if<Failure>(&step.item(0)))
    return step.interpreter.skip(step, *failure);
  FuncOp branches[] = {functionOf(step.node, "then_branch", step.interpreter.symbols),
                       functionOf(step.node, "else_branch", step.interpreter.symbols)};
  Choice choice(step, branches);
  Value condition = truthOf(step.b, step.tensor(0));
  if (std::optional<double> known = lite::splatOf(condition))
    return choice.inPlace(*known != 0 ? 0 : 1);
  return choice.atRunTime([&](Builder &, size_t) { return condition; });
}

/// An index out of range picks the last branch.
Items lowerCase(const Step &step) {
  step.ignoreAttrs({"branches", "output_shapes"});
  if (const auto *failure = std::get_if<Failure>(&step.item(0)))
    return step.interpreter.skip(step, *failure);
  SmallVector<FuncOp, 2> branches = functionsOf(step.node, step.interpreter.symbols);
  Choice choice(step, branches);
  Builder &b = step.b;
  size_t last = branches.size() - 1;
  Value index = b.select(b.less(step.integer(0), 0), last, step.integer(0));
  if (std::optional<double> known = lite::splatOf(index))
    return choice.inPlace(std::min(static_cast<size_t>(*known), last));
  return choice.atRunTime([&](Builder &inner, size_t count) { return inner.less(index, count); });
}

/// Outside any branch, every input is alive, and TensorFlow may take any.
Items unguardedMerge(const Step &step) { return {step.tensor(0), step.b.intScalar(0)}; }

const Lowerings conditionLowerings{{"ToBool", mapped<truthOf>}};

const Handlers branchHandlers{
    {"If StatelessIf", lowerIf, HandlerEntry::Forwards},
    {"Case StatelessCase", lowerCase, HandlerEntry::Forwards},
    {"Switch RefSwitch _SwitchN", nullptr, HandlerEntry::Pure, "as part of a loop or a branch"},
    {"Merge RefMerge", unguardedMerge},
    {"PartitionedCall StatefulPartitionedCall BatchFunction", nullptr},
};

} // namespace
} // namespace graphkiln::tf
