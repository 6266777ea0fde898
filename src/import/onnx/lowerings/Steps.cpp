#include "import/onnx/lowerings/Steps.h"

#include "import/onnx/Sequence.h"
#include "import/onnx/lowerings/Common.h"
#include "lite/Functions.h"

namespace graphkiln::onnx {
namespace {

using namespace lite;

constexpr int64_t mostStepsInOneLoop = 64;

bool isAlways(Value condition) { return !condition || splatOf(condition) == 1.0; }

/// What can be said about every step before the loop is built.
struct Forecast {
  SmallVector<std::pair<Shape, DType>> outputs;
  bool neverBreaks = false;
};

/// Builds one step into a function that is then thrown away.
Forecast forecast(Builder &b, ArrayRef<Value> initial, Step step) {
  mlir::OwningOpRef<FuncOp> function = addFunction(b.module(), "forecast");
  mlir::Block &block = function->front();
  auto inserter = mlir::OpBuilder::atBlockEnd(&block);
  Builder inner(inserter, b.currentLocation());
  Value index = block.addArgument(tensorType({}, b.type(DType::Int32)), b.currentLocation());
  Values states;
  for (Value value : initial)
    states.push_back(block.addArgument(value.getType(), b.currentLocation()));

  StepResult result = step(inner, index, states);
  Forecast facts;
  for (Value output : result.outputs)
    facts.outputs.emplace_back(shapeOf(output), dtypeOf(output));
  // A condition may have folded only because of shapes that the next step does not have.
  facts.neverBreaks =
      !result.keepGoing || (isAlways(result.keepGoing) &&
                            ValueRange(states).getTypes() == ValueRange(result.states).getTypes());
  return facts;
}

/// A size, computed before the loop from a state that has it too. Null if none has.
Value sizeBeforeLoop(Builder &b, const Dim &size, ArrayRef<Value> initial) {
  if (size.isStatic())
    return b.intScalar(size.size());
  for (Value value : initial)
    if (Shape shape = shapeOf(value); shape.hasRank())
      if (const Dim *found = llvm::find(shape.dims(), size); found != shape.dims().end())
        return b.dim(value, found - shape.dims().begin());
  return {};
}

/// Gathers one output of every step. It is written in place if its whole size is known beforehand,
/// and grows otherwise.
struct Stack {
  Value push(Builder &b, Value sofar, Value index, Value element) const {
    Value row = b.expandDims(element, 0);
    if (!isAllocated)
      return b.concat({b.reshapeTo(sofar, b.vector({index, b.shape(element)})), row}, 0);
    SmallVector<Operand> position(rankOf(row), 0);
    position[0] = index;
    return b.op<DynamicUpdateSliceOp>({sofar, row, b.vector(position)});
  }

