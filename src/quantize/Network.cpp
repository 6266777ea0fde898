#include "quantize/Network.h"

#include "lite/Functions.h"
#include "quantize/Grid.h"
#include "support/Job.h"
#include "support/Parallel.h"

#include <map>

namespace graphkiln::quantize {
namespace {

void forEachPosition(size_t count, function_ref<void(int64_t, unsigned)> body, bool inParallel) {
  if (inParallel)
    return parallelFor(static_cast<int64_t>(count), body);
  for (size_t position = 0; position < count; ++position)
    body(static_cast<int64_t>(position), 0);
}

} // namespace

Wave loadWave(ArrayRef<Example> examples) {
  Wave wave{examples, std::vector<Sample>(examples.size())};
  auto load = [&](int64_t i, unsigned) {
    wave.samples[i] = examples[i].samples->load(examples[i].index);
    for (const Tensor &input : wave.samples[i].inputs)
      if (input.dtype() == DType::Float32 && input.size() > 0 &&
          !rangeOf(input.values<float>()).isFinite())
        refuse(examples[i].describe(), " holds a NaN or an infinity");
  };
  forEachPosition(examples.size(), load, llvm::all_of(examples, [](const Example &example) {
                    return example.samples->loadsInParallel();
                  }));
  return wave;
}

void forEachWave(ArrayRef<Example> examples, StringRef activity,
                 function_ref<void(const Wave &)> body) {
  for (size_t begin = 0; begin < examples.size(); begin += waveSize) {
    reportProgress(activity, static_cast<int64_t>(begin), std::ssize(examples));
    Wave wave = loadWave(examples.drop_front(begin).take_front(waveSize));
    wave.begin = begin;
    body(wave);
  }
  reportProgress(activity, std::ssize(examples), std::ssize(examples));
}

Examples spreadSubset(ArrayRef<Example> examples, size_t most) {
  if (examples.size() <= most)
    return examples;
  std::map<unsigned, size_t> seen;
  Examples subset;
  for (const Example &example : examples)
    if (seen[example.entry]++ * most % examples.size() < most)
      subset.push_back(example);
  return subset;
}

size_t affordableExamples(ModuleOp module, int64_t elements, size_t least, size_t most) {
  double computed = 1;
  module.walk([&](Operation *op) {
    for (Value result : op->getResults())
      computed += lite::isOperator(op) && isFloat32(result) ? elementsOf(result) : 0;
  });
  return std::clamp(static_cast<size_t>(static_cast<double>(elements) / computed), least, most);
}

std::vector<Tensor> argumentsFor(FuncOp function, const Sample &sample) {
  std::vector<Tensor> arguments;
  for (auto [input, type] : llvm::zip(sample.inputs, function.getArgumentTypes()))
    arguments.push_back(storedValues(input, type));
  return arguments;
}

Network::Network(ModuleOp module)
    : module(module), entries(lite::entryFunctions(module)), isStateful(eval::hasState(module)),
      evaluators(isStateful ? 1 : availableThreads()) {}

std::vector<Network::Outputs> Network::run(const Wave &wave, Observer observer) {
  std::vector<Outputs> outputs(wave.examples.size());
  auto runAt = [&](int64_t position, unsigned worker) {
    std::optional<eval::Evaluator> &evaluator = evaluators[worker];
    if (!evaluator)
      evaluator.emplace(module);
    eval::Evaluator::Observer atPosition;
    if (observer)
      atPosition = [=](Value value, const Tensor &tensor) { observer(position, value, tensor); };
    evaluator->setObserver(atPosition);
    outputs[position] = runOne(*evaluator, wave.examples[position], wave.samples[position]);
  };
  forEachPosition(outputs.size(), runAt, !isStateful);
  return outputs;
}

Network::Outputs Network::runOne(eval::Evaluator &evaluator, const Example &example,
                                 const Sample &sample) {
  FuncOp function = entries[example.entry];
  Outputs outputs;
  try {
    outputs = evaluator.run(function, argumentsFor(function, sample));
  } catch (const Error &error) {
    throw error.within(example.describe());
  }
  return realValues(std::move(outputs), lite::outputsOf(function).getTypes());
}

void Network::reset() {
  if (isStateful && evaluators.front())
    evaluators.front()->reset();
}

} // namespace graphkiln::quantize
