#include "decompose/Scan.h"

#include "decompose/array/Axes.h"
#include "lite/Functions.h"

namespace graphkiln {
namespace {

using namespace lite;

bool isTensor(Value value) { return isa<mlir::TensorType>(value.getType()); }
bool isAlways(Value condition) { return !condition || splatOf(condition) == 1.0; }

/// What can be said about every step before the loop is built.
struct Forecast {
  SmallVector<Type> outputs;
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
  // A condition may have folded only because of shapes that the next step does not have.
  bool keepsTypes = ValueRange(states).getTypes() == ValueRange(result.states).getTypes();
  return {llvm::to_vector(ValueRange(result.outputs).getTypes()),
          !result.keepGoing || (isAlways(result.keepGoing) && keepsTypes)};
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
    if (isAllocated)
      return array::withRowsAt(b, sofar, row, index);
    return b.concat({b.reshapeTo(sofar, b.vector({index, b.shape(element)})), row}, 0);
  }

  Value start;
  bool isAllocated;
};

/// `capacity` is the number of steps, or null if that is not known.
Stack stackFor(Builder &b, Type element, Value capacity, ArrayRef<Value> initial) {
  Values sizes{capacity};
  for (Shape shape = shapeOf(element); const Dim &dim : shape.dims())
    sizes.push_back(sizeBeforeLoop(b, dim, initial));
  bool isAllocated = !llvm::is_contained(sizes, Value());
  if (!isAllocated) {
    sizes.front() = {};
    llvm::replace(sizes, Value(), b.intScalar(0));
  }
  return {b.fill(array::vectorOf(b, sizes), array::zeroScalar(b, dtypeOf(element))), isAllocated};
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

} // namespace

StepResult runSteps(Builder &b, const StepLimits &limits, ArrayRef<Value> initial, Step step) {
  if (!llvm::all_of(initial, isTensor))
    return runUnrolled(b, limits, initial, step);
  Forecast facts = forecast(b, initial, step);
  bool runsAllSteps = isAlways(limits.keepGoing) && facts.neverBreaks;
  require(limits.count || !runsAllSteps, "the loop never ends");
  double count = limits.count ? splatOf(limits.count).value_or(INFINITY) : INFINITY;
  if (runsAllSteps && count >= 1 && count <= (limits.unroll ? mostUnrolledSteps : 1))
    return runUnrolled(b, limits, initial, step);
  auto stacks = llvm::map_to_vector(facts.outputs, [&](Type element) {
    return stackFor(b, element, runsAllSteps ? limits.count : Value(), initial);
  });

  // The loop carries the index, the states, the stacks and, if it may break, its condition.
  Values carried{b.intScalar(0)};
  llvm::append_range(carried, initial);
  for (const Stack &stack : stacks)
    carried.push_back(stack.start);
  if (count == 0)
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

} // namespace graphkiln
