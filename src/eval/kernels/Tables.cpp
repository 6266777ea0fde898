#include "eval/kernels/Broadcast.h"
#include "eval/kernels/FixedPoint.h"
#include "eval/kernels/RealValues.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

void applyToBytes(const KernelCall &call, function_ref<float(float)> function) {
  auto table = call.prepared({}, {}, [&] {
    Affine input(call.op->getOperand(0)), output(call.op->getResult(0));
    std::array<uint8_t, 256> entries = {};
    for (int32_t stored = input.lowest; stored <= input.highest; ++stored) {
      float real = function(input.scale * static_cast<float>(stored - input.zeroPoint));
      float steps = std::isnan(real) ? 0 : std::round(real * (1 / output.scale));
      entries[static_cast<uint8_t>(stored)] = output.store<double>(steps);
    }
    return entries;
  });
  mapElements<uint8_t, uint8_t>(call.inputs[0], call.allocate(),
                                [entries = table->data()](uint8_t x) { return entries[x]; });
}

void applyPiecewise(const KernelCall &call, function_ref<float(float)> function) {
  auto table = call.prepared({}, {}, [&] {
    Affine input(call.op->getOperand(0)), output(call.op->getResult(0));
    return PiecewiseTable(input.scale, input.zeroPoint, output.scale, [&](double x) -> double {
      if (x <= 0 && isa<LogOp, RsqrtOp>(call.op))
        return static_cast<double>(output.scale) *
               (isa<LogOp>(call.op) ? output.lowest : output.highest);
      return function(static_cast<float>(x));
    });
  });
  mapElements<int16_t, int16_t>(call.inputs[0], call.allocate(), std::cref(*table));
}

constexpr int sigmoidKnots = 256;

/// The logistic function times 2^16, at every 24th. Each knot is lifted by half of what the
/// straight pieces beside it sag.
std::array<int32_t, sigmoidKnots> sigmoidTable() {
  constexpr double spacing = 1.0 / 24;
  std::array<int32_t, sigmoidKnots> table = {};
  for (auto [i, knot] : llvm::enumerate(table)) {
    double y = 1 / (1 + std::exp(-spacing * static_cast<double>(i)));
    double lift = y * (1 - y) * (2 * y - 1) * spacing * spacing / 16;
    knot = std::min(static_cast<int32_t>(std::lround((y + lift) * 65536)), 65535);
  }
  return table;
}

/// Both the logistic function and tanh, which is a stretched one, come from one table.
void applySigmoid(const KernelCall &call) {
  static const std::array table = sigmoidTable();
  double factor = Affine(call.op->getOperand(0)).scale * 4096.0 * 3;
  require(factor < 65536, "the scale of the input is too large");
  int shift = 0;
  for (; factor <= 32767.0 / 2 && shift <= 30; factor *= 2)
    ++shift;
  bool isTanh = isa<TanhOp>(call.op);
  int bits = isTanh ? 8 : 9;
  mapElements<int16_t, int16_t>(call.inputs[0], call.allocate(), [&](int64_t stored) {
    int64_t x = (stored * static_cast<int64_t>(factor) + (int64_t{1} << shift >> 1)) >> shift;
    int64_t piece = std::abs(x) >> bits, offset = std::abs(x) - (piece << bits);
    int64_t y = isTanh ? 0xFFFF << 8 : 0x7FFF << 10;
    if (piece < sigmoidKnots - 1)
      y = (int64_t{table[piece]} << bits) + offset * (table[piece + 1] - table[piece]);
    if (isTanh)
      return ((x >= 0 ? y - (1 << 23) : (1 << 23) - y - 1) + (1 << 7)) >> 8;
    return ((x >= 0 ? y : (1 << 25) - y - 1) + (1 << 9)) >> 10;
  });
}

} // namespace

PiecewiseTable::PiecewiseTable(double inputScale, int32_t inputZero, double outputScale,
                               function_ref<double(double)> function) {
  // The runtime spreads 65536 steps over ranges that have 65535.
  constexpr double stretch = 65536.0 / 65535;
  auto steps = [&](double knot) {
    double x = inputScale * (knot * 128 / stretch - 32768 - inputZero);
    return function(x) * stretch / outputScale;
  };
  for (auto [i, knot] : llvm::enumerate(knots)) {
    auto at = static_cast<double>(i);
    double value = std::round(steps(at));
    double sag = std::round((value + steps(at + 1)) / 2) - std::round(steps(at + 0.5));
    if (i + 1 < knots.size() && std::isfinite(sag))
      value -= std::round(sag / 2);
    knot = static_cast<int32_t>(smaller(larger(value, -32768.0), 32767.0));
  }
}

int32_t PiecewiseTable::operator()(int64_t x) const {
  auto position = static_cast<int32_t>(std::clamp<int64_t>(x + 32768, 0, 65535));
  int32_t piece = position >> 7;
  auto slope = static_cast<int16_t>(knots[piece + 1] - knots[piece]);
  return knots[piece] + ((slope * (position & 127) + 64) >> 7);
}

bool applyFromTable(const KernelCall &call, function_ref<float(float)> function) {
  DType type = call.inputs[0].dtype();
  if (!isQuantized(call.op->getOperand(0)) || type != dtypeOf(call.op->getResult(0)))
    return false;
  if (elementSize(type) == 1)
    applyToBytes(call, function);
  else if (type == DType::Int16 && isa<LogisticOp, TanhOp>(call.op))
    applySigmoid(call);
  else if (type == DType::Int16 && isa<ExpOp, LogOp, RsqrtOp, GeluOp>(call.op))
    applyPiecewise(call, function);
  else
    return false;
  return true;
}

} // namespace graphkiln::eval
