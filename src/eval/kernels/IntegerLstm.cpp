#include "eval/kernels/FixedPoint.h"
#include "eval/kernels/FixedPointMath.h"
#include "eval/kernels/Lstm.h"
#include "eval/kernels/RealValues.h"

namespace graphkiln::eval {
namespace {

using enum LstmWeights::Gate;
using Words = std::vector<int32_t>;

constexpr FixedPointMath math16(16);
/// Of the sums that go into a gate's activation.
constexpr int gateIntegerBits = 3;

int32_t toWord(int64_t x) { return static_cast<int32_t>(std::clamp<int64_t>(x, -32768, 32767)); }

/// A product of `Dense`, plus a bias that may be absent.
int32_t sumAt(const Tensor &products, const Tensor &bias, size_t index) {
  auto sum = static_cast<int32_t>(static_cast<int64_t>(products.values<float>()[index]));
  return bias ? plus(sum, bias.values<int32_t>()[index % bias.size()]) : sum;
}

/// The types that hold the scales of the four gates' sums, and of the hidden state.
SmallVector<Type> intermediatesOf(Operation *op) {
  auto types = op->getAttrOfType<mlir::ArrayAttr>("intermediates");
  if (!types || types.size() != 5 || !llvm::all_of(types, llvm::IsaPred<mlir::TypeAttr>))
    unsupported("the evaluator runs only those integer LSTMs that have five intermediate tensors");
  return llvm::to_vector(types.getAsValueRange<mlir::TypeAttr>());
}

class IntegerGate {
public:
  IntegerGate(const KernelCall &call, const LstmGate &gate, Type sumType, float cellScale)
      : gate(&gate) {
    if (!gate.input)
      return;
    auto scaleOf = [&](unsigned operand) { return Affine(call.op->getOperand(operand)).scale; };
    float scale = gate.norm ? Affine(sumType).scale : std::ldexp(1.0F, gateIntegerBits - 15);
    fromInput = Multiplier(scaleOf(gate.inputOperand) * scaleOf(0) / scale);
    fromOutput = Multiplier(scaleOf(gate.recurrentOperand) * scaleOf(LstmOperands().state) / scale);
    if (gate.peephole)
      fromCell = Multiplier(cellScale * scaleOf(gate.peepholeOperand) / scale);
    if (gate.norm) {
      fromNorm = Multiplier(std::ldexp(scaleOf(gate.normOperand), 15 - gateIntegerBits));
      fallbackVariance = std::max(1.0F, std::floor(10000 * scaleOf(gate.normOperand)));
    }
  }

  Words sums(const Tensor &input, const Tensor &output, ArrayRef<int32_t> cell) const {
    Tensor direct = gate->input(input), recurrent = gate->recurrent(output);
    Tensor bias = gate->norm ? Tensor() : gate->bias, noBias;
    size_t cells = direct.dim(1);
    Words result(cell.size());
    for (auto [i, sum] : llvm::enumerate(result)) {
      sum = toWord(fromInput(sumAt(direct, bias, i)));
      sum = toWord(int64_t{sum} + fromOutput(sumAt(recurrent, noBias, i)));
      if (gate->peephole)
        sum = toWord(int64_t{sum} +
                     fromCell(times(gate->peephole.values<int32_t>()[i % cells], cell[i])));
    }
    for (size_t start = 0; gate->norm && start < result.size(); start += cells)
      normalize(MutableArrayRef(result).slice(start, cells));
    return result;
  }

private:
  /// Works with ten bits below the point.
  void normalize(MutableArrayRef<int32_t> row) const {
    constexpr int64_t one = 1024;
    int64_t sum = 0, squares = 0, count = std::ssize(row);
    for (int64_t value : row) {
      sum += value;
      squares += value * value;
    }
    int64_t mean = sum * one / count;
    int64_t variance = (squares * (one * one / count) - mean * mean) / (one * one);
    Multiplier inverse(1 /
                       std::sqrt(variance < 1 ? fallbackVariance : static_cast<double>(variance)));
    for (auto [i, value] : llvm::enumerate(row)) {
      int64_t scaled = int64_t{inverse(static_cast<int32_t>(one * value - mean))} *
                       gate->norm.values<int32_t>()[i];
      if (gate->bias)
        scaled += gate->bias.values<int32_t>()[i];
      value =
          toWord(fromNorm(static_cast<int32_t>((scaled + (scaled > 0 ? one : -one) / 2) / one)));
    }
  }

