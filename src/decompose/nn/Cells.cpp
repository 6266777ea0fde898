#include "decompose/nn/Cells.h"

#include "decompose/nn/Activations.h"

namespace graphkiln::nn {

LstmStep lstmStep(Builder &b, const Lstm &cell, const LstmGates &sums, Value memory) {
  auto gate = [&](Value sum, Value peephole) {
    return cell.activations.gate(b, peephole ? b.add(sum, b.mul(memory, peephole)) : sum);
  };
  Value in = gate(sums.in, cell.peepholes.in);
  Value forget = cell.couplesGates ? b.sub(1, in) : gate(sums.forget, cell.peepholes.forget);
  Value kept = b.mul(forget, memory);
  Value candidate = cell.activations.candidate(b, sums.candidate);
  memory = b.add(kept, b.mul(in, candidate));
  if (double limit = cell.memoryLimit; limit > 0)
    memory = clip(b, memory, b.scalarLike(memory, -limit), b.scalarLike(memory, limit));
  Value out = gate(sums.out, cell.peepholes.out);
  Value activated = cell.activations.output(b, memory);
  return {{in, forget, candidate, out}, memory, activated, b.mul(out, activated)};
}

Values gruStep(Builder &b, const CellActivations &activations, Value gateSums, bool isResetFirst,
               Value hidden, function_ref<Value(Value)> candidateSum) {
  Values gates = b.split(activations.gate(b, gateSums), -1, 2);
  Value reset = gates[isResetFirst ? 0 : 1];
  Value update = gates[isResetFirst ? 1 : 0];
  Value candidate = activations.candidate(b, candidateSum(reset));
  return {reset, update, candidate, b.add(candidate, b.mul(update, b.sub(hidden, candidate)))};
}

} // namespace graphkiln::nn
