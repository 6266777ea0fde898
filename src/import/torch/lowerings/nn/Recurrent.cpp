// Recurrent layers as loops, and their cells.

#include "decompose/Scan.h"
#include "decompose/nn/Cells.h"
#include "decompose/nn/Products.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

/// One direction of one layer. The biases and the projection may be null.
struct Cell {
  StringRef kind;
  Value inputWeights, hiddenWeights, inputBias, hiddenBias, projection;

  Value project(Builder &b, Value x) const {
    return plusOptional(b, nn::matMul(b, x, inputWeights, false, true), inputBias);
  }

  /// The hidden state comes first.
  Values advance(Builder &b, Value projected, ArrayRef<Value> states) const {
    Value recalled =
        plusOptional(b, nn::matMul(b, states[0], hiddenWeights, false, true), hiddenBias);
    if (kind.starts_with("gru")) {
      int64_t size = shapeOf(hiddenWeights)[1].size();
      auto gates = [&](Value sums) { return b.slice(sums, -1, 0, 2 * size); };
      auto candidate = [&](Value sums) { return b.slice(sums, -1, 2 * size, size); };
      Value gateInput = gates(projected);
      return {
          nn::gruStep(b, {}, b.add(gateInput, gates(recalled)), true, states[0], [&](Value reset) {
            Value kept = b.mul(reset, candidate(recalled));
            return b.add(candidate(projected), kept);
          }).back()};
    }
    Value sum = b.add(projected, recalled);
    if (kind.starts_with("rnn"))
      return {kind.contains("relu") ? b.op<ReluOp>(sum) : b.op<TanhOp>(sum)};
    Values sums = b.split(sum, -1, 4);
    nn::LstmStep next = nn::lstmStep(b, {}, {sums[0], sums[1], sums[2], sums[3]}, states[1]);
    return {projection ? nn::matMul(b, next.hidden, projection, false, true) : next.hidden,
            next.memory};
  }
};

Values initialStates(const Node &node) {
  Values states = node.tensors("hx");
  require(states.size() == (node.op().starts_with("lstm") ? 2 : 1) &&
              !llvm::is_contained(states, Value()),
          "it has the wrong number of states");
  return states;
}

Values cellStep(const Node &node, Builder &b) {
  Cell cell{node.op(),
            node.tensor("w_ih"),
            node.tensor("w_hh"),
            node.optional("b_ih"),
            node.optional("b_hh"),
            {}};
  return cell.advance(b, cell.project(b, node.self()), initialStates(node));
}

/// `x` is [time, batch, features].
StepResult runDirection(const Node &node, Builder &b, const Cell &cell, Value x,
                        ArrayRef<Value> initial, bool isBackward) {
  Value projected = cell.project(b, x);
  Value count = b.dim(x, 0);
  Value lastTime = b.sub(count, 1);
  auto step = [&](Builder &inner, Value index, ArrayRef<Value> states) {
    Value time = isBackward ? inner.sub(lastTime, index) : index;
    Values next = cell.advance(inner, inner.gather(projected, time), states);
    return StepResult{next, {next.front()}};
  };
  StepResult last = runSteps(b, {count, {}, node.session.options.unroll}, initial, step);
  if (isBackward)
    last.outputs.front() = array::reverse(b, last.outputs.front(), 0);
  return last;
}

Values layers(const Node &node, Builder &b) {
  bool isTraining = node.boolAttr("train");
  if (node.number("dropout") != 0 && isTraining)
    unsupported("the model is in training mode\ncall its eval() before the export");
  bool isBatchFirst = node.boolAttr("batch_first");
  Value x = isBatchFirst ? b.moveAxis(node.tensor("input"), 0, 1) : node.tensor("input");
  Values states = initialStates(node);
  Values parameters = node.tensors("params");
  int64_t directions = node.boolAttr("bidirectional") ? 2 : 1;
  int64_t count = node.integer("num_layers") * directions;
  int64_t plain = node.boolAttr("has_biases") ? 4 : 2;
  int64_t each = count > 0 ? std::ssize(parameters) / count : 0;
  require((each == plain || each == plain + 1) && !llvm::is_contained(parameters, Value()),
          "it has the wrong number of weights");
  SmallVector<Values, 2> finals(states.size());
  Values sequences;
  for (int64_t index = 0; index < count; ++index) {
    ArrayRef<Value> own = ArrayRef(parameters).slice(index * each, each);
    Cell cell{node.op(),
              own[0],
              own[1],
              plain == 4 ? own[2] : Value(),
              plain == 4 ? own[3] : Value(),
              each > plain ? own.back() : Value()};
    Values initial = llvm::map_to_vector<4>(
        states, [&](Value all) { return b.squeeze(b.slice(all, 0, index, 1), {0}); });
    StepResult last = runDirection(node, b, cell, x, initial, index % directions == 1);
    for (auto [list, state] : llvm::zip_equal(finals, last.states))
      list.push_back(state);
    sequences.append(last.outputs);
    if (std::ssize(sequences) == directions)
      x = b.concat(std::exchange(sequences, {}), 2);
  }
  Values results{isBatchFirst ? b.moveAxis(x, 0, 1) : x};
  for (const Values &list : finals)
    results.push_back(b.pack(list, 0));
  return results;
}

const Lowerings recurrentLowerings = {
    {"lstm.input gru.input rnn_tanh.input rnn_relu.input", layers, "Not of packed sequences."},
    {"lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell", cellStep},
};

} // namespace
} // namespace graphkiln::torch