  const LstmGate *gate;
  Multiplier fromInput, fromOutput, fromCell, fromNorm;
  double fallbackVariance = 1;
};

class IntegerCell {
public:
  IntegerCell(const KernelCall &call, const LstmWeights &weights, ArrayRef<Type> inner)
      : weights(&weights), hidden(inner.back()), state(call.op->getOperand(LstmOperands().state)) {
    float cellScale = Affine(call.op->getOperand(LstmOperands().state + 1)).scale;
    cellIntegerBits = 15 + static_cast<int>(std::lround(std::log2(cellScale)));
    require(cellIntegerBits >= 0 && cellIntegerBits <= 6,
            "the scale of an LSTM's cells is out of range");
    if (weights.cellClip > 0)
      cellLimit = static_cast<int32_t>(std::min(weights.cellClip / cellScale, 32767.0F));
    for (auto [gate, type] : llvm::zip(weights.gates, inner))
      gates.emplace_back(call, gate, type, std::ldexp(1.0F, cellIntegerBits - 15));
    toHidden = Multiplier(static_cast<float>(std::ldexp(1.0, -30) / hidden.scale));
    if (!weights.projection)
      return;
    // The runtime saturates what it projects as if the zero point had the other sign.
    hidden.zeroPoint = -hidden.zeroPoint;
    toState = Multiplier(Affine(call.op->getOperand(weights.projectionOperand)).scale *
                         hidden.scale / state.scale);
    float limit = std::min(weights.projectionClip / Affine(call.op->getResult(0)).scale, 127.0F);
    if (limit >= 1) {
      state.highest = static_cast<int32_t>(limit);
      state.lowest = -state.highest;
    }
  }

  void operator()(const Tensor &input, const Tensor &extra, const Tensor &output,
                  const Tensor &cell) const {
    MutableArrayRef<int32_t> cells = cell.mutableValues<int32_t>();
    updateCells(input, output, cells);
    Words gate = logistic(gates[Output].sums(input, output, cells));
    for (auto [value, content] : llvm::zip(gate, cells))
      value = hidden.store(
          toHidden(value * static_cast<int32_t>(math16.tanh(content, cellIntegerBits))));
    MutableArrayRef<int32_t> out = output.mutableValues<int32_t>();
    if (!weights->projection) {
      llvm::transform(gate, out.begin(), [&](int32_t stored) { return stored - state.zeroPoint; });
      return;
    }
    for (int32_t &value : gate)
      value -= hidden.zeroPoint;
    Tensor projected = weights->projection(Tensor::from<int32_t>(cell.shape(), gate));
    for (auto [i, value] : llvm::enumerate(out))
      value = state.store(toState(sumAt(projected, weights->projectionBias, i))) - state.zeroPoint;
  }

private:
  static Words logistic(Words sums) {
    for (int32_t &sum : sums)
      sum = static_cast<int32_t>(math16.logistic(sum, gateIntegerBits));
    return sums;
  }

  void updateCells(const Tensor &input, const Tensor &output,
                   MutableArrayRef<int32_t> cells) const {
    Words forget = logistic(gates[Forget].sums(input, output, cells));
    Words fresh = gates[Cell].sums(input, output, cells);
    Words admit =
        weights->hasInputGate() ? logistic(gates[Input].sums(input, output, cells)) : Words();
    for (auto [i, content] : llvm::enumerate(cells)) {
      int32_t share = admit.empty() ? 32767 - forget[i] : admit[i];
      int32_t added =
          roundingShift(share * static_cast<int32_t>(math16.tanh(fresh[i], gateIntegerBits)),
                        15 + cellIntegerBits);
      content = toWord(roundingShift(times(forget[i], content), 15) + added);
      if (cellLimit > 0)
        content = std::clamp(content, -cellLimit, cellLimit);
    }
  }

  const LstmWeights *weights;
  Affine hidden, state;
  std::vector<IntegerGate> gates;
  Multiplier toHidden, toState;
  int cellIntegerBits;
  int32_t cellLimit = 0;
};

} // namespace

LstmStep integerLstmStep(const KernelCall &call, const LstmWeights &weights) {
  if (call.inputs[0].dtype() != DType::Int8 ||
      call.inputs[LstmOperands().state + 1].dtype() != DType::Int16)
    unsupportedType(call);
  return IntegerCell(call, weights, intermediatesOf(call.op));
}

} // namespace graphkiln::eval
