#pragma once

// One step of a recurrent layer, from the products of its input and state with their weights.

#include "builder/Builder.h"

namespace graphkiln::nn {

struct CellActivations {
  using Function = std::function<Value(Builder &b, Value x)>;
  template <typename Op> static Value plain(Builder &b, Value x) { return b.op<Op>(x); }

  Function gate = plain<lite::LogisticOp>;
  Function candidate = plain<lite::TanhOp>;
  /// Only an LSTM has this one.
  Function output = plain<lite::TanhOp>;
};

struct LstmGates {
  Value in, forget, candidate, out;
};

struct Lstm {
  CellActivations activations;
  /// The weights with which the gates see the memory. Each may be null.
  LstmGates peepholes;
  /// Forgets as much as it lets in.
  bool couplesGates = false;
  /// Clips the memory, if it is positive.
  double memoryLimit = 0;
};

struct LstmStep {
  LstmGates gates;
  Value memory, activatedMemory, hidden;
};
LstmStep lstmStep(Builder &b, const Lstm &cell, const LstmGates &sums, Value memory);

/// Gives the reset gate, the update gate, the candidate and the hidden state. `gateSums` has both
/// gates in its last axis. `candidateSum` applies the reset gate, before or after the product.
Values gruStep(Builder &b, const CellActivations &activations, Value gateSums, bool isResetFirst,
               Value hidden, function_ref<Value(Value reset)> candidateSum);

} // namespace graphkiln::nn
