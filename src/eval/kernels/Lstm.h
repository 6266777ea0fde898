#pragma once

#include "eval/kernels/Recurrence.h"

namespace graphkiln::eval {

/// Where one direction of an LSTM finds its operands.
struct LstmOperands {
  static constexpr unsigned none = 64;
  /// The first of 17: for each gate input weights, then recurrent weights, peepholes and biases,
  /// and last the projection.
  unsigned weights = 1;
  /// The output state, which the cell state follows.
  unsigned state = 18;
  unsigned layerNorm = 20;
  unsigned extraWeights = none;
};

struct LstmGate {
  LstmGate(const KernelCall &call, const LstmOperands &operands, unsigned index, int64_t cells);

  /// These four say where the parts below are among the operands.
  unsigned inputOperand, recurrentOperand, peepholeOperand, normOperand;
  Dense input, recurrent, extra;
  Tensor peephole, bias, norm;
};

struct LstmWeights {
  enum Gate : uint8_t { Input, Forget, Cell, Output };
  LstmWeights(const KernelCall &call, const LstmOperands &operands);

  /// Without an input gate, one minus the forget gate stands in.
  bool hasInputGate() const { return static_cast<bool>(gates[Input].input); }

  std::vector<LstmGate> gates;
  unsigned projectionOperand;
  Dense projection;
  Tensor projectionBias;
  int64_t cells, outputs;
  float cellClip, projectionClip;
};

/// Updates the output state and the cell state from the inputs of one time step.
using LstmStep = std::function<void(const Tensor &input, const Tensor &extra, const Tensor &output,
                                    const Tensor &cell)>;

/// For 8-bit inputs and outputs, with 16-bit gates and cells.
LstmStep integerLstmStep(const KernelCall &call, const LstmWeights &weights);

} // namespace graphkiln::eval
