#include "eval/kernels/Recurrence.h"

#include "eval/Runtime.h"
#include "eval/kernels/ProductArithmetic.h"
#include "eval/kernels/RealValues.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

bool isBatchMajor(const KernelCall &call) {
  return call.op->hasAttr("time_major") && lite::intOption(call.op, "time_major") == 0;
}

Tensor timeStep(const Tensor &sequence, int64_t time) {
  if (!sequence)
    return {};
  size_t size = sequence.dim(1) * sequence.dim(2) * elementSize(sequence.dtype());
  return {sequence.dtype(), sequence.shape().drop_front(),
          sequence.bytes().slice(time * size, size)};
}

/// Turns the numbers that a cell computes with into the elements of `value`.
Tensor storedAs(Value value, const Tensor &numbers) {
  if (!lite::isQuantized(value))
    return numbers.convertedTo(lite::dtypeOf(value));
  Affine affine(value);
  Tensor stored = materialize(numbers.convertedTo(DType::Int32));
  for (int32_t &steps : stored.mutableValues<int32_t>())
    steps = affine.store(steps);
  return stored.convertedTo(lite::dtypeOf(value));
}

} // namespace

bool isIntegerOp(const KernelCall &call) { return lite::isQuantized(call.op->getOperand(0)); }

Dense::Dense(const KernelCall &call, unsigned operand) {
  if (!call.has(operand))
    return;
  const Tensor &stored = call.inputs[operand];
  require(stored.rank() == 2 && stored.size() > 0, "operand ", operand, " must be a matrix");
  shape.assign(stored.shape());
  isHybrid = !isIntegerOp(call) && lite::isQuantized(call.op->getOperand(operand));
  isAsymmetric = lite::intOption(call.op, "asymmetric_quantize_inputs") != 0;
  Tensor weights =
      isIntegerOp(call) ? stored.convertedTo(DType::Float32) : hybridWeights(call, operand);
  convolver = makeConvolver(call, {asPixels(weights)});
}

Tensor Dense::operator()(const Tensor &rows) const {
  require(convolver != nullptr, "a weight matrix is missing");
  require(rows.rank() == 2 && rows.dim(1) == shape[1], "an input of shape ", rows.shape(),
          " does not fit weights of shape ", shape);
  Tensor input =
      isHybrid ? roundedToBytes(rows, shape[1], isAsymmetric) : rows.convertedTo(DType::Float32);
  Tensor output = Tensor::allocate(DType::Float32, {rows.dim(0), shape[0]});
  convolver->run(asPixels(input), asPixels(output));
  return output;
}

Tensor vectorInput(const KernelCall &call, unsigned operand, int64_t size) {
  if (!call.has(operand))
    return {};
  require(call.inputs[operand].size() == size, "operand ", operand, " must have ", size,
          " elements");
  if (!isIntegerOp(call))
    return hybridWeights(call, operand);
  return lite::isQuantized(call.op->getOperand(operand))
             ? centeredInput(call, operand)
             : call.inputs[operand].convertedTo(DType::Int32);
}

Tensor stateInput(const KernelCall &call, unsigned operand, int64_t batch, int64_t size) {
  return materialize(vectorInput(call, operand, checkedMul(batch, size))).reshaped({batch, size});
}

void saveState(const KernelCall &call, unsigned operand, const Tensor &state) {
  Value variable = call.op->getOperand(operand);
  if (call.runtime)
    call.runtime->update(variable, storedAs(variable, state));
}

Tensor sequenceInput(const KernelCall &call, unsigned operand) {
  if (!call.has(operand))
    return {};
  Tensor input =
      isIntegerOp(call) ? centeredInput(call, operand, DType::Float32) : floatInput(call, operand);
  if (input.rank() == 2)
    return input.reshaped({1, input.dim(0), input.dim(1)});
  require(input.rank() == 3, "operand ", operand, " must have rank 2 or 3");
  return isBatchMajor(call) ? transposed(input, {1, 0, 2}) : input;
}

void setSequence(const KernelCall &call, const Tensor &sequence, unsigned result) {
  require(result < call.outputs.size(), "the op has too few results");
  Tensor stored = storedAs(call.op->getResult(result), sequence);
  if (call.inputs[0].rank() == 2)
    stored = stored.reshaped(stored.shape().drop_front());
  else if (isBatchMajor(call))
    stored = transposed(stored, {1, 0, 2});
  call.outputs[result] = stored;
}

void runBothDirections(const KernelCall &call, unsigned extraInput, unsigned extraWeights,
                       Direction run) {
  Tensor input = sequenceInput(call, 0), extra = sequenceInput(call, extraInput);
  // Without weights of its own, the second input is what the backward cell reads.
  Tensor backwardInput = extra && !call.has(extraWeights) ? std::exchange(extra, {}) : input;
  // The runtime overlooks that in a plain layer whose batch comes first.
  if (isa<lite::BidirectionalSequenceRnnOp>(call.op) && isBatchMajor(call))
    backwardInput = input;
  Tensor forward = run(false, input, extra), backward = run(true, backwardInput, extra);
  if (lite::intOption(call.op, "merge_outputs") == 0) {
    setSequence(call, forward, 0);
    return setSequence(call, backward, 1);
  }
  int64_t first = forward.dim(2), second = backward.dim(2);
  Tensor both = Tensor::allocate(forward.dtype(), {forward.dim(0), forward.dim(1), first + second});
  copy(forward, View(both).take(2, 0, first));
  copy(backward, View(both).take(2, first, second));
  setSequence(call, both);
}

Tensor scan(const Tensor &input, const Tensor &extra, bool isBackward, const Tensor &state,
            function_ref<void(const Tensor &, const Tensor &)> step) {
  int64_t length = input.dim(0);
  Tensor output = Tensor::allocate(state.dtype(), {length, state.dim(0), state.dim(1)});
  for (int64_t i = 0; i < length && output.size() > 0; ++i) {
    int64_t time = isBackward ? length - 1 - i : i;
    step(timeStep(input, time), timeStep(extra, time));
    copy(state, timeStep(output, time));
  }
  return output;
}

} // namespace graphkiln::eval
