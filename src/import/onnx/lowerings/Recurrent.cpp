// RNN, GRU and LSTM as loops. The runtime's fused ops keep their state from one call to the next,
// whereas these start afresh.

#include "decompose/Scan.h"
#include "decompose/nn/Activations.h"
#include "decompose/nn/Cells.h"
#include "decompose/nn/Products.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

enum Input : uint8_t { X, W, R, Bias, Lengths, InitialHidden, InitialCell, Peepholes };

/// One direction of a layer.
struct Cell {
  /// The recurrent weights of `count` gates from `first` on, applied to `hidden`.
  Value recur(Builder &b, Value hidden, int64_t first, int64_t count) const {
    Value product =
        nn::matMul(b, hidden, b.slice(weights, 0, first * size, count * size), false, true);
    return bias ? b.add(product, b.slice(bias, 0, first * size, count * size)) : product;
  }

  const Node &node;
  int64_t size;
  nn::CellActivations activations;
  Value weights, bias, peepholes;
};

/// Each takes the input already multiplied by its weights, and gives the hidden state first.
using Advance = Values (*)(Builder &b, const Cell &cell, Value projected, ArrayRef<Value> states);

Values advanceRnn(Builder &b, const Cell &cell, Value projected, ArrayRef<Value> states) {
  return {cell.activations.gate(b, b.add(projected, cell.recur(b, states[0], 0, 1)))};
}

Values advanceGru(Builder &b, const Cell &cell, Value projected, ArrayRef<Value> states) {
  Value hidden = states[0];
  Value gateInput = b.slice(projected, 1, 0, 2 * cell.size);
  Value gateSums = b.add(gateInput, cell.recur(b, hidden, 0, 2));
  auto candidateSum = [&](Value reset) {
    Value recalled = cell.node.boolAttr("linear_before_reset")
                         ? b.mul(reset, cell.recur(b, hidden, 2, 1))
                         : cell.recur(b, b.mul(reset, hidden), 2, 1);
    return b.add(b.slice(projected, 1, 2 * cell.size, cell.size), recalled);
  };
  return {nn::gruStep(b, cell.activations, gateSums, false, hidden, candidateSum).back()};
}

Values advanceLstm(Builder &b, const Cell &cell, Value projected, ArrayRef<Value> states) {
  enum : uint8_t { In, Out, Forget, Candidate };
  Values sums = b.split(b.add(projected, cell.recur(b, states[0], 0, 4)), 1, 4);
  Values seen = cell.peepholes ? b.split(cell.peepholes, 0, 3) : Values(3);
  nn::Lstm kind{cell.activations,
                {seen[In], seen[Forget], {}, seen[Out]},
                cell.node.boolAttr("input_forget")};
  nn::LstmStep next =
      nn::lstmStep(b, kind, {sums[In], sums[Forget], sums[Candidate], sums[Out]}, states[1]);
  return {next.hidden, next.memory};
}

struct LayerKind {
  int64_t gates;
  int64_t states;
  SmallVector<StringRef, 3> defaultActivations;
  Advance advance;
};

/// For each direction. Each takes the next of the listed parameters if it has such a parameter.
SmallVector<nn::CellActivations, 2> activationsOf(const Node &node, const LayerKind &kind,
                                                  size_t directions) {
  ArrayRef<StringRef> names = node.stringsAttr("activations");
  size_t each = kind.defaultActivations.size();
  size_t count = directions * each;
  require(names.empty() || names.size() >= count, "it needs ", count, " activations");
  ArrayRef<float> alphas = node.floatsAttr("activation_alpha");
  ArrayRef<float> betas = node.floatsAttr("activation_beta");
  auto next = [](ArrayRef<float> &given, std::optional<float> fallback) {
    return fallback && !given.empty() ? given.consume_front() : fallback.value_or(0);
  };
  std::optional<double> clip;
  if (node.hasAttr("clip"))
    clip = node.floatAttr("clip");
  SmallVector<nn::CellActivations, 2> activations(directions);
  for (size_t i = 0; i < count; ++i) {
    size_t role = i % each;
    const ActivationKind &named =
        activationNamed(names.empty() ? kind.defaultActivations[role] : names[i]);
    double alpha = next(alphas, named.alpha);
    double beta = next(betas, named.beta);
    auto &[gate, candidate, output] = activations[i / each];
    *std::array{&gate, &candidate, &output}[role] = [=](Builder &b, Value x) {
      // The memory is not clipped on its way out.
      if (clip && role < 2)
        x = nn::clip(b, x, b.scalarLike(x, -*clip), b.scalarLike(x, *clip));
      return named.apply(b, x, alpha, beta);
    };
  }
  return activations;
}

