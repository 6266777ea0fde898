#include "decompose/nn/Cells.h"
#include "decompose/Scan.h"
#include "decompose/nn/Products.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

constexpr size_t cellOutput = 1;
constexpr size_t hiddenOutput = 6;

Value dense(Builder &b, Value x, Value hidden, Value weights, Value bias) {
  return b.add(nn::matMul(b, b.concat({x, hidden}, -1), weights), bias);
}

/// One step, for any leading axes. The node's last five inputs are the weights, the three
/// peepholes and the bias. Gives i, cs, f, o, ci, co and h, as the ops do.
Values lstmStep(const Node &node, Builder &b, Value x, Value cell, Value hidden) {
  ArrayRef<Value> parameters = node.inputs().take_back(5);
  bool second = node.op() == "BlockLSTMV2";
  Values gates = b.split(dense(b, x, hidden, parameters[0], parameters[4]), -1, 4);
  if (second)
    std::swap(gates[1], gates[2]);
  nn::Lstm kind;
  kind.memoryLimit = node.floatAttr("cell_clip", second ? 0.0F : 3.0F);
  if (node.boolAttr("use_peephole", false))
    kind.peepholes = {parameters[1], parameters[2], {}, parameters[3]};
  Value forget = b.add(gates[2], node.floatAttr("forget_bias", second ? 0.0F : 1.0F));
  auto [opened, memory, squashed, next] =
      nn::lstmStep(b, kind, {gates[0], forget, gates[1], gates[3]}, cell);
  return {opened.in, memory, opened.forget, opened.out, opened.candidate, squashed, next};
}

Values lstmCell(const Node &node, Builder &b) {
  require(node.inputCount() == 8, "an LSTM cell needs 8 inputs");
  return lstmStep(node, b, node.input(0), node.input(1), node.input(2));
}

Values blockLstm(const Node &node, Builder &b) {
  require(node.inputCount() == 9, "a block LSTM needs 9 inputs");
  Value x = node.input(1);
  auto step = [&](Builder &in, Value time, ArrayRef<Value> state) {
    Values all = lstmStep(node, in, in.gather(x, time), state[0], state[1]);
    return StepResult{{all[cellOutput], all[hiddenOutput]}, {all[cellOutput], all[hiddenOutput]}};
  };
  Value count = b.maximum(b.reshape(b.cast(node.input(0), DType::Int32), {}), 0);
  Values last =
      runSteps(b, {count, {}, node.unrollsLoops()}, node.inputs().slice(2, 2), step).outputs;
  for (Value &history : last)
    history = b.reshapeTo(b.pad(history, {0, b.sub(b.dim(x, 0), count), 0, 0, 0, 0}),
                          b.vector({b.dim(x, 0), b.shape(node.input(2))}));

  // The gates are seldom read. Computing them again outside the loop lets them be dropped.
  auto previous = [&](Value initial, Value history) {
    return b.slice(b.concat({b.expandDims(initial, 0), history}, 0), 0, 0, b.dim(x, 0));
  };
  Value cells = previous(node.input(2), last[0]);
  Values results = lstmStep(node, b, x, cells, previous(node.input(3), last[1]));
  results[cellOutput] = last[0];
  results[hiddenOutput] = last[1];
  return results;
}

Values gruCell(const Node &node, Builder &b) {
  Value x = node.input(0);
  Value hidden = node.input(1);
  Value gateSums = dense(b, x, hidden, node.input(2), node.input(4));
  return nn::gruStep(b, {}, gateSums, /*isResetFirst=*/true, hidden, [&](Value reset) {
    return dense(b, x, b.mul(hidden, reset), node.input(3), node.input(5));
  });
}

const Lowerings cellsLowerings{
    {"LSTMBlockCell", lstmCell},
    {"BlockLSTM BlockLSTMV2", blockLstm},
    {"GRUBlockCell", gruCell},
};

} // namespace
} // namespace graphkiln::tf
