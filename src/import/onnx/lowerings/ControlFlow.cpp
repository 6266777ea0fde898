#include "decompose/Scan.h"
#include "import/onnx/Schedule.h"
#include "import/onnx/Sequence.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

/// Scales may differ between branches and steps, so only the integers cross.
Values withoutScales(Builder &b, Values values) {
  for (Value &value : values)
    value = storedIntegers(b, value);
  return values;
}

Value scalarCondition(Builder &b, Value condition) {
  require(isTensor(condition) && dtypeOf(condition) == DType::Bool, "a condition is not a bool");
  return b.reshape(condition, {});
}

Values branchAtRunTime(const Node &node, Builder &b, Value condition,
                       const BranchGuesses::Site &site) {
  BranchGuesses &guesses = node.session().guesses;
  auto branch = [&](Builder &inner, StringRef name) {
    int64_t assumptionsBefore = guesses.assumptionsUsed();
    Values results;
    try {
      results = withoutScales(inner, node.lowerGraph(inner, name));
    } catch (const Error &error) {
      // An assumption made inside the branch is the likelier cause.
      if (error.kind() == ErrorKind::Model && guesses.assumptionsUsed() == assumptionsBefore)
        guesses.suspect(site);
      throw;
    }
    if (!llvm::all_of(results, isTensor))
      unsupported("a choice between sequences or optionals needs a constant condition");
    return results;
  };
  Values results = b.ifElse(
      condition, [&](Builder &inner) { return branch(inner, "then_branch"); },
      [&](Builder &inner) { return branch(inner, "else_branch"); });
  if (llvm::any_of(results, [](Value result) { return !shapeOf(result).hasRank(); }))
    guesses.suspect(site);
  return results;
}

Values ifElse(const Node &node, Builder &b) {
  Value condition = scalarCondition(b, node.input(0));
  node.ignoreAttrs({"else_branch"});
  BranchGuesses::Site site{&node.graphAttr("then_branch"), node.path()};
  std::optional<double> known = lite::splatOf(condition);
  std::optional<bool> taken = known ? *known != 0 : node.session().guesses.assumedAt(site);
  if (!taken)
    return branchAtRunTime(node, b, condition, site);
  return node.lowerGraph(b, *taken ? "then_branch" : "else_branch");
}

/// Splits what a body gives into states and outputs.
StepResult stepResultOf(Builder &b, ArrayRef<Value> results, size_t stateCount) {
  require(results.size() >= stateCount, "its body gives too few outputs");
  require(llvm::all_of(results.drop_front(stateCount), isTensor), "a scan output is not a tensor");
  return {withoutScales(b, Values(results.take_front(stateCount))),
          withoutScales(b, Values(results.drop_front(stateCount)))};
}

/// Whether all that a body does with one of its states is to append a tensor to it.
bool onlyAppendsTo(const Graph &body, size_t state) {
  if (state + 2 >= body.inputs.size() || state + 1 >= body.outputs.size())
    return false;
  StringRef before = body.inputs[state + 2].name;
  StringRef after = body.outputs[state + 1].name;
  bool appends = false;
  int64_t reads =
      llvm::count_if(body.outputs, [&](const ValueInfo &output) { return output.name == before; });
  for (const NodeDef &node : body.nodes) {
    reads += llvm::count(namesReadBy(node), before) + llvm::count(namesReadBy(node), after);
    appends |= node.qualifiedOp() == "SequenceInsert" && node.inputs.size() == 2 &&
               node.inputs.front() == before && node.outputs == Names{after};
  }
  return appends && reads == 1;
}

/// The states that start as empty lists and gain a tensor in each step. They are stacked like scan
/// outputs, unless the steps can be written out, which lets the tensors differ in shape.
SmallVector<size_t> stackedLists(const Node &node, const StepLimits &limits,
                                 ArrayRef<Value> initial) {
  std::optional<double> count = limits.count ? lite::splatOf(limits.count) : std::nullopt;
  SmallVector<size_t> lists;
  if (count && *count <= mostUnrolledSteps)
    return lists;
  for (auto [index, state] : llvm::enumerate(initial))
    if (isSequence(state) && !rowsOf(state) && elementsOf(state).empty() &&
        onlyAppendsTo(node.graphAttr("body"), index))
      lists.push_back(index);
  return lists;
}