class Layer {
public:
  Layer(const Node &node, Builder &b, const LayerKind &kind)
      : node(node), b(b), kind(kind), isBatchFirst(node.boolAttr("layout")) {
    for (Input input : {X, W, R})
      requireRank(node.input(input), 3, "X, W and R");
    size = shapeOf(node.input(R))[2].size();
    require(node.intAttr("hidden_size", size) == size &&
                shapeOf(node.input(R))[1] == checkedMul(kind.gates, size),
            "R of shape ", shapeOf(node.input(R)), " does not fit hidden_size");
    x = timeFirst(node.input(X));
    if (node.hasInput(Lengths))
      lengths = b.expandDims(node.sizesInput(Lengths), 1);
  }

  Values lower() {
    using Directions = SmallVector<bool, 2>;
    auto backward = node.choiceAttr<Directions>(
        "direction", {{"forward", {false}}, {"reverse", {true}}, {"bidirectional", {false, true}}});
    require(shapeOf(node.input(R))[0] == std::ssize(backward), "R does not fit the direction");
    auto activations = activationsOf(node, kind, backward.size());

    Values results(1 + kind.states);
    SmallVector<Values> parts(results.size());
    for (size_t direction = 0; direction < backward.size(); ++direction) {
      StepResult last =
          run(static_cast<int64_t>(direction), backward[direction], activations[direction]);
      parts[0].append(last.outputs);
      for (auto [index, state] : llvm::enumerate(last.states))
        parts[1 + index].push_back(b.expandDims(lengths ? masked(b, 0, state, 0) : state, 0));
    }
    if (node.needsOutput(0)) {
      Value sequence = b.concat(parts[0], 1);
      results[0] = isBatchFirst ? b.moveAxis(sequence, 2, 0) : sequence;
    }
    for (size_t index = 1; index < results.size(); ++index)
      results[index] = timeFirst(b.concat(parts[index], 0));
    return results;
  }

private:
  /// Swaps the first two axes where the batch comes first, in either direction.
  Value timeFirst(Value value) const { return isBatchFirst ? b.moveAxis(value, 0, 1) : value; }

  Value rowOf(Value value, int64_t direction) const {
    return value ? b.squeeze(b.slice(value, 0, direction, 1), {0}) : value;
  }

  /// `inside` for the sequences that reach `time`.
  Value masked(Builder &inner, Operand time, Value inside, Operand outside) const {
    return inner.select(inner.less(time, lengths), inside, outside);
  }

  Values initialStates(int64_t direction) const {
    Values states;
    for (int64_t index = InitialHidden; index < InitialHidden + kind.states; ++index)
      states.push_back(node.hasInput(index)
                           ? rowOf(timeFirst(node.input(index)), direction)
                           : b.fill(b.vector({b.dim(x, 1), size}), b.scalarLike(x, 0)));
    return states;
  }

  StepResult run(int64_t direction, bool isBackward, const nn::CellActivations &activations) {
    Cell cell{node, size, activations, rowOf(node.input(R), direction), {}, {}};
    if (kind.states == 2)
      cell.peepholes = rowOf(node.optionalInput(Peepholes), direction);
    Value projected = nn::matMul(b, x, rowOf(node.input(W), direction), false, true);
    if (node.hasInput(Bias)) {
      Values biases = b.split(rowOf(node.input(Bias), direction), 0, 2);
      projected = b.add(projected, biases[0]);
      cell.bias = biases[1];
    }

    Value count = b.dim(x, 0);
    Value lastTime = b.sub(count, 1);
    auto step = [&](Builder &inner, Value index, ArrayRef<Value> states) {
      Value time = isBackward ? inner.sub(lastTime, index) : index;
      StepResult result{kind.advance(inner, cell, inner.gather(projected, time), states), {}};
      if (Value hidden = result.states[0]; node.needsOutput(0))
        result.outputs = {lengths ? masked(inner, time, hidden, 0) : hidden};
      if (lengths)
        for (auto [next, before] : llvm::zip_equal(result.states, states))
          next = masked(inner, time, next, before);
      return result;
    };
    StepResult last =
        runSteps(b, {count, {}, node.session().options.unroll}, initialStates(direction), step);
    for (Value &sequence : last.outputs)
      sequence = b.expandDims(isBackward ? array::reverse(b, sequence, 0) : sequence, 1);
    return last;
  }

  const Node &node;
  Builder &b;
  const LayerKind &kind;
  bool isBatchFirst;
  int64_t size;
  /// [time, batch, features]
  Value x;
  /// [batch, 1], or null.
  Value lengths;
};

Values rnn(const Node &node, Builder &b) {
  return Layer(node, b, {1, 1, {"Tanh"}, advanceRnn}).lower();
}

Values gru(const Node &node, Builder &b) {
  return Layer(node, b, {3, 1, {"Sigmoid", "Tanh"}, advanceGru}).lower();
}

Values lstm(const Node &node, Builder &b) {
  return Layer(node, b, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, advanceLstm}).lower();
}

const Lowerings recurrentLowerings = {{"RNN", rnn}, {"GRU", gru}, {"LSTM", lstm}};

} // namespace
} // namespace graphkiln::onnx
