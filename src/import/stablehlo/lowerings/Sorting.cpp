#include "decompose/array/Sorting.h"
#include "decompose/array/Indexing.h"
#include "import/stablehlo/lowerings/Common.h"

namespace graphkiln::stablehlo {
namespace {

/// A comparison of `key(a)` with `key(b)`, where the body's arguments alternate between the two.
struct SortKey {
  Value left, right;
  array::Order order;
  bool isTotal;
};

Operation *producerOfKind(Value value, StringRef kind) {
  Operation *op = value.getDefiningOp();
  return op && kindOf(op) == kind && op->getNumOperands() == 2 ? op : nullptr;
}

int64_t settingOf(Operation *op, StringRef name) {
  auto number = op->getAttrOfType<mlir::IntegerAttr>(name);
  return number ? number.getInt() : -1;
}

/// Reads `less(k0) or (equal(k0) and (less(k1) or ...))`.
SmallVector<SortKey> keysOf(Value order) {
  enum : uint8_t { Equal = 0, Greater = 3, Less = 5, TotalOrder = 2 };
  for (SmallVector<SortKey> keys;;) {
    Operation *either = producerOfKind(order, "or");
    Operation *test = producerOfKind(either ? either->getOperand(0) : order, "compare");
    int64_t direction = test ? settingOf(test, "comparison_direction") : -1;
    if (direction != Less && direction != Greater)
      break;
    keys.push_back({test->getOperand(0), test->getOperand(1),
                    direction == Less ? array::Order::Ascending : array::Order::Descending,
                    settingOf(test, "compare_type") == TotalOrder});
    std::string formula = formulaOf(keys.back().left, 2, 0);
    if (formula.empty() || formula != formulaOf(keys.back().right, 2, 1) ||
        StringRef(formula).contains("other"))
      break;
    if (!either)
      return keys;
    Operation *both = producerOfKind(either->getOperand(1), "and");
    Operation *tie = both ? producerOfKind(both->getOperand(0), "compare") : nullptr;
    if (!tie || settingOf(tie, "comparison_direction") != Equal ||
        formulaOf(tie->getOperand(0), 2, 0) != formula ||
        formulaOf(tie->getOperand(1), 2, 1) != formula)
      break;
    order = both->getOperand(1);
  }
  unsupported("its order is no comparison of keys, one after another");
}

/// Sorts by each key in turn, from the last. Equal elements keep their order.
Arrays sortArrays(const Node &node, Builder &b) {
  int64_t axis = normalizeAxis(node.intAttr("dimension"), node.array(0).rank());
  mlir::Block &body = bodyOf(node.source);
  require(returnedBy(body).size() == 1, "its body gives no single answer");
  SmallVector<SortKey> keys = keysOf(returnedBy(body)[0]);
  Arrays pairs;
  for (const Array &input : node.arrays)
    pairs.append(2, input);
  node.interpreter.runOnElements(b, body, pairs);

  auto asRows = [&](const Array &array) {
    Array whole = mapElements(b, {node.array(0), array}, [](ArrayRef<Value> x) { return x[1]; });
    return b.moveAxis(whole.dense(b), axis, -1);
  };
  int64_t last = node.array(0).rank() - 1;
  Value places;
  for (const SortKey &key : llvm::reverse(keys)) {
    const Array *known = node.interpreter.find(key.left);
    require(known && *known, "a key is missing");
    Value rows = asRows(Array(*known));
    rows = key.isTotal && isFloat(dtypeOf(rows)) ? totalOrder(b, rows) : rows;
    rows = places ? b.gather(rows, places, last, last) : rows;
    Value next = array::sort(b, rows, last, key.order).indices;
    places = places ? b.gather(places, next, last, last) : next;
  }
  return llvm::map_to_vector<2>(node.arrays, [&](const Array &input) -> Array {
    Value sorted = countsAlong(input, axis) ? b.cast(places, input.type())
                                            : b.gather(asRows(input), places, last, last);
    return b.moveAxis(sorted, -1, axis);
  });
}

Arrays largest(const Node &node, Builder &b) {
  Operand count =
      node.op().contains("dynamic") ? node.sizesInput(1, 1)[0] : Operand(node.intAttr("k"));
  array::Sorted top = array::topK(b, node.input(0), count, -1, array::Order::Descending);
  return {top.values, top.indices};
}

/// The exact answer is a good approximation.
Arrays approximateTop(const Node &node, Builder &b) {
  ArrayRef<StringRef> bodies = node.stringsAttr("called_computations");
  require(bodies.size() == 1 && node.inputCount() >= 4, "a body or an input is missing");
  mlir::Block &body = node.interpreter.program.function(bodies[0]);
  std::string test = returnedBy(body).size() == 1 ? formulaOf(returnedBy(body)[0]) : "";
  if (test != "compare3(a0,a1)" && test != "compare5(a0,a1)")
    unsupported("its order is no plain comparison");
  int64_t axis = node.axisIn("reduction_dim", node.array(0).rank());
  Operand count =
      node.op().contains("dynamic") ? node.sizesInput(4, 1)[0] : Operand(node.shape()[axis].size());
  array::Sorted top =
      array::topK(b, node.input(0), count, axis,
                  test == "compare3(a0,a1)" ? array::Order::Descending : array::Order::Ascending);
  if (countsAlong(node.array(1), axis))
    return {top.values, top.indices};
  return {top.values, array::gatherAlongAxis(b, node.input(1), top.indices, axis)};
}

const Lowerings sortingLowerings{
    {"sort", sortArrays, LoweringEntry::Whole, "by one key or several"},
    {"chlo.top_k mhlo.topk stablehlo.dynamic_top_k", largest},
    {"ApproxTopK stablehlo.dynamic_approx_top_k", approximateTop, LoweringEntry::Whole, "exact"},
};

} // namespace
} // namespace graphkiln::stablehlo
