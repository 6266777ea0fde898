#include "eval/Kernel.h"
#include "quantize/Network.h"
#include "quantize/guard/Guard.h"
#include "support/Job.h"
#include "support/Parallel.h"

namespace graphkiln::quantize {
namespace {

using Trace = llvm::DenseMap<Value, Tensor>;

Trace traceOf(Network &network, const Wave &wave) {
  Trace trace;
  network.run(wave, [&](size_t, Value value, const Tensor &tensor) { trace[value] = tensor; });
  return trace;
}

/// What is cut off on purpose, such as the depth of a mask, is no error.
Tensor clamped(const Tensor &reals, Range limits) {
  if (limits.low == -infinity && limits.high == infinity)
    return reals;
  Tensor result = Tensor::allocate(DType::Float32, reals.shape());
  llvm::transform(reals.values<float>(), result.mutableValues<float>().begin(), [&](double value) {
    return static_cast<float>(std::clamp(value, limits.low, limits.high));
  });
  return result;
}

/// Runs the copy alone on the float network's operands. Empty if it cannot be run alone.
Tensor runAlone(Operation *op, Operation *copy, const Trace &floats) {
  if (!mlir::isMemoryEffectFree(op))
    return {};
  SmallVector<Tensor, 4> inputs;
  for (auto [original, operand] : llvm::zip(op->getOperands(), copy->getOperands())) {
    Value stored = lite::undequantized(operand);
    const Tensor *constant = lite::constantOf(stored);
    if (lite::isAbsent(operand))
      inputs.emplace_back();
    else if (constant)
      inputs.push_back(stored == operand
                           ? *constant
                           : realValues(*constant, stored.getType()).convertedTo(DType::Float32));
    else if (floats.contains(original))
      inputs.push_back(storedValues(floats.at(original), operand.getType()));
    else
      return {};
  }
  // Only a kernel with a cache is a fast one.
  std::unique_ptr<eval::KernelCache> cache;
  return eval::evaluate(copy, inputs, nullptr, &cache).front();
}

} // namespace

llvm::DenseMap<Operation *, LayerError> measureLayers(ModuleOp module, const Lowered &lowered,
                                                      const Ranges &ranges,
                                                      ArrayRef<Example> examples) {
  Phase phase("measure layers");
  std::vector<Operation *> ops;
  llvm::DenseMap<Operation *, LayerError> errors;
  for (auto [op, copy] : lowered.copies) {
    if (op->getNumResults() > 0 && isFloat32(op->getResult(0))) {
      ops.push_back(op);
      errors.try_emplace(op);
    }
  }
  Network reference(module);
  Network candidate(*lowered.module);
  for (const Example &example : examples) {
    Wave wave = loadWave(example);
    Trace floats = traceOf(reference, wave);
    Trace quantized = traceOf(candidate, wave);
    parallelFor(std::ssize(ops), [&](int64_t i, unsigned) {
      Operation *copy = lowered.copies.at(ops[i]);
      Value result = copy->getResult(0);
      Tensor expected = floats.lookup(ops[i]->getResult(0));
      if (!expected || !quantized.contains(result))
        return;
      LayerError &error = errors.find(ops[i])->second;
      Range needed = ranges.needed(ops[i]->getResult(0));
      auto whatMatters = [&](const Tensor &stored) {
        return clamped(realValues(stored, result.getType()).convertedTo(DType::Float32), needed);
      };
      expected = clamped(expected, needed);
      error.accumulated.add(expected, whatMatters(quantized.at(result)));
      if (Tensor alone = runAlone(ops[i], copy, floats))
        error.own.add(expected, whatMatters(alone));
    });
  }
  return errors;
}

} // namespace graphkiln::quantize
