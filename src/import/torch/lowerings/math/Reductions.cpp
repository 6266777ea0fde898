#include "decompose/array/Cumulative.h"
#include "decompose/array/Statistics.h"
#include "import/torch/lowerings/Common.h"
#include "support/Limits.h"

namespace graphkiln::torch {
namespace {

bool keepsDims(const Node &node) { return node.boolAttr("keepdim"); }

/// Whether floats are the caller's own, at most moved or masked. There a NaN marks a missing value.
bool mayHoldNan(Value x) {
  constexpr size_t mostValues = 32;
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(x);
  for (size_t next = 0; next < std::min(reached.size(), mostValues); ++next) {
    Operation *op = reached[next].getDefiningOp();
    if (isAbsent(reached[next]) || !isFloat(dtypeOf(reached[next])))
      continue;
    if (!op || std::isnan(splatOf(reached[next]).value_or(0)))
      return true;
    if (isa<SelectV2Op, CastOp, AbsOp, FillOp>(op) ||
        (infoOf(op) && infoOf(op)->role == Role::Movement))
      reached.insert_range(op->getOperands());
  }
  return false;
}

/// The runtime's extremes skip a NaN, and PyTorch's give it.
Value keepingNan(Builder &b, Value result, Value x, ArrayRef<int64_t> axes, bool keepDims) {
  if (!mayHoldNan(x))
    return result;
  return b.select(b.reduce<ReduceAnyOp>(nn::isNan(b, x), axes, keepDims), nn::notANumber, result);
}

template <typename Op> Value reduced(Builder &b, Value x, ArrayRef<int64_t> axes, bool keepDims) {
  Value result = b.reduce<Op>(x, axes, keepDims);
  return llvm::is_one_of<Op, ReduceMaxOp, ReduceMinOp>::value
             ? keepingNan(b, result, x, axes, keepDims)
             : result;
}

template <typename Op> Values reduction(const Node &node, Builder &b) {
  Value x = node.input(0, node.type(0, false));
  return {reduced<Op>(b, x, reducedAxes(node, x), keepsDims(node))};
}

template <typename Op> Values truthOfAll(const Node &node, Builder &b) {
  Value x = toBool(b, node.self());
  // Only here does an empty list mean no axes.
  bool listsNone =
      node.has("dim") && node.argument("dim").isList && node.argument("dim").items.empty();
  return {b.reduce<Op>(x, listsNone ? Ints() : reducedAxes(node, x), keepsDims(node))};
}

Values nanSum(const Node &node, Builder &b) {
  Value x = node.promoted();
  return {b.reduce<SumOp>(b.select(nn::isNan(b, x), 0, x), reducedAxes(node, x), keepsDims(node))};
}

Values countNonzero(const Node &node, Builder &b) {
  Value x = toInt32(b, toBool(b, node.self()));
  return {b.reduce<SumOp>(x, reducedAxes(node, x))};
}

template <typename Op> Values argExtremum(const Node &node, Builder &b) {
  Value x = withAnAxis(b, asNumbers(b, node.self()));
  x = node.has("dim") ? x : array::flatten(b, x);
  int64_t axis = node.axis(x, "dim", 0);
  Value position = b.op<Op>({x, b.intScalar(axis)});
  if (mayHoldNan(x)) {
    Value isNan = nn::isNan(b, x);
    Value first = b.op<ArgMaxOp>({toInt32(b, isNan), b.intScalar(axis)});
    position = b.select(b.reduce<ReduceAnyOp>(isNan, axis), first, position);
  }
  return {keepsDims(node) && node.has("dim") ? b.expandDims(position, axis) : position};
}

template <typename Op, typename ArgOp> Values extremum(const Node &node, Builder &b) {
  return {reduction<Op>(node, b).front(), argExtremum<ArgOp>(node, b).front()};
}

Values bothExtremes(const Node &node, Builder &b) {
  return {reduction<ReduceMinOp>(node, b).front(), reduction<ReduceMaxOp>(node, b).front()};
}

/// `var`, `std`, and both with the mean.
Values variance(const Node &node, Builder &b) {
  Value x = node.promoted();
  Ints axes = reducedAxes(node, x);
  double correction = node.number("correction", node.boolAttr("unbiased", true) ? 1 : 0);
  Value count = b.scalarLike(x, 1);
  for (int64_t axis : axes)
    count = b.mul(count, b.cast(b.dim(x, axis), dtypeOf(x)));
  Value mean = b.reduce<MeanOp>(x, axes, true);
  Value squares = b.reduce<MeanOp>(b.binary<SquaredDifferenceOp>(x, mean), axes, keepsDims(node));
  if (correction != 0)
    squares = b.mul(squares, b.div(count, b.maximum(b.sub(count, correction), 0)));
  return {node.op().starts_with("std") ? b.op<SqrtOp>(squares) : squares,
          keepsDims(node) ? mean : b.squeeze(mean, axes)};
}

Values logSumExp(const Node &node, Builder &b) {
  Value x = node.promoted();
  Ints axes = reducedAxes(node, x);
  Value result = keepingNan(b, array::logSumExp(b, x, axes), x, axes, true);
  return {keepsDims(node) ? result : b.squeeze(result, axes)};
}

Values norm(const Node &node, Builder &b) {
  Value x = node.self();
  x = isComplex(dtypeOf(x)) ? b.op<ComplexAbsOp>(x) : node.promoted();
  double order = node.number(node.op() == "norm" ? "p" : "ord", 2);
  if (node.op() == "linalg_norm" && node.has("ord") && reducedAxes(node, x).size() > 1)
    unsupported("norms of matrices are not supported");
  return {vectorNorm(b, x, order, reducedAxes(node, x), keepsDims(node))};
}

Values cosineSimilarity(const Node &node, Builder &b) {
  Values both{node.input(0, node.type()), node.input(1, node.type())};
  Value shape = b.shape(b.add(both[0], both[1]));
  for (Value &x : both) {
    x = withAnAxis(b, b.broadcastTo(x, shape));
    Value length = vectorNorm(b, x, 2, node.axis(x, "dim", 1), true);
    x = b.div(x, b.maximum(length, node.number("eps", 1e-8)));
  }
  return {b.reduce<SumOp>(b.mul(both[0], both[1]), node.axis(both[0], "dim", 1))};
}

template <array::Accumulation Kind> Values cumulative(const Node &node, Builder &b) {
  Value x = withAnAxis(b, node.input(0, node.type(0, false)));
  return {array::cumulative(b, x, node.axis(x), Kind)};
}

/// Each step looks twice as far back. Of equal elements the later one wins.
template <typename Better> Values runningExtremum(const Node &node, Builder &b) {
  Value x = withAnAxis(b, asNumbers(b, node.self()));
  int64_t axis = node.axis(x);
  int64_t length = shapeOf(x)[axis].size();
  Values best{x, b.broadcastTo(array::positionsAlong(b, x, axis), b.shape(x))};
  for (int64_t shift = 1; shift < length; shift *= 2) {
    Value sources = b.maximum(b.sub(b.range(length), shift), 0);
    Values earlier{b.gather(best[0], sources, axis), b.gather(best[1], sources, axis)};
    Value wins = b.logicalOr(b.binary<Better>(earlier[0], best[0]),
                             b.logicalAnd(nn::isNan(b, earlier[0]), b.equal(best[0], best[0])));
    best = {b.select(wins, earlier[0], best[0]), b.select(wins, earlier[1], best[1])};
  }
  return best;
}

Values difference(const Node &node, Builder &b) {
  Values parts{node.optional("prepend", node.type()), node.promoted(),
               node.optional("append", node.type())};
  llvm::erase(parts, Value());
  int64_t axis = node.axis(parts.front(), "dim", -1);
  int64_t order = node.integer("n", 1);
  require(order <= limits::rank, "order ", order, " is out of range");
  Value x = order == 0 ? node.promoted() : b.concat(parts, axis);
  for (; order > 0; --order) {
    Value count = b.sub(b.dim(x, axis), 1);
    Values ends{b.slice(x, axis, 1, count), b.slice(x, axis, 0, count)};
    x = dtypeOf(x) == DType::Bool ? b.notEqual(ends[0], ends[1]) : b.sub(ends[0], ends[1]);
  }
  return {x};
}

const Lowerings reductionLowerings = {
    {"sum", reduction<SumOp>},
    {"mean", reduction<MeanOp>},
    {"prod", reduction<ReduceProdOp>},
    {"amax max", reduction<ReduceMaxOp>},
    {"amin min", reduction<ReduceMinOp>},
    {"max.dim", extremum<ReduceMaxOp, ArgMaxOp>},
    {"min.dim", extremum<ReduceMinOp, ArgMinOp>},
    {"aminmax", bothExtremes},
    {"argmax", argExtremum<ArgMaxOp>},
    {"argmin", argExtremum<ArgMinOp>},
    {"any", truthOfAll<ReduceAnyOp>},
    {"all", truthOfAll<ReduceAllOp>},
    {"nansum", nanSum},
    {"count_nonzero", countNonzero},
    {"var std var_mean std_mean", variance},
    {"logsumexp special_logsumexp", logSumExp},
    anyType("linalg_vector_norm linalg_norm norm", norm, "Of vectors."),
    {"cosine_similarity", cosineSimilarity},
    {"cumsum", cumulative<array::Accumulation::Sum>},
    {"cumprod", cumulative<array::Accumulation::Product>},
    {"logcumsumexp", cumulative<array::Accumulation::LogSumExp>},
    {"cummax", runningExtremum<GreaterOp>, "Along a static axis."},
    {"cummin", runningExtremum<LessOp>, "Along a static axis."},
    {"diff", difference},
};

} // namespace

Value vectorNorm(Builder &b, Value x, double order, ArrayRef<int64_t> axes, bool keepDims) {
  auto sum = [&](Value terms) { return b.reduce<SumOp>(terms, axes, keepDims); };
  if (order == 2)
    return b.op<SqrtOp>(sum(b.mul(x, x)));
  if (order == 0)
    return sum(b.cast(b.notEqual(x, 0), dtypeOf(x)));
  x = nn::absolute(b, x);
  if (std::isinf(order))
    return order > 0 ? reduced<ReduceMaxOp>(b, x, axes, keepDims)
                     : reduced<ReduceMinOp>(b, x, axes, keepDims);
  return order == 1 ? sum(x) : b.binary<PowOp>(sum(b.binary<PowOp>(x, order)), 1 / order);
}

} // namespace graphkiln::torch
