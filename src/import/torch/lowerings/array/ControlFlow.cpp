// Branches and loops. Their graphs take the values that change, and then those from outside.

#include "decompose/Scan.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

/// Computed numbers are int32 or int64 as it suits, so they are widened where paths meet.
Values inDeclaredTypes(const Node &node, Builder &b, Values values) {
  require(values.size() == node.resultCount(), "its graph gives ",
          counted(values.size(), "result"));
  for (auto [index, value] : llvm::enumerate(values)) {
    require(value != nullptr, "a value is None");
    if (!node.def.outputs[index].empty())
      value = b.cast(value, node.type(index));
  }
  return values;
}

Values joined(ArrayRef<Value> first, ArrayRef<Value> second) {
  Values all(first);
  all.append(second.begin(), second.end());
  return all;
}

Values cond(const Node &node, Builder &b) {
  Values operands = node.tensors(node.at(3));
  auto branch = [&](size_t index) {
    return [&, index](Builder &inner) {
      return inDeclaredTypes(node, inner, node.call(inner, index, operands));
    };
  };
  return b.ifElse(node.input(0, DType::Bool), branch(1), branch(2));
}

Values whileLoop(const Node &node, Builder &b) {
  Values outer = node.tensors(node.at(3));
  auto condition = [&](Builder &inner, ArrayRef<Value> values) {
    Values results = node.call(inner, 0, joined(values, outer));
    require(results.size() == 1, "a condition must be a single bool");
    return results.front();
  };
  auto body = [&](Builder &inner, ArrayRef<Value> values) {
    return inDeclaredTypes(node, inner, node.call(inner, 1, joined(values, outer)));
  };
  return b.whileLoop(inDeclaredTypes(node, b, node.tensors(node.at(2))), condition, body);
}

/// `scan`, and `map`, which has no states.
Values scan(const Node &node, Builder &b) {
  bool hasStates = node.op() == "higher_order.scan";
  Values initial = hasStates ? node.tensors(node.at(1)) : Values();
  Values sequences = node.tensors(node.at(hasStates ? 2 : 1));
  Values outer = node.tensors(node.at(hasStates ? 3 : 2));
  require(!sequences.empty() && !llvm::is_contained(joined(initial, sequences), Value()),
          "a sequence is missing");
  auto step = [&](Builder &inner, Value index, ArrayRef<Value> states) {
    Values arguments(states);
    for (Value sequence : sequences)
      arguments.push_back(inner.gather(sequence, index));
    Values results = node.call(inner, 0, joined(arguments, outer));
    require(results.size() >= states.size(), "its graph gives too few results");
    return StepResult{Values(ArrayRef(results).take_front(states.size())),
                      Values(ArrayRef(results).drop_front(states.size()))};
  };
  StepResult last =
      runSteps(b, {b.dim(sequences.front(), 0), {}, node.session.options.unroll}, initial, step);
  return joined(last.states, last.outputs);
}

const Lowerings controlLowerings = {
    anyType("higher_order.cond", cond),
    anyType("higher_order.while_loop", whileLoop),
    anyType("higher_order.scan higher_order.map_impl", scan),
};

} // namespace
} // namespace graphkiln::torch
