#include "decompose/nn/Activations.h"
#include "decompose/nn/Products.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

constexpr size_t cellOutput = 1;
constexpr size_t hiddenOutput = 6;

Value sigmoid(Builder &b, Value x) { return b.op<lite::LogisticOp>(x); }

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
  bool peepholes = node.boolAttr("use_peephole", false);
  auto gate = [&](Value sum, Value state, Value peephole) {
    return sigmoid(b, peepholes ? b.add(sum, b.mul(state, peephole)) : sum);
  };
  Value input = gate(gates[0], cell, parameters[1]);
  Value forget = gate(b.add(gates[2], node.floatAttr("forget_bias", second ? 0.0F : 1.0F)), cell,
                      parameters[2]);
  Value candidate = b.op<lite::TanhOp>(gates[1]);
  Value next = b.add(b.mul(candidate, input), b.mul(cell, forget));
  if (float limit = node.floatAttr("cell_clip", second ? 0.0F : 3.0F); limit > 0)
    next = nn::clip(b, next, b.scalarLike(next, -limit), b.scalarLike(next, limit));
  Value output = gate(gates[3], next, parameters[3]);
  Value squashed = b.op<lite::TanhOp>(next);
  return {input, next, forget, output, candidate, squashed, b.mul(squashed, output)};
}

Values lstmCell(const Node &node, Builder &b) {
  require(node.inputs().size() == 8, "an LSTM cell needs 8 inputs");
  return lstmStep(node, b, node.input(0), node.input(1), node.input(2));
}

Values blockLstm(const Node &node, Builder &b) {
  require(node.inputs().size() == 9, "a block LSTM needs 9 inputs");
  Value x = node.input(1);
  Value zeros = b.fill(b.vector({b.dim(x, 0), b.shape(node.input(2))}), b.scalarLike(x, 0));
  Values last =
      b.forLoop(b.cast(node.input(0), DType::Int32), {node.input(2), node.input(3), zeros, zeros},
                [&](Builder &in, Value time, ArrayRef<Value> state) -> Values {
                  Values step = lstmStep(node, in, in.gather(x, time), state[0], state[1]);
                  auto stored = [&](Value history, Value latest) {
                    return in.op<lite::DynamicUpdateSliceOp>(
                        {history, in.expandDims(latest, 0), in.vector({time, 0, 0})});
                  };
                  return {step[cellOutput], step[hiddenOutput], stored(state[2], step[cellOutput]),
                          stored(state[3], step[hiddenOutput])};
                });

  // The gates are seldom read. Computing them again outside the loop lets them be dropped.
  auto previous = [&](Value initial, Value history) {
    return b.slice(b.concat({b.expandDims(initial, 0), history}, 0), 0, 0, b.dim(x, 0));
  };
  Value cells = previous(node.input(2), last[2]);
  Values results = lstmStep(node, b, x, cells, previous(node.input(3), last[3]));
  results[cellOutput] = last[2];
  results[hiddenOutput] = last[3];
  return results;
}

Values gruCell(const Node &node, Builder &b) {
  Value x = node.input(0);
  Value hidden = node.input(1);
  Values gates = b.split(sigmoid(b, dense(b, x, hidden, node.input(2), node.input(4))), 1, 2);
  Value candidate =
      b.op<lite::TanhOp>(dense(b, x, b.mul(hidden, gates[0]), node.input(3), node.input(5)));
  return {gates[0], gates[1], candidate,
          b.add(b.mul(gates[1], b.sub(hidden, candidate)), candidate)};
}

const Lowerings cellsLowerings{
    {"LSTMBlockCell", lstmCell},
    {"BlockLSTM BlockLSTMV2", blockLstm},
    {"GRUBlockCell", gruCell},
};

} // namespace
} // namespace graphkiln::tf
