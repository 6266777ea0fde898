#pragma once

#include "data/Samples.h"
#include "eval/Evaluator.h"

namespace graphkiln::quantize {

using data::Example;
using data::Examples;
using data::Sample;

/// Examples are run in waves of this many, so that whatever is kept for each has a bound and can be
/// combined in an order that does not depend on the threads.
constexpr size_t waveSize = 16;

/// Some consecutive examples, loaded.
struct Wave {
  ArrayRef<Example> examples;
  std::vector<Sample> samples;
  /// The position of the first among all that are being run.
  size_t begin = 0;
};

/// Refuses a sample that holds a NaN or an infinity.
Wave loadWave(ArrayRef<Example> examples);
/// Also reports progress.
void forEachWave(ArrayRef<Example> examples, StringRef activity,
                 function_ref<void(const Wave &)> body);

/// At most `most` examples, evenly spread over those of each entry function, in their order.
Examples spreadSubset(ArrayRef<Example> examples, size_t most);

/// How many examples make the module compute about `elements` floats, within the two bounds.
size_t affordableExamples(ModuleOp module, int64_t elements, size_t least, size_t most);

/// A sample's inputs as `function` takes them.
std::vector<Tensor> argumentsFor(FuncOp function, const Sample &sample);

/// Runs examples through a float or quantised module: on all cores, or if it has state, in order.
class Network {
public:
  explicit Network(ModuleOp module);

  using Outputs = std::vector<Tensor>;
  /// Called from several threads at once, but from only one for each position.
  using Observer = function_ref<void(size_t position, Value value, const Tensor &tensor)>;

  /// The outputs of each example, as real numbers where they are quantised.
  std::vector<Outputs> run(const Wave &wave, Observer observer = {});
  void reset();

private:
  Outputs runOne(eval::Evaluator &evaluator, const Example &example, const Sample &sample);

  ModuleOp module;
  SmallVector<FuncOp> entries;
  bool isStateful;
  /// One for each worker, made when it first runs.
  std::vector<std::optional<eval::Evaluator>> evaluators;
};

} // namespace graphkiln::quantize
