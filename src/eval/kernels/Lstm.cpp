#include "eval/kernels/Lstm.h"

#include "eval/kernels/Exponential.h"
#include "eval/kernels/RealValues.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

using namespace lite;
using enum LstmWeights::Gate;

void normalizeRows(const Tensor &rows) {
  int64_t length = rows.dim(1);
  for (int64_t start = 0; start < rows.size(); start += length) {
    MutableArrayRef<float> row = rows.mutableValues<float>().slice(start, length);
    float mean = std::accumulate(row.begin(), row.end(), 0.0F) / static_cast<float>(length);
    float squares = 0;
    for (float &value : row) {
      value -= mean;
      squares += value * value;
    }
    float inverse = 1 / std::sqrt(squares / static_cast<float>(length) + 1e-8F);
    for (float &value : row)
      value *= inverse;
  }
}

void clip(const Tensor &values, float limit) {
  if (limit > 0)
    for (float &value : values.mutableValues<float>())
      value = std::clamp(value, -limit, limit);
}

Tensor activated(const Tensor &values, Activation activation) {
  activate(values.mutableValues<float>(), activation);
  return values;
}

LstmStep floatLstmStep(const KernelCall &call, const LstmWeights &weights) {
  return [&weights, activation = activationOf(call.op)](const Tensor &input, const Tensor &extra,
                                                        const Tensor &output, const Tensor &cell) {
    auto sumFor = [&](const LstmGate &gate) {
      Tensor sum = gate.input(input);
      if (extra)
        update(sum, gate.extra(extra), plus);
      update(sum, gate.recurrent(output), plus);
      if (gate.peephole) {
        Tensor seen = materialize(cell);
        update(seen, gate.peephole, times);
        update(sum, seen, plus);
      }
      if (gate.norm)
        normalizeRows(sum);
      update(sum, gate.norm, times);
      update(sum, gate.bias, plus);
      return sum;
    };
    auto gated = [](float value, float sum) { return value * approx::logistic(sum); };
    Tensor forget = sumFor(weights.gates[Forget]);
    Tensor fresh = activated(sumFor(weights.gates[Cell]), activation);
    if (weights.hasInputGate())
      update(fresh, sumFor(weights.gates[Input]), gated);
    else
      update(fresh, forget, [&](float value, float sum) { return gated(value, -sum); });
    update(cell, forget, gated);
    update(cell, fresh, plus);
    clip(cell, weights.cellClip);

    Tensor hidden = activated(materialize(cell), activation);
    update(hidden, sumFor(weights.gates[Output]), gated);
    if (weights.projection) {
      hidden = weights.projection(hidden);
      update(hidden, weights.projectionBias, plus);
      clip(hidden, weights.projectionClip);
    }
    copy(hidden, output);
  };
}

Tensor runDirection(const KernelCall &call, const LstmWeights &weights, unsigned stateOperand,
                    bool isBackward, const Tensor &input, const Tensor &extra) {
  Tensor output = stateInput(call, stateOperand, input.dim(1), weights.outputs);
  Tensor cell = stateInput(call, stateOperand + 1, input.dim(1), weights.cells);
  LstmStep step = isIntegerOp(call) ? integerLstmStep(call, weights) : floatLstmStep(call, weights);
  Tensor sequence = scan(input, extra, isBackward, output,
                         [&](const Tensor &x, const Tensor &more) { step(x, more, output, cell); });
  saveState(call, stateOperand, output);
  saveState(call, stateOperand + 1, cell);
  return sequence;
}

SmallVector<unsigned, 48> operandRange(unsigned begin, unsigned end) {
  return llvm::to_vector<48>(llvm::seq(begin, end));
}

void lstm(const KernelCall &call) {
  for (StringRef option : {"kernel_type", "diagonal_recurrent_tensors"})
    if (call.op->hasAttr(option) && intOption(call.op, option) != 0)
      unsupported("the evaluator cannot run an LSTM with ", option, " set");
  LstmOperands operands;
  auto sources = operandRange(operands.weights, operands.state);
  sources.append(operandRange(operands.layerNorm, operands.layerNorm + 4));
  auto weights = call.prepared(sources, {}, [&] { return LstmWeights(call, operands); });
  setSequence(call,
              runDirection(call, *weights, operands.state, false, sequenceInput(call, 0), {}));
}

void bidirectionalLstm(const KernelCall &call) {
  constexpr LstmOperands forward = {1, 35, LstmOperands::none, 40};
  constexpr LstmOperands backward = {18, 37, LstmOperands::none, 44};
  constexpr unsigned extraInput = 39;
  if (isIntegerOp(call))
    unsupportedType(call);
  auto sources = operandRange(forward.weights, forward.state);
  sources.append(operandRange(forward.extraWeights, backward.extraWeights + 4));
  auto weights = call.prepared(sources, {}, [&] {
    return std::pair(LstmWeights(call, forward), LstmWeights(call, backward));
  });
  runBothDirections(call, extraInput, forward.extraWeights + Forget,
                    [&](bool isBackward, const Tensor &input, const Tensor &extra) {
                      return runDirection(call, isBackward ? weights->second : weights->first,
                                          (isBackward ? backward : forward).state, isBackward,
                                          input, extra);
                    });
}

const Kernels lstmKernels = {
    kernelFor<LstmOp>(lstm),
    kernelFor<UnidirectionalSequenceLstmOp>(lstm),
    kernelFor<BidirectionalSequenceLstmOp>(bidirectionalLstm),
};

} // namespace

LstmGate::LstmGate(const KernelCall &call, const LstmOperands &operands, unsigned index,
                   int64_t cells)
    : inputOperand(operands.weights + index), recurrentOperand(inputOperand + 4),
      peepholeOperand(index == Cell ? LstmOperands::none
                                    : operands.weights + 8 + std::min(index, 2U)),
      normOperand(operands.layerNorm + index), input(call, inputOperand),
      recurrent(call, recurrentOperand), extra(call, operands.extraWeights + index),
      peephole(vectorInput(call, peepholeOperand, cells)),
      bias(vectorInput(call, operands.weights + 11 + index, cells)),
      norm(vectorInput(call, normOperand, cells)) {
  for (const Dense *matrix : {&input, &recurrent, &extra})
    require(!*matrix || matrix->outputs() == cells, "the gates of an LSTM differ in size");
  require((input && recurrent) || (index == Input && !input), "a gate of an LSTM lacks weights");
}

LstmWeights::LstmWeights(const KernelCall &call, const LstmOperands &operands)
    : projectionOperand(operands.weights + 15), projection(call, projectionOperand),
      cellClip(call.op->getAttrOfType<mlir::FloatAttr>("cell_clip").getValue().convertToFloat()),
      projectionClip(
          call.op->getAttrOfType<mlir::FloatAttr>("proj_clip").getValue().convertToFloat()) {
  require(call.has(operands.state + 1), "an LSTM lacks its state");
  cells = call.inputs[operands.weights + Output].dim(0);
  outputs = projection ? projection.outputs() : cells;
  projectionBias = vectorInput(call, projectionOperand + 1, outputs);
  for (unsigned gate : {Input, Forget, Cell, Output})
    gates.emplace_back(call, operands, gate, cells);
}

} // namespace graphkiln::eval
