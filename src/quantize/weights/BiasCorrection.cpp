#include "quantize/weights/BiasCorrection.h"

#include "builder/Builder.h"
#include "eval/Kernel.h"
#include "eval/Runtime.h"
#include "lite/Functions.h"
#include "quantize/Network.h"
#include "support/Job.h"
#include "support/Parallel.h"

namespace graphkiln::quantize {
namespace {

/// The larger the tensors, the fewer examples are needed to show their means.
constexpr int64_t elementsRun = 42'000'000;
constexpr size_t leastExamples = 12;
constexpr size_t mostExamples = 32;
constexpr int64_t patchesPerExample = 128;
/// The mean of fewer is more noise than shift.
constexpr int64_t leastPatches = 8;

/// The constant behind a copy's filter, if it is on a grid.
Value roundedFilter(Operation *copy) {
  Value filter = lite::undequantized(copy->getOperand(Layer::filterIndex));
  return lite::isQuantized(filter) ? filter : Value();
}

void correctLayer(const Layer &layer, Operation *copy, const PatchMean &floatMean,
                  const PatchMean &quantizedMean) {
  Value filter = roundedFilter(copy);
  if (!filter || std::min(floatMean.count, quantizedMean.count) < leastPatches)
    return;
  std::vector<double> wanted = layer.meanProducts(layer.filter(), floatMean);
  std::vector<double> got = layer.meanProducts(filter, quantizedMean);
  std::vector<float> bias = layer.biasValues();
  for (auto [channel, value] : llvm::enumerate(bias))
    value += static_cast<float>(wanted[channel] - got[channel]);
  if (!rangeOf(bias).isFinite())
    return;

  QuantizedWeights stored{Tensor::from<float>(layer.channels(), bias), Type()};
  if (std::optional<Grid> input = Grid::of(copy->getOperand(layer.inputIndex())))
    stored = quantizeBias(copy->getContext(), bias, *input, *Grid::of(filter));
  mlir::OpBuilder inserter(copy);
  Builder b(inserter, copy->getLoc());
  Value old = copy->getOperand(layer.biasIndex());
  copy->setOperand(layer.biasIndex(), b.constant(stored.stored, stored.type));
  b.dropIfUnusedConstant(old);
}

/// Runs the pure ops of a function one at a time, each on all examples.
class Sweep {
public:
  Sweep(FuncOp function, ArrayRef<Example> examples)
      : examples(examples), runtime(function->getParentOfType<ModuleOp>()) {
    for (const Sample &sample : loadWave(examples).samples)
      for (auto [argument, input] :
           llvm::zip(function.getArguments(), argumentsFor(function, sample)))
        live[argument].push_back(input);
  }

  /// Nothing if the value depends on an op that was not run.
  std::optional<PatchMean> meanPatch(const Layer &layer, Value input) const {
    auto found = live.find(input);
    if (found == live.end() || found->second.size() != examples.size())
      return std::nullopt;
    std::vector<PatchMean> means(examples.size());
    parallelFor(std::ssize(examples), [&](int64_t i, unsigned) {
      means[i].merge(
          layer.meanPatch(found->second[i], input.getType(), patchesPerExample, examples[i].index));
    });
    PatchMean total;
    for (const PatchMean &mean : means)
      total.merge(mean);
    return total;
  }

  void step(Operation *op) {
    bool canRun = lite::infoOf(op) && op->getNumOperands() > 0 && mlir::isMemoryEffectFree(op) &&
                  llvm::all_of(op->getOperands(), [&](Value operand) {
                    return isFixed(operand) || live.contains(operand);
                  });
    if (canRun)
      run(op);
    for (Value operand : op->getOperands())
      if (live.contains(operand) && ++usesSeen[operand] == operand.getNumUses())
        live.erase(operand);
  }

private:
  static bool isFixed(Value value) { return lite::isAbsent(value) || lite::constantOf(value); }

  Tensor tensorOf(Value value, int64_t example) const {
    if (isFixed(value))
      return lite::isAbsent(value) ? Tensor() : *lite::constantOf(value);
    const std::vector<Tensor> &tensors = live.at(value);
    return tensors[tensors.size() == 1 ? 0 : example];
  }

  void run(Operation *op) {
    size_t count = llvm::all_of(op->getOperands(), isFixed) ? 1 : examples.size();
    std::vector<SmallVector<Tensor, 1>> results(count);
    std::vector<std::unique_ptr<eval::KernelCache>> caches(availableThreads());
    parallelFor(std::ssize(results), [&](int64_t i, unsigned worker) {
      SmallVector<Tensor, 4> inputs;
      for (Value operand : op->getOperands())
        inputs.push_back(tensorOf(operand, i));
      results[i] = eval::evaluate(op, inputs, &runtime, &caches[worker]);
    });
    for (const SmallVector<Tensor, 1> &tensors : results)
      for (auto [result, tensor] : llvm::zip(op->getResults(), tensors))
        live[result].push_back(tensor);
  }

  ArrayRef<Example> examples;
  /// For its buffers, which spare the page faults of fresh memory.
  eval::Runtime runtime;
  /// A tensor for each example, or one for all.
  llvm::DenseMap<Value, std::vector<Tensor>> live;
  llvm::DenseMap<Value, unsigned> usesSeen;
};

} // namespace

BiasCorrector::BiasCorrector(const Statistics &statistics, ArrayRef<Example> all, bool highEffort)
    : statistics(statistics) {
  size_t each = affordableExamples(statistics.module, elementsRun,
                                   highEffort ? mostExamples : leastExamples, mostExamples);
  examples = spreadSubset(all, each * lite::entryFunctions(statistics.module).size());
}

void BiasCorrector::correctFromStatistics(const Lowered &lowered) const {
  for (const auto &[op, mean] : statistics.patchMeans)
    if (Operation *copy = lowered.copies.lookup(op))
      correctLayer(*Layer::of(op), copy, mean, mean);
}

void BiasCorrector::correctFromActivations(const Lowered &lowered) {
  Phase phase("correct biases");
  correctFromStatistics(lowered);
  llvm::DenseMap<Operation *, Operation *> originals;
  for (auto [op, copy] : lowered.copies)
    if (Layer::of(op) && roundedFilter(copy))
      originals[copy] = op;
  if (examples.empty() || originals.empty())
    return;
  if (!floatMeans)
    floatMeans = meanPatches(statistics.module, examples, patchesPerExample);

  SmallVector<FuncOp> entries = lite::entryFunctions(*lowered.module);
  for (auto [entry, function] : llvm::enumerate(entries)) {
    Examples own = examples;
    llvm::erase_if(own, [&](const Example &example) { return example.entry != entry; });
    auto ops = llvm::filter_to_vector(llvm::make_pointer_range(function.front()), lite::isOperator);
    while (!ops.empty() && (own.empty() || !originals.contains(ops.back())))
      ops.pop_back();
    Sweep sweep(function, own);
    for (auto [done, copy] : llvm::enumerate(ops)) {
      reportProgress("correcting biases", static_cast<int64_t>(done) + 1, std::ssize(ops));
      if (Operation *op = originals.lookup(copy)) {
        Layer layer = *Layer::of(op);
        if (auto mean = sweep.meanPatch(layer, copy->getOperand(layer.inputIndex())))
          correctLayer(layer, copy, floatMeans->lookup(op), *mean);
      }
      if (copy != ops.back())
        sweep.step(copy);
    }
  }
}

} // namespace graphkiln::quantize
