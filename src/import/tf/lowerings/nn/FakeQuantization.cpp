#include "decompose/nn/Quantized.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

/// The numbers `(q - zero) * step` for the integers `q` from `lowest` to `highest`, which are
/// signed. `step` and `zero` are float scalars, or vectors along `axis`.
struct Grid {
  Value step;
  Value zero;
  int64_t lowest = 0;
  int64_t highest = 0;
  std::optional<int64_t> axis;
  bool tiesToEven = false;
};

Grid signedGrid(int64_t bits, bool narrow) {
  require(bits >= 2 && bits < 32, "a quantisation has ", bits, " bits");
  Grid grid;
  grid.highest = (int64_t{1} << (bits - 1)) - 1;
  grid.lowest = narrow ? -grid.highest : -grid.highest - 1;
  return grid;
}

Type quantizedType(const Grid &grid) {
  DType type = grid.highest <= highestOf(DType::Int8) ? DType::Int8 : DType::Int16;
  if (grid.highest > highestOf(type) || (type == DType::Int16 && grid.axis))
    return {};
  return nn::runtimeQuantizedType({type, grid.lowest, grid.highest}, grid.step, grid.zero,
                                  grid.axis.value_or(0));
}

/// The runtime's 16-bit grids have no zero point. This is the finest of them that reaches both ends
/// of `grid`, whose steps are at most twice as long. Null for any other grid.
Type symmetricType(Builder &b, const Grid &grid) {
  std::optional<double> step = lite::splatOf(grid.step), zero = lite::splatOf(grid.zero);
  if (grid.highest != highestOf(DType::Int16) || grid.axis || !step || !zero)
    return {};
  auto steps = static_cast<double>(grid.highest);
  double farthest = std::max(steps - *zero, *zero - static_cast<double>(grid.lowest));
  return nn::runtimeQuantizedType(DType::Int16, b.scalar(*step * farthest / steps, DType::Float32),
                                  {}, 0);
}

Value snapToGrid(Builder &b, Value x, const Grid &grid) {
  lite::Dim ranges = lite::shapeOf(grid.step).elementCount();
  lite::Dim channels = grid.axis ? lite::shapeOf(x)[*grid.axis] : lite::Dim(1);
  require(ranges == 1 || !differ(ranges, channels), "ranges of shape ", lite::shapeOf(grid.step),
          " do not fit its channels");
  int64_t laterAxes = grid.axis ? lite::rankOf(x) - 1 - *grid.axis : 0;
  Value step = array::withUnitAxes(b, grid.step, 0, laterAxes);
  Value zero = array::withUnitAxes(b, grid.zero, 0, laterAxes);
  auto clamped = [&] {
    Value raised = b.maximum(x, b.mul(b.sub(grid.lowest, zero), step));
    return b.minimum(raised, b.mul(b.sub(grid.highest, zero), step));
  };
  // The runtime counts the scales against the size that the file states.
  bool hasKnownAxis = !grid.axis || lite::shapeOf(x)[*grid.axis].isStatic();
  if (Type type = hasKnownAxis ? quantizedType(grid) : Type()) {
    // The runtime saturates only at the ends of the storage type.
    bool fillsStorage = grid.lowest == -(int64_t{1} << (bitWidth(lite::dtypeOf(type)) - 1));
    return b.op<lite::DequantizeOp>(
        b.typedOp<lite::QuantizeOp>(type, fillsStorage ? x : clamped()));
  }
  if (Type type = symmetricType(b, grid)) {
    auto snap = [&](Value v) {
      return b.op<lite::DequantizeOp>(b.typedOp<lite::QuantizeOp>(type, v));
    };
    x = snap(x);
    return snap(clamped());
  }
  Value inverse = b.select(b.equal(step, 0), 0, b.div(1, step));
  Value steps = b.mul(clamped(), inverse);
  return b.mul(
      grid.tiesToEven ? b.op<lite::RoundOp>(steps) : b.op<lite::FloorOp>(b.add(steps, 0.5)), step);
}

