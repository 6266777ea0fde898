#include "decompose/Scan.h"
#include "import/stablehlo/lowerings/Common.h"

#include "llvm/ADT/ScopeExit.h"

namespace graphkiln::stablehlo {
namespace {

Arrays callFunction(const Node &node, Builder &b) {
  return node.interpreter.call(b, node.stringAttr(node.op() == "call" ? "callee" : "decomposition"),
                               node.arrays);
}

/// An index outside the branches means the last one.
Values branchesFrom(const Node &node, Builder &b, Value index, unsigned first, unsigned end) {
  if (end - first == 1)
    return denseValues(b, node.interpreter.run(b, bodyOf(node.source, first), {}));
  unsigned middle = (first + end) / 2;
  auto lower = [&](Builder &inner) { return branchesFrom(node, inner, index, first, middle); };
  auto upper = [&](Builder &inner) { return branchesFrom(node, inner, index, middle, end); };
  if (dtypeOf(index) == DType::Bool)
    return b.ifElse(index, upper, lower);
  return b.ifElse(b.less(index, middle), lower, upper);
}

Arrays caseOf(const Node &node, Builder &b) {
  unsigned count = node.source->getNumRegions();
  Value index = node.input(0);
  require(count > 0 && dtypeOf(index) == DType::Int32, "it has no branches, or no index");
  if (node.interpreter.ranges.of(index).low < 0)
    index = b.select(b.less(index, 0), count, index);
  if (auto cast = index.getDefiningOp<lite::CastOp>();
      cast && count == 2 && dtypeOf(cast.getInput()) == DType::Bool)
    index = cast.getInput();
  return arraysOf(branchesFrom(node, b, index, 0, count));
}

Arrays ifOf(const Node &node, Builder &b) {
  require(node.array(0).type() == DType::Bool, "its condition is no bool");
  return arraysOf(branchesFrom(node, b, b.logicalNot(node.input(0)), 0, 2));
}

class Loop {
public:
  explicit Loop(const Node &node)
      : node(node), interpreter(node.interpreter), test(bodyOf(node.source, 0)),
        body(bodyOf(node.source, 1)) {
    size_t count = node.inputCount();
    require(returnedBy(test).size() == 1 && returnedBy(body).size() == count &&
                test.getNumArguments() == count && body.getNumArguments() == count,
            "its bodies do not fit its inputs");
    // JAX carries weights through a loop. They stay outside, where they are constants.
    for (auto [i, source] : llvm::enumerate(interpreter.program.argumentsReturnedBy(body)))
      if (std::cmp_not_equal(source, i))
        changing.push_back(i);
  }

  Arrays lower(Builder &b) {
    findCounter(b);
    // A short loop over constants, as the making of random bits has, folds away.
    constexpr double longestFolded = 8;
    bool isConstant = llvm::all_of(node.arrays, [](const Array &x) { return constantOf(x.data); });
    double most = interpreter.options.unroll ? mostUnrolledSteps : isConstant ? longestFolded : 1;
    Arrays state(node.arrays);
    if (steps && *steps <= most) {
      for (auto left = static_cast<int64_t>(*steps); left > 0; --left)
        state = interpreter.run(b, body, state);
      return state;
    }
    if (changing.empty())
      unsupported("the loop changes nothing");
    return withChanging(b.whileLoop(
        changingOf(b, state),
        [&](Builder &inner, ArrayRef<Value> values) {
          return interpreter.run(inner, test, withChanging(values))[0].dense(inner);
        },
        [&](Builder &inner, ArrayRef<Value> values) {
          Arrays arguments = withChanging(values);
          Value count = counter ? arguments[*counter].data : Value();
          llvm::scope_exit forget([&] { interpreter.ranges.counters.erase(count); });
          if (count)
            interpreter.ranges.counters[count] = range;
          return changingOf(inner, interpreter.run(inner, body, arguments));
        }));
  }

private:
  Values changingOf(Builder &b, ArrayRef<Array> all) const {
    return llvm::map_to_vector<4>(changing, [&](size_t i) { return all[i].dense(b); });
  }

  Arrays withChanging(ArrayRef<Value> values) const {
    Arrays all(node.arrays);
    for (auto [i, value] : llvm::zip(changing, values))
      all[i] = value;
    return all;
  }

  /// Null unless it is plainly the same in every step.
  Value steadyValue(Builder &b, Value value) const {
    auto argument = dyn_cast<mlir::BlockArgument>(value);
    if (argument && argument.getOwner()->getParentOp() == node.source)
      return llvm::is_contained(changing, argument.getArgNumber())
                 ? Value()
                 : node.array(argument.getArgNumber()).data;
    if (!argument && kindOf(value.getDefiningOp()) == "constant")
      return interpreter.constant(b, value.getDefiningOp()).data;
    bool isOutside = !node.source->isAncestor(value.getParentBlock()->getParentOp());
    return isOutside && interpreter.find(value) ? interpreter.find(value)->data : Value();
  }

  /// Finds `while (i < limit) { ...; i += 1 }`.
  void findCounter(Builder &b) {
    constexpr int64_t less = 5;
    Operation *compare = returnedBy(test)[0].getDefiningOp();
    if (!compare || kindOf(compare) != "compare" || compare->getNumOperands() != 2)
      return;
    auto direction = compare->getAttrOfType<mlir::IntegerAttr>("comparison_direction");
    auto tested = dyn_cast<mlir::BlockArgument>(compare->getOperand(0));
    if (!direction || direction.getInt() != less || !tested || tested.getOwner() != &test)
      return;
    unsigned index = tested.getArgNumber();
    Operation *next = returnedBy(body)[index].getDefiningOp();
    if (!next || kindOf(next) != "add" || next->getNumOperands() != 2 ||
        next->getOperand(0) != body.getArgument(index) || !isInteger(node.array(index).type()))
      return;
    Value step = steadyValue(b, next->getOperand(1));
    Value limit = steadyValue(b, compare->getOperand(1));
    if (!step || splatOf(step) != 1 || !limit)
      return;
    Range start = interpreter.ranges.of(node.array(index).data);
    Range end = interpreter.ranges.of(limit);
    counter = index;
    range = {start.low, std::max(start.low, end.high - 1)};
    if (start.low == start.high && end.low == end.high)
      steps = end.low - start.low;
  }

  const Node &node;
  Interpreter &interpreter;
  mlir::Block &test, &body;
  SmallVector<size_t> changing;
  std::optional<unsigned> counter;
  /// Of the counter, within the body.
  Range range{};
  std::optional<double> steps;
};

Arrays whileOf(const Node &node, Builder &b) { return Loop(node).lower(b); }

Arrays mapBody(const Node &node, Builder &b) {
  Arrays results = node.interpreter.runOnElements(b, bodyOf(node.source), node.arrays);
  for (Array &result : results)
    result = mapElements(b, {node.array(0), result}, [](ArrayRef<Value> x) { return x[1]; });
  return results;
}

const Lowerings controlLowerings{
    {"call", callFunction, LoweringEntry::Elementwise},
    {"composite", callFunction, LoweringEntry::Elementwise, "by its decomposition"},
    {"case", caseOf},
    {"if", ifOf},
    {"while", whileOf},
    {"map", mapBody},
};

} // namespace
} // namespace graphkiln::stablehlo
