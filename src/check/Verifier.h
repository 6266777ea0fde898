#pragma once

// Compares a model with its source or with recorded outputs, on the user's data.

#include "check/Bounds.h"
#include "check/Divergence.h"
#include "check/Runner.h"
#include "data/Calls.h"
#include "quantize/guard/Outputs.h"

namespace graphkiln::check {

/// One output of one signature, over all samples.
struct OutputFinding {
  Value value() const;
  bool isDiscrete() const;
  std::string miss() const;
  void add(const Tensor &actual, const Tensor &expected, int64_t sample);

  FuncOp function;
  unsigned index = 0;
  Bounds bounds;
  data::Deviation deviation;
  /// Set where the default bounds of a rounded model meet choices, which are then judged as the
  /// quantiser judges them.
  std::optional<quantize::Meaning> meaning;
  quantize::Noise choices;
  /// A shape or a type that differs.
  std::string misfit;
  std::optional<int64_t> firstMissedSample;
};

struct Findings {
  /// Null if every output matches.
  const OutputFinding *firstMiss() const;

  SmallVector<OutputFinding, 0> outputs;
  int64_t samples = 0;
  const Runner *runner = nullptr;
  /// On the way to the first miss.
  std::optional<Divergence> divergence;
};

/// The findings of the judge that does worst. Without a `reference`, the data holds the outputs.
Findings verify(Judges &judges, ModuleOp reference, const data::CallOptions &calls,
                const Bounds &given, Seconds timeLimit);

/// A function of the reference, and the positions there of the model's inputs and outputs.
struct Counterpart {
  FuncOp function;
  SmallVector<unsigned> inputs, outputs;
};

/// Signatures and their ports are matched by name, or by position where no name is shared.
Counterpart counterpartIn(ModuleOp reference, FuncOp function);

} // namespace graphkiln::check
