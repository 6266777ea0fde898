#include "decompose/Scan.h"
#include "import/tf/lower/Crossing.h"
#include "import/tf/lower/Interpreter.h"
#include "import/tf/lower/Variables.h"

#include <unordered_set>

namespace graphkiln::tf {
namespace {

/// Every unrolled step prepares the same weights again. This keeps one copy of each in memory.
class WeightSharing {
public:
  /// Goes through the ops that were added after `mark` since the last call.
  void shareAfter(Operation *mark) {
    for (Operation *op = (seen ? seen : mark)->getNextNode(); op; op = op->getNextNode()) {
      seen = op;
      if (auto constant = dyn_cast<lite::ConstOp>(op))
        constant.setValue(*weights.insert(constant.getValue()).first);
    }
  }

private:
  using Hash = decltype([](const Tensor &tensor) -> size_t { return hash_value(tensor); });
  std::unordered_set<Tensor, Hash> weights;
  Operation *seen = nullptr;
};

class Loop {
public:
  explicit Loop(const Step &step)
      : step(step), interpreter(step.interpreter),
        cond(functionOf(step.node, "cond", interpreter.symbols)),
        body(functionOf(step.node, "body", interpreter.symbols)), start(step.items) {
    for (size_t position = 0; position < start.size(); ++position) {
      if (isLoopInvariant(body, position))
        continue;
      changing.push_back(position);
      if (refVariableIn(start[position]))
        start[position] = step.tensor(position);
    }
  }

  Items lower() {
    if (std::optional<Items> results = unrolled())
      return *results;
    try {
      return asWhileOp();
    } catch (const Error &) {
      if (!conditionFailure.error)
        throw;
      return interpreter.skip(step, conditionFailure);
    }
  }

private:
  /// Nothing unless the condition is constant.
  std::optional<bool> goesOn(ArrayRef<Item> items) {
    Item result = interpreter.run(step.b, cond, items).front();
    const auto *value = std::get_if<Value>(&result);
    std::optional<double> known = value ? lite::splatOf(truthOf(step.b, *value)) : std::nullopt;
    return known ? std::optional(*known != 0) : std::nullopt;
  }

  /// A loop that never starts always goes. Leaves no op behind if the length is not known.
  std::optional<Items> unrolled() {
    bool conditionHasEffects = !controlInputs(returnOf(cond)).empty();
    if (conditionHasEffects)
      return {};
    int64_t mostSteps = interpreter.options.unroll ? mostUnrolledSteps : 0;
    Operation *mark = step.b.none().getDefiningOp();
    Items items = start;
    WeightSharing sharing;
    std::optional<bool> again = goesOn(items);
    for (int64_t done = 0; again == true && (done < mostSteps || interpreter.isInitializing());
         ++done) {
      Items next = interpreter.run(step.b, body, items);
      for (size_t position : changing)
        items[position] = next[position];
      sharing.shareAfter(mark);
      again = goesOn(items);
    }
    if (again == false)
      return items;
    while (mark->getNextNode())
      mark->getBlock()->back().erase();
    return {};
  }

  Items changingOf(ArrayRef<Item> all) const {
    return llvm::map_to_vector<1>(changing, [&](size_t position) { return all[position]; });
  }

  Items withInvariants(ArrayRef<Item> changed) const {
    Items all = start;
    for (auto [position, item] : llvm::zip(changing, changed))
      all[position] = item;
    return all;
  }

  Items asWhileOp() {
    Crossing crossing(step);
    auto run = [&](Builder &b, FuncOp function, ArrayRef<Value> values) {
      return interpreter.run(b, function, withInvariants(crossing.rebuild(values)));
    };
    auto test = [&](Builder &b, ArrayRef<Value> values) {
      Item result = run(b, cond, values).front();
      if (const auto *failure = std::get_if<Failure>(&result))
        conditionFailure = *failure;
      return truthOf(b, interpreter.tensorOf(b, result));
    };
    auto advance = [&](Builder &b, ArrayRef<Value> values) {
      return crossing.flatten(b, changingOf(run(b, body, values)));
    };
    return withInvariants(crossing.settle([&] {
      return step.b.whileLoop(crossing.flatten(step.b, changingOf(start)), test, advance);
    }));
  }

  const Step &step;
  Interpreter &interpreter;
  FuncOp cond, body;
  Items start;
  /// The body reads the other positions straight from outside, so constants stay constant.
  SmallVector<size_t> changing;
  Failure conditionFailure;
};

Items lowerLoop(const Step &step) {
  step.ignoreAttrs({"cond", "body", "output_shapes", "parallel_iterations"});
  return Loop(step).lower();
}

const Handlers loopHandlers{
    {"While StatelessWhile", lowerLoop, HandlerEntry::Forwards},
    {"Enter RefEnter Exit RefExit NextIteration RefNextIteration", nullptr, HandlerEntry::Pure,
     "as part of a loop"},
};

} // namespace
} // namespace graphkiln::tf