Values loop(const Node &node, Builder &b) {
  StepLimits limits{{}, {}, node.session().options.unroll};
  if (node.hasInput(0)) {
    Value count = saturatedToInt32(b, node.scalarInput(0));
    Dim known = knownSize(count);
    limits.count = !known.isAnonymous() && known.factor() >= 0 ? count : b.maximum(count, 0);
  }
  if (node.hasInput(1))
    limits.keepGoing = scalarCondition(b, node.input(1));
  Values initial;
  for (size_t index = 2; index < node.inputCount(); ++index)
    initial.push_back(storedIntegers(b, node.rawInput(index)));

  SmallVector<size_t> lists = stackedLists(node, limits, initial);
  for (size_t list : llvm::reverse(lists))
    initial.erase(initial.begin() + list);

  node.ignoreAttrs({"body"});
  auto step = [&](Builder &inner, Value index, ArrayRef<Value> states) {
    Values arguments{toInt64(inner, index), inner.scalar(1, DType::Bool)};
    llvm::append_range(arguments, states);
    for (size_t list : lists)
      arguments.insert(arguments.begin() + 2 + list, makeSequence(inner, {}));
    Values results = node.lowerGraph(inner, "body", arguments);
    require(!results.empty(), "its body gives no condition");
    for (size_t list : llvm::reverse(lists)) {
      results.push_back(elementsOf(results[1 + list]).front());
      results.erase(results.begin() + 1 + list);
    }
    StepResult result = stepResultOf(inner, ArrayRef(results).drop_front(), states.size());
    // Like ONNX Runtime, this heeds the body's condition even where the loop is given none.
    result.keepGoing = scalarCondition(inner, results.front());
    return result;
  };
  StepResult last = runSteps(b, limits, initial, step);
  for (size_t list : lists)
    last.states.insert(last.states.begin() + list,
                       makeSequenceOfRows(b, last.outputs.pop_back_val()));
  last.states.append(last.outputs);
  return last.states;
}

Ints listOrZeros(const Node &node, StringRef name, size_t count) {
  Ints values = node.intsAttr(name, Ints(count, 0));
  require(values.size() == count, name, " must have ", count, " entries");
  return values;
}

Values scanOver(const Node &node, Builder &b, ArrayRef<Value> inputs, StringRef directionsAttr) {
  int64_t scanCount = node.intAttr("num_scan_inputs");
  require(scanCount > 0 && scanCount <= std::ssize(inputs), "num_scan_inputs is out of range");
  ArrayRef<Value> initial = ArrayRef(inputs).drop_back(scanCount);
  Values scanned;
  for (auto [input, axis, isBackward] : llvm::zip_equal(
           ArrayRef(inputs).take_back(scanCount), listOrZeros(node, "scan_input_axes", scanCount),
           listOrZeros(node, directionsAttr, scanCount))) {
    Value rows = b.moveAxis(input, axis, 0);
    scanned.push_back(isBackward != 0 ? array::reverse(b, rows, 0) : rows);
  }

  auto step = [&](Builder &inner, Value index, ArrayRef<Value> states) {
    Values arguments(states);
    for (Value rows : scanned)
      arguments.push_back(inner.gather(rows, index));
    return stepResultOf(inner, node.lowerGraph(inner, "body", arguments), states.size());
  };
  StepResult last =
      runSteps(b, {b.dim(scanned.front(), 0), {}, node.session().options.unroll}, initial, step);
  for (auto [rows, axis, isBackward] :
       llvm::zip_equal(last.outputs, listOrZeros(node, "scan_output_axes", last.outputs.size()),
                       listOrZeros(node, "scan_output_directions", last.outputs.size())))
    last.states.push_back(b.moveAxis(isBackward != 0 ? array::reverse(b, rows, 0) : rows, 0, axis));
  return last.states;
}

Values scan(const Node &node, Builder &b) {
  if (node.opset() >= 9)
    return scanOver(node, b, node.inputs(), "scan_input_directions");
  // In opset 8 all tensors have a batch axis, and input 0 is for the length of each sample.
  auto sample = [&](Builder &inner, Value index, ArrayRef<Value>) {
    Values inputs;
    for (size_t input = 1; input < node.inputCount(); ++input)
      inputs.push_back(inner.gather(node.input(input), index));
    return StepResult{{}, scanOver(node, inner, inputs, "directions")};
  };
  return runSteps(b, {b.dim(node.input(1), 0), {}, node.session().options.unroll}, {}, sample)
      .outputs;
}

const Lowerings controlFlowLowerings = {
    {"If", ifElse, "Between sequences or optionals only with a constant condition."},
    {"Loop", loop, "A sequence needs a constant number of steps, unless it is only appended to."},
    {"Scan", scan, "In opset 8, not with `sequence_lens`."},
};

} // namespace
} // namespace graphkiln::onnx
