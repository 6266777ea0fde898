#include "check/Divergence.h"

#include "data/Numbers.h"
#include "lite/Values.h"

#include "llvm/ADT/ScopeExit.h"

namespace graphkiln::check {
namespace {

/// The tensors of a run by the source node that they came from.
using TensorsByNode = llvm::StringMap<SmallVector<Value, 2>>;

bool holdsReals(Value value) { return isFloat(lite::dtypeOf(value)) || lite::isQuantized(value); }

/// The writer numbers the tensors that one node has left: `conv`, `conv_1` and so on.
/// TensorFlow's converter lists all the nodes that it has fused, the last one first.
TensorsByNode::const_iterator findNode(const TensorsByNode &nodes, Value value) {
  std::string name = lite::sourceName(value.getLoc());
  auto found = nodes.find(name);
  if (found == nodes.end())
    found = nodes.find(StringRef(name).split(';').first);
  auto [stem, serial] = StringRef(name).rsplit('_');
  bool isNumbered = !serial.empty() && llvm::all_of(serial, llvm::isDigit);
  return found == nodes.end() && isNumbered ? nodes.find(stem) : found;
}

Tensor inAscendingOrder(const Tensor &tensor) {
  std::vector<double> numbers = tensor.toDoubles();
  llvm::sort(numbers, [](double a, double b) { return std::strong_order(a, b) < 0; });
  return Tensor::from<double>(tensor.size(), numbers);
}

/// From the nearest of the node's tensors in the reference that have as many elements.
std::optional<data::Deviation> deviationFromNode(const Tensor &actual, ArrayRef<Value> node,
                                                 const Observations &reference) {
  std::optional<data::Deviation> least;
  for (Value value : node) {
    Tensor stored = reference.lookup(value);
    if (stored.size() != actual.size())
      continue;
    Tensor expected = data::realValues(stored, value.getType());
    // Another shape may mean another layout, in which only the values can be compared.
    data::Deviation deviation =
        actual.shape() == expected.shape()
            ? data::deviationOf(actual, expected)
            : data::deviationOf(inAscendingOrder(actual), inAscendingOrder(expected));
    if (!least || deviation.noiseEnergy < least->noiseEnergy)
      least = deviation;
  }
  return least;
}

} // namespace

Observations observeRun(eval::Evaluator &evaluator, FuncOp function, ArrayRef<Tensor> inputs) {
  Observations observations;
  evaluator.setObserver([&](Value value, const Tensor &tensor) { observations[value] = tensor; });
  llvm::scope_exit stopObserving([&] { evaluator.setObserver(nullptr); });
  evaluator.run(function, inputs);
  return observations;
}

std::string Divergence::str() const {
  std::string name = lite::sourceName(op->getLoc());
  return text(StringRef(quote(lite::displayName(op))).drop_front().drop_back(),
              name.empty() ? "" : " " + quote(name));
}

std::optional<Divergence> firstDivergence(const Observations &candidate,
                                          const Observations &reference, Value output,
                                          function_ref<bool(const data::Deviation &)> agrees) {
  if (!output.getDefiningOp())
    return std::nullopt;
  TensorsByNode nodes;
  for (Value value : llvm::make_first_range(reference))
    if (std::string name = lite::sourceName(value.getLoc()); !name.empty() && holdsReals(value))
      nodes[name].push_back(value);
  // Only the last op that a node has become needs to give the node's value.
  llvm::StringMap<Operation *> lastOpOfNode;
  for (Value value : llvm::make_first_range(candidate))
    if (auto node = findNode(nodes, value); node != nodes.end())
      lastOpOfNode[node->getKey()] = value.getDefiningOp();

  std::vector<Divergence> found;
  llvm::DenseMap<Value, size_t> causeOf;
  for (const auto &[value, tensor] : candidate) {
    Operation *op = value.getDefiningOp();
    if (!op)
      continue;
    std::optional<data::Deviation> deviation;
    if (auto node = findNode(nodes, value);
        node != nodes.end() && lastOpOfNode[node->getKey()] == op && holdsReals(value))
      deviation =
          deviationFromNode(data::realValues(tensor, value.getType()), node->second, reference);
    if (deviation && agrees(*deviation))
      continue;
    size_t cause = found.size();
    for (Value operand : op->getOperands())
      cause = std::min(cause, causeOf.lookup_or(operand, cause));
    if (cause == found.size() && deviation)
      found.push_back({op, deviation});
    if (cause < found.size())
      causeOf[value] = cause;
  }
  auto cause = causeOf.find(output);
  return cause == causeOf.end() ? Divergence{output.getDefiningOp()} : found[cause->second];
}

} // namespace graphkiln::check
