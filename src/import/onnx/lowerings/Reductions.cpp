#include "decompose/array/Cumulative.h"
#include "decompose/array/Statistics.h"
#include "import/onnx/lowerings/Common.h"
#include "import/onnx/lowerings/ComputedAxes.h"

namespace graphkiln::onnx {
namespace {

struct Over {
  /// An int32 vector, or null for none.
  Value axes;
  bool keepDims;
};

template <typename Op> Value plain(Builder &b, Value x, const Over &over) {
  return over.axes ? b.op<Op>({x, over.axes}, {{"keep_dims", over.keepDims}}) : x;
}

/// The runtime gives finite limits for no elements, where ONNX wants infinities.
template <typename Op, typename BoolOp> Value extremum(Builder &b, Value x, const Over &over) {
  Value result = dtypeOf(x) == DType::Bool ? plain<BoolOp>(b, x, over) : plain<Op>(b, x, over);
  if (shapeOf(x).elementCount() != 0 || !over.axes)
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
  Value result = over.axes ? array::logSumExp(b, x, over.axes) : x;
  if (std::optional<Ints> axes = over.axes ? constantInts(over.axes) : Ints(); !over.keepDims)
    result = axes ? b.squeeze(result, *axes) : squeezeAt(b, result, over.axes);
  return b.cast(result, dtypeOf(input));
}

template <Value (*Reduce)(Builder &, Value, const Over &)>
Value overComputedAxes(const Node &node, Builder &b, bool emptyMeansNone, bool keepDims) {
  Value x = node.input(0);
  Value axes = array::flatten(b, node.sizesInput(1));
  // The kernels drop several axes, but then the rank of their result would be unknown.
  if (shapeOf(axes).isStatic()) {
    Value result = Reduce(b, x, {axes, true});
    return keepDims ? result : squeezeAt(b, result, axes);
  }
  if (!keepDims)
    unsupported("without keepdims, the number of axes must be known");
  // An axis of size 1 at the end keeps the list from being empty.
  int64_t rank = rankOf(x);
  Value isNamed = namedAxes(b, axes, rank);
  if (!emptyMeansNone)
    isNamed = b.logicalOr(isNamed, b.equal(b.dim(axes, 0), 0));
  axes = b.select(isNamed, b.range(rank), rank);
  return b.squeeze(Reduce(b, b.expandDims(x, rank), {axes, true}), {rank});
}

template <Value (*Reduce)(Builder &, Value, const Over &)>
Values reduction(const Node &node, Builder &b) {
  Value x = node.input(0);
  bool emptyMeansNone = node.boolAttr("noop_with_empty_axes");
  bool keepDims = node.boolAttr("keepdims", true);
  if (areComputed(node.optionalInput(1)))
    return {overComputedAxes<Reduce>(node, b, emptyMeansNone, keepDims)};
  Ints axes = node.intsArgument("axes", 1, node.op() == "ReduceSum" ? 13 : 18).value_or(Ints());
  if (axes.empty() && !emptyMeansNone)
    axes = sequence(0, rankOf(x));
  return {Reduce(b, x, {axes.empty() ? Value() : b.ints(array::sortedAxes(axes, x)), keepDims})};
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
  array::ScanOrder order{node.boolAttr("exclusive"), node.boolAttr("reverse")};
  if (!areComputed(node.input(1)))
    return {array::cumulative(b, x, normalizeAxis(node.intInput(1), rankOf(x)), Kind, order)};
  Value axis = b.floorMod(toInt32(b, node.scalarInput(1)), std::max<int64_t>(rankOf(x), 1));
  // The axis becomes the middle one of three.
  auto countWhere = [&](Value holds) {
    return b.reduce<ReduceProdOp>(b.select(holds, b.shape(x), 1), {0});
  };
  Value all = b.range(rankOf(x));
  Value sizes = b.vector({countWhere(b.less(all, axis)), countWhere(b.equal(all, axis)),
                          countWhere(b.greater(all, axis))});
  return {b.reshapeTo(array::cumulative(b, b.reshapeTo(x, sizes), 1, Kind, order), b.shape(x))};
}

Values logCumSumExp(const Node &node, Builder &b) {
  Value x = node.input(0);
  return {array::cumulative(b, x, node.axisAttr(rankOf(x), 0), array::Accumulation::LogSumExp)};
}

const Lowerings reductionLowerings = {
    {"ReduceSum", reduction<plain<SumOp>>},
    {"ReduceMean", reduction<plain<MeanOp>>},
    {"ReduceProd", reduction<plain<ReduceProdOp>>},
    {"ReduceMax", reduction<extremum<ReduceMaxOp, ReduceAnyOp>>},
    {"ReduceMin", reduction<extremum<ReduceMinOp, ReduceAllOp>>},
    {"ReduceSumSquare", reduction<sumSquare>},
    {"ReduceL1", reduction<l1>},
    {"ReduceL2", reduction<l2>},
    {"ReduceLogSum", reduction<logSum>},
    {"ReduceLogSumExp", reduction<logSumExp>},
    {"ArgMax", argExtremum<ArgMaxOp>},
    {"ArgMin", argExtremum<ArgMinOp>},
    {"CumSum", cumulative<array::Accumulation::Sum>},
    {"CumProd", cumulative<array::Accumulation::Product>},
    {"LogCumSumExp", logCumSumExp},
};

} // namespace
} // namespace graphkiln::onnx
