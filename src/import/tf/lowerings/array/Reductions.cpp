// Reductions and running totals.

#include "decompose/array/Cumulative.h"
#include "decompose/nn/Complex.h"
#include "import/tf/lowerings/array/Operands.h"

namespace graphkiln::tf {
namespace {

template <typename Op> Value reduceOverAxesInput(const Node &node, Builder &b, Value input) {
  bool keepDims = node.boolAttr("keep_dims", false);
  if (shapeOf(input) == Shape() || shapeOf(node.input(1)).elementCount() == 0)
    return input;
  if (constantOf(node.input(1)) && shapeOf(input).hasRank())
    return b.reduce<Op>(input, array::sortedAxes(node.intsInput(1), input), keepDims);
  return b.op<Op>({input, int32Input(node, b, 1)}, {{"keep_dims", keepDims}});
}

template <typename Op> Values lowerReduction(const Node &node, Builder &b) {
  return {reduceOverAxesInput<Op>(node, b, node.input(0))};
}

Values lowerEuclideanNorm(const Node &node, Builder &b) {
  Value input = node.input(0);
  DType dtype = dtypeOf(input);
  if (isComplex(dtype))
    input = b.op<ComplexAbsOp>(input);
  Value squares = reduceOverAxesInput<SumOp>(node, b, b.mul(input, input));
  Value norm = b.op<SqrtOp>(b.cast(squares, DType::Float32));
  return {isComplex(dtype) ? nn::joinComplex(b, nn::splitComplex(b, norm)) : b.cast(norm, dtype)};
}

Values lowerL2Loss(const Node &node, Builder &b) {
  Value input = node.input(0);
  return {b.mul(b.reduce<SumOp>(b.mul(input, input), sequence(0, rankOf(input))), 0.5)};
}

template <typename Op> Values lowerArgExtremum(const Node &node, Builder &b) {
  DType wanted = node.typeAttr("output_type", DType::Int64);
  DType computed = wanted == DType::Int64 ? wanted : DType::Int32;
  Value axis = int32ScalarInput(node, b, 1);
  return {b.cast(b.op<Op>({node.input(0), axis}, {{"output_type", computed}}), wanted)};
}

template <array::Accumulation kind> Values lowerCumulative(const Node &node, Builder &b) {
  array::ScanOrder order{.exclusive = node.boolAttr("exclusive", false),
                         .reverse = node.boolAttr("reverse", false)};
  return {array::cumulative(b, node.input(0), node.intInput(1), kind, order)};
}

const Lowerings reductionsLowerings{
    {"Sum", lowerReduction<SumOp>},
    {"Mean", lowerReduction<MeanOp>},
    {"Prod", lowerReduction<ReduceProdOp>},
    {"Max", lowerReduction<ReduceMaxOp>},
    {"Min", lowerReduction<ReduceMinOp>},
    {"Any", lowerReduction<ReduceAnyOp>},
    {"All", lowerReduction<ReduceAllOp>},
    {"EuclideanNorm", lowerEuclideanNorm},
    {"L2Loss", lowerL2Loss},
    {"ArgMax", lowerArgExtremum<ArgMaxOp>},
    {"ArgMin", lowerArgExtremum<ArgMinOp>},
    {"Cumsum", lowerCumulative<array::Accumulation::Sum>, "constant axis"},
    {"Cumprod", lowerCumulative<array::Accumulation::Product>, "constant axis"},
    {"CumulativeLogsumexp", lowerCumulative<array::Accumulation::LogSumExp>, "constant axis"},
};

} // namespace
} // namespace graphkiln::tf
