#include "decompose/array/Cumulative.h"
#include "decompose/array/Statistics.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

struct Over {
  Ints axes;
  bool keepDims;
};

template <typename Op> Value plain(Builder &b, Value x, const Over &over) {
  return b.reduce<Op>(x, over.axes, over.keepDims);
}

/// The runtime gives finite limits for no elements, where ONNX wants infinities.
template <typename Op, typename BoolOp> Value extremum(Builder &b, Value x, const Over &over) {
  Value result = dtypeOf(x) == DType::Bool ? plain<BoolOp>(b, x, over) : plain<Op>(b, x, over);
  if (shapeOf(x).elementCount() != 0 || over.axes.empty())
    return result;
  auto identity = std::same_as<Op, ReduceMaxOp> ? array::lowestScalar : array::highestScalar;
  return b.fill(b.shape(result), identity(b, dtypeOf(x)));
}

Value sumSquare(Builder &b, Value x, const Over &over) {
  return plain<SumOp>(b, b.mul(x, x), over);
}
Value l1(Builder &b, Value x, const Over &over) { return plain<SumOp>(b, b.op<AbsOp>(x), over); }

Value l2(Builder &b, Value x, const Over &over) {
  return b.cast(b.op<SqrtOp>(sumSquare(b, toFloat(b, x), over)), dtypeOf(x));
}

Value logSum(Builder &b, Value x, const Over &over) {
  return b.cast(b.op<LogOp>(plain<SumOp>(b, toFloat(b, x), over)), dtypeOf(x));
}

Value logSumExp(Builder &b, Value input, const Over &over) {
  Value x = toFloat(b, input);
  if (shapeOf(x).elementCount() == 0)
    return extremum<ReduceMaxOp, ReduceAnyOp>(b, input, over);
  Value result = array::logSumExp(b, x, over.axes);
  return b.cast(over.keepDims ? result : b.squeeze(result, over.axes), dtypeOf(input));
}

template <Value (*Reduce)(Builder &, Value, const Over &)>
Values reduction(const Node &node, Builder &b) {
  Value x = node.input(0);
  Ints axes = node.intsArgument("axes", 1, node.op() == "ReduceSum" ? 13 : 18).value_or(Ints());
  bool emptyMeansNone = node.boolAttr("noop_with_empty_axes");
  if (axes.empty() && !emptyMeansNone)
    axes = sequence(0, rankOf(x));
  return {Reduce(b, x, {array::sortedAxes(axes, x), node.boolAttr("keepdims", true)})};
}

template <typename Op> Values argExtremum(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t axis = node.axisAttr(rankOf(x), 0);
  bool picksLast = node.boolAttr("select_last_index");
  Value position = b.op<Op>({picksLast ? array::reverse(b, x, axis) : x, b.intScalar(axis)});
  if (picksLast)
    position = b.sub(b.sub(b.dim(x, axis), 1), position);
  return {toInt64(b, node.boolAttr("keepdims", true) ? b.expandDims(position, axis) : position)};
}

template <array::Accumulation Kind> Values cumulative(const Node &node, Builder &b) {
  Value x = node.input(0);
  return {array::cumulative(b, x, normalizeAxis(node.intInput(1), rankOf(x)), Kind,
                            {node.boolAttr("exclusive"), node.boolAttr("reverse")})};
}

Values logCumSumExp(const Node &node, Builder &b) {
  Value x = node.input(0);
  return {array::cumulative(b, x, node.axisAttr(rankOf(x), 0), array::Accumulation::LogSumExp)};
}

const Lowerings reductionLowerings = {
    {"ReduceSum", reduction<plain<SumOp>>, constantAxes},
    {"ReduceMean", reduction<plain<MeanOp>>, constantAxes},
    {"ReduceProd", reduction<plain<ReduceProdOp>>, constantAxes},
    {"ReduceMax", reduction<extremum<ReduceMaxOp, ReduceAnyOp>>, constantAxes},
    {"ReduceMin", reduction<extremum<ReduceMinOp, ReduceAllOp>>, constantAxes},
    {"ReduceSumSquare", reduction<sumSquare>, constantAxes},
    {"ReduceL1", reduction<l1>, constantAxes},
    {"ReduceL2", reduction<l2>, constantAxes},
    {"ReduceLogSum", reduction<logSum>, constantAxes},
    {"ReduceLogSumExp", reduction<logSumExp>, constantAxes},
    {"ArgMax", argExtremum<ArgMaxOp>},
    {"ArgMin", argExtremum<ArgMinOp>},
    {"CumSum", cumulative<array::Accumulation::Sum>, "The axis must be constant."},
    {"CumProd", cumulative<array::Accumulation::Product>, "The axis must be constant."},
    {"LogCumSumExp", logCumSumExp},
};

} // namespace
} // namespace graphkiln::onnx