/// The range is nudged so that zero lies on the grid.
Values fakeQuant(const Node &node, Builder &b) {
  Value x = node.input(0);
  bool fromAttrs = node.op() == "FakeQuantWithMinMaxArgs";
  Value low = fromAttrs ? b.scalarLike(x, node.floatAttr("min", -6.0F)) : node.input(1);
  Value high = fromAttrs ? b.scalarLike(x, node.floatAttr("max", 6.0F)) : node.input(2);
  Grid grid = signedGrid(node.intAttr("num_bits", 8), node.boolAttr("narrow_range", false));
  if (node.op().ends_with("PerChannel"))
    grid.axis = normalizeAxis(-1, lite::rankOf(x));
  grid.step = b.div(b.sub(high, low), grid.highest - grid.lowest);
  // TensorFlow rounds the zero point in unsigned terms, and float32 makes that matter.
  int64_t shift = grid.highest + 1;
  Value ideal = b.sub(grid.lowest + shift, b.select(b.equal(low, 0), 0, b.div(low, grid.step)));
  Value nudged = b.sub(b.op<lite::FloorOp>(b.add(ideal, 0.5)), shift);
  grid.zero = b.minimum(b.maximum(nudged, grid.lowest), grid.highest);
  return {snapToGrid(b, x, grid)};
}

/// The range that is given, or else that of the data.
std::pair<Value, Value> rangeOf(const Node &node, Builder &b, std::optional<int64_t> axis) {
  Value x = node.input(0);
  if (!node.boolAttr("range_given", node.op() == "QuantizeAndDequantizeV3")) {
    node.ignoreAttrs({"input_min", "input_max"});
    Ints axes = sequence(0, lite::rankOf(x));
    llvm::erase(axes, axis.value_or(-1));
    return {b.reduce<lite::ReduceMinOp>(x, axes), b.reduce<lite::ReduceMaxOp>(x, axes)};
  }
  if (node.op() == "QuantizeAndDequantize")
    return {b.scalarLike(x, node.floatAttr("input_min", 0.0F)),
            b.scalarLike(x, node.floatAttr("input_max", 0.0F))};
  return {node.input(1), node.input(2)};
}

/// The step is the smallest that covers both ends of the range, with no offset.
Values quantizeAndDequantize(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t bits = node.op().ends_with("V3") ? node.intInput(3) : node.intAttr("num_bits", 8);
  bool isSigned = node.boolAttr("signed_input", true);
  Grid grid = signedGrid(bits, node.boolAttr("narrow_range", false) && isSigned);
  if (int64_t axis = node.intAttr("axis", -1); axis != -1)
    grid.axis = normalizeAxis(axis, lite::rankOf(x));
  grid.tiesToEven = node.stringAttr("round_mode", "HALF_TO_EVEN") == "HALF_TO_EVEN";
  auto [low, high] = rangeOf(node, b, grid.axis);
  int64_t zero = isSigned ? 0 : grid.lowest;
  grid.zero = b.scalarLike(x, static_cast<double>(zero));
  grid.step = b.maximum(b.div(high, grid.highest - zero), 0);
  if (isSigned)
    grid.step = b.maximum(grid.step, b.div(low, grid.lowest));
  return {snapToGrid(b, x, grid)};
}

Values dequantize(const Node &node, Builder &b) {
  DType type = lite::dtypeOf(node.input(0));
  Value x = b.cast(node.input(0), DType::Float32);
  int64_t axis = node.intAttr("axis", -1);
  int64_t laterAxes = axis == -1 ? 0 : lite::rankOf(x) - 1 - normalizeAxis(axis, lite::rankOf(x));
  Value low = array::withUnitAxes(b, node.input(1), 0, laterAxes);
  Value high = array::withUnitAxes(b, node.input(2), 0, laterAxes);
  double steps = std::ldexp(1.0, bitWidth(type)) - 1;
  double lowest = isUnsigned(type) ? 0 : -(steps + 1) / 2;
  bool narrow = node.boolAttr("narrow_range", false);
  node.ignoreAttrs({"dtype"});
  StringRef mode = node.stringAttr("mode", "MIN_COMBINED");
  if (mode == "SCALED") {
    Value step = b.div(high, lowest + steps);
    return {b.mul(x, lowest == 0 ? step : b.maximum(step, b.div(low, lowest + (narrow ? 1 : 0))))};
  }
  Value step = b.div(b.sub(high, low), steps);
  if (mode == "MIN_FIRST")
    low = b.select(b.equal(step, 0), low, b.mul(b.op<lite::RoundOp>(b.div(low, step)), step));
  else
    require(mode == "MIN_COMBINED", "the mode ", quote(mode), " is unknown");
  return {b.add(b.mul(b.sub(x, lowest), step), low)};
}

constexpr const char *tiesNote = "a value halfway between two steps may round either way";

const Lowerings fakeQuantizationLowerings{
    {"FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel", fakeQuant,
     tiesNote},
    {"QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 "
     "QuantizeAndDequantizeV4",
     quantizeAndDequantize, tiesNote},
    {"Dequantize", dequantize},
};

} // namespace
} // namespace graphkiln::tf
