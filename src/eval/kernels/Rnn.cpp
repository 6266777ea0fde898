// Plain recurrent layers, and SVDF.

#include "eval/kernels/FixedPoint.h"
#include "eval/kernels/RealValues.h"
#include "eval/kernels/Recurrence.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

/// One direction. Its operands from `first` on are input weights, recurrent weights, bias and
/// state.
struct RnnCell {
  RnnCell(const KernelCall &call, unsigned first, unsigned extraWeights)
      : first(first), input(call, first), recurrent(call, first + 1), extra(call, extraWeights) {
    if (isIntegerOp(call))
      unsupportedType(call);
    require(input && recurrent && recurrent.outputs() == input.outputs(), "the weights do not fit");
  }

  Tensor run(const KernelCall &call, bool isBackward, const Tensor &inputs,
             const Tensor &extras) const {
    Tensor bias = vectorInput(call, first + 2, input.outputs());
    Tensor state = stateInput(call, first + 3, inputs.dim(1), input.outputs());
    Tensor sequence =
        scan(inputs, extras, isBackward, state, [&](const Tensor &x, const Tensor &more) {
          Tensor sum = input(x);
          update(sum, bias, plus);
          if (more)
            update(sum, extra(more), plus);
          update(sum, recurrent(state), plus);
          activate(sum.mutableValues<float>(), activationOf(call.op));
          copy(sum, state);
        });
    saveState(call, first + 3, state);
    return sequence;
  }

  unsigned first;
  Dense input, recurrent, extra;
};

void rnn(const KernelCall &call) {
  require(call.inputs.size() == 5, "an RNN takes 5 operands");
  auto cell = call.prepared({1, 2}, {}, [&] { return RnnCell(call, 1, 5); });
  setSequence(call, cell->run(call, false, sequenceInput(call, 0), {}));
}

void bidirectionalRnn(const KernelCall &call) {
  auto cells = call.prepared({1, 2, 5, 6, 10, 11}, {},
                             [&] { return std::pair(RnnCell(call, 1, 10), RnnCell(call, 5, 11)); });
  runBothDirections(call, 9, 10, [&](bool isBackward, const Tensor &input, const Tensor &extra) {
    return (isBackward ? cells->second : cells->first).run(call, isBackward, input, extra);
  });
}

enum SvdfOperand : uint8_t { Signal, FeatureWeights, TimeWeights, Bias, Memory };

/// Each filter remembers its last features. An output weighs the memories of `rank` filters.
/// `remember` turns a feature into a `T`.
template <typename T, typename Remember> Tensor runSvdf(const KernelCall &call, Remember remember) {
  auto dense = call.prepared({FeatureWeights}, {}, [&] { return Dense(call, FeatureWeights); });
  Tensor input = sequenceInput(call, Signal);
  Tensor features = (*dense)(input.reshaped(input.shape().drop_front()));
  int64_t batch = features.dim(0), filters = features.dim(1), rank = intOption(call.op, "rank");
  int64_t length = call.inputs[TimeWeights].dim(-1);
  require(rank > 0 && filters % rank == 0 && length > 0, "the rank does not fit the weights");
  int64_t units = filters / rank;
  Tensor weights = vectorInput(call, TimeWeights, filters * length);
  Tensor bias = vectorInput(call, Bias, units);
  Tensor memory = stateInput(call, Memory, batch, filters * length);
  Tensor sums = Tensor::zeros(dtypeFor<T>(), {1, batch, units});
  if (bias)
    copy(View(bias.reshaped(units)).broadcast(sums.shape()), sums);
  for (auto [i, feature] : llvm::enumerate(features.values<float>())) {
    MutableArrayRef<T> past = memory.mutableValues<T>().slice(i * length, length);
    *std::shift_left(past.begin(), past.end(), 1) = remember(feature);
    T &sum = sums.mutableValues<T>()[i / rank];
    sum = std::inner_product(past.begin(), past.end(),
                             weights.values<T>().begin() + i % filters * length, sum, plus, times);
  }
  saveState(call, Memory, memory);
  return sums;
}

void svdf(const KernelCall &call) {
  require(call.inputs.size() == 5, "SVDF takes 5 operands");
  if (!isIntegerOp(call)) {
    Tensor sums = runSvdf<float>(call, std::identity());
    activate(sums.mutableValues<float>(), activationOf(call.op));
    return setSequence(call, sums);
  }
  auto scaleOf = [&](unsigned operand) { return Affine(call.op->getOperand(operand)).scale; };
  Affine memory(call.op->getOperand(Memory));
  Multiplier toMemory(scaleOf(Signal) * scaleOf(FeatureWeights) / memory.scale);
  Multiplier toOutput(memory.scale * scaleOf(TimeWeights) / Affine(call.op->getResult(0)).scale);
  Tensor sums = runSvdf<int32_t>(call, [&](float feature) {
    return memory.store(toMemory(static_cast<int32_t>(std::llround(feature)))) - memory.zeroPoint;
  });
  // The runtime's integer kernel applies no activation.
  for (int32_t &sum : sums.mutableValues<int32_t>())
    sum = toOutput(sum);
  setSequence(call, sums);
}

const Kernels rnnKernels = {
    kernelFor<RnnOp>(rnn),
    kernelFor<UnidirectionalSequenceRnnOp>(rnn),
    kernelFor<BidirectionalSequenceRnnOp>(bidirectionalRnn),
    kernelFor<SvdfOp>(svdf),
};

} // namespace
} // namespace graphkiln::eval