  Value start;
  bool isAllocated;
};

/// `capacity` has the sizes of the axes that come before an output's own, if they are known.
SmallVector<Stack> stacksFor(Builder &b, const Forecast &facts, ArrayRef<Value> capacity,
                             ArrayRef<Value> initial) {
  SmallVector<Stack> stacks;
  for (const auto &[shape, type] : facts.outputs) {
    bool isAllocated = !capacity.empty();
    Values sizes;
    for (const Dim &dim : shape.dims()) {
      Value size = sizeBeforeLoop(b, dim, initial);
      isAllocated &= static_cast<bool>(size);
      sizes.push_back(size ? size : b.intScalar(0));
    }
    Value leading = isAllocated ? vectorOf(b, capacity) : b.intScalar(0);
    stacks.push_back(
        {b.fill(b.vector({leading, vectorOf(b, sizes)}), array::zeroScalar(b, type)), isAllocated});
  }
  return stacks;
}

StepResult runUnrolled(Builder &b, const StepLimits &limits, ArrayRef<Value> initial, Step step) {
  std::optional<double> count = limits.count ? splatOf(limits.count) : INT32_MAX;
  StepResult last{Values(initial), {}, limits.keepGoing};
  SmallVector<Values> stacks;
  for (int64_t index = 0;; ++index) {
    std::optional<double> goesOn = last.keepGoing ? splatOf(last.keepGoing) : 1;
    if (goesOn == 0.0 || count == static_cast<double>(index))
      break;
    if (!count || !goesOn || index == mostUnrolledSteps)
      unsupported("a loop over sequences or optionals needs a constant number of steps, at most ",
                  mostUnrolledSteps);
    last = step(b, b.intScalar(index), last.states);
    stacks.resize(last.outputs.size());
    for (auto [stack, output] : llvm::zip_equal(stacks, last.outputs))
      stack.push_back(output);
  }
  last.outputs =
      llvm::map_to_vector<4>(stacks, [&](const Values &stack) { return b.pack(stack, 0); });
  return last;
}

StepResult runLoop(Builder &b, const StepLimits &limits, ArrayRef<Value> initial, Step step,
                   ArrayRef<Stack> stacks, bool runsAllSteps) {
  // The loop carries the index, the states, the stacks and, if it may break, its condition.
  Values carried{b.intScalar(0)};
  llvm::append_range(carried, initial);
  for (const Stack &stack : stacks)
    carried.push_back(stack.start);
  if (limits.count && splatOf(limits.count) == 0.0)
    return {Values(initial), Values(ArrayRef(carried).take_back(stacks.size()))};
  if (!runsAllSteps)
    carried.push_back(limits.keepGoing ? limits.keepGoing : b.scalar(1, DType::Bool));

  auto condition = [&](Builder &inner, ArrayRef<Value> values) {
    if (!limits.count)
      return values.back();
    Value isInRange = inner.less(values.front(), limits.count);
    return runsAllSteps ? isInRange : inner.logicalAnd(isInRange, values.back());
  };
  auto body = [&](Builder &inner, ArrayRef<Value> values) {
    StepResult result = step(inner, values.front(), values.slice(1, initial.size()));
    require(llvm::all_of(result.states, isTensor), "a loop turns a tensor into something else");
    Values next{inner.add(values.front(), 1)};
    next.append(result.states);
    for (auto [stack, output] : llvm::zip_equal(stacks, result.outputs))
      next.push_back(stack.push(inner, values[next.size()], values.front(), output));
    if (!runsAllSteps)
      next.push_back(result.keepGoing ? result.keepGoing : values.back());
    return next;
  };
  Values results = b.whileLoop(carried, condition, body);
  return {Values(ArrayRef(results).slice(1, initial.size())),
          Values(ArrayRef(results).slice(1 + initial.size(), stacks.size()))};
}

/// The runtime copies a whole stack in every step. A loop over chunks of steps, around one that
/// fills a short stack, keeps that from growing with the square of their number.
StepResult runInChunks(Builder &b, Value count, ArrayRef<Value> initial, Step step,
                       const Forecast &facts) {
  constexpr double usualChunk = 32;
  Value length = b.scalar(std::ceil(std::sqrt(splatOf(count).value_or(usualChunk * usualChunk))),
                          DType::Int32);
  Value chunks = b.floorDiv(b.add(count, b.sub(length, 1)), length);
  SmallVector<Stack> shortStacks = stacksFor(b, facts, length, initial);
  auto runChunk = [&](Builder &outer, Value chunk, ArrayRef<Value> before) {
    Value first = outer.mul(chunk, length);
    auto shiftedStep = [&](Builder &inner, Value index, ArrayRef<Value> states) {
      return step(inner, inner.add(first, index), states);
    };
    return runLoop(outer, {outer.minimum(outer.sub(count, first), length)}, before, shiftedStep,
                   shortStacks, true);
  };
  StepResult last =
      runLoop(b, {chunks}, initial, runChunk, stacksFor(b, facts, {chunks, length}, initial), true);
  for (Value &rows : last.outputs)
    rows = b.slice(array::mergeLeadingAxes(b, rows, 2), 0, 0, count);
  return last;
}

} // namespace

StepResult runSteps(Builder &b, const StepLimits &limits, ArrayRef<Value> initial, Step step) {
  if (!llvm::all_of(initial, isTensor))
    return runUnrolled(b, limits, initial, step);
  Forecast facts = forecast(b, initial, step);
  bool neverBreaks = isAlways(limits.keepGoing) && facts.neverBreaks;
  require(limits.count || !neverBreaks, "the loop never ends");
  if (!neverBreaks)
    return runLoop(b, limits, initial, step, stacksFor(b, facts, {}, initial), false);

  double count = splatOf(limits.count).value_or(INFINITY);
  if (count >= 1 && count <= (limits.unroll ? mostUnrolledSteps : 1))
    return runUnrolled(b, limits, initial, step);
  SmallVector<Stack> stacks = stacksFor(b, facts, limits.count, initial);
  if (count > mostStepsInOneLoop && !stacks.empty() &&
      std::ranges::all_of(stacks, &Stack::isAllocated))
    return runInChunks(b, limits.count, initial, step, facts);
  return runLoop(b, limits, initial, step, stacks, true);
}

} // namespace graphkiln::onnx
