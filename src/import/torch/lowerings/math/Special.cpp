// Bessel functions, the tails of the normal distribution, and orthogonal polynomials.

#include "decompose/Scan.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

using std::numbers::pi;
using std::numbers::sqrt2;

/// Bessel functions take their asymptotic series from here on.
constexpr double asymptoticFrom = 12;

/// Every `stride`th coefficient from `first` on of Hankel's series in `1 / x`, times `sign` to the
/// power of its place among them. The highest comes first.
SmallVector<double> hankelSeries(int order, int first, int stride, double sign) {
  SmallVector<double> series;
  double term = 1;
  for (int k = 0; k < 8; ++k) {
    if (k % stride == first)
      series.insert(series.begin(), term * std::pow(sign, static_cast<double>(series.size())));
    term *= (4 * order * order - (2 * k + 1) * (2 * k + 1)) / (8.0 * (k + 1));
  }
  return series;
}

/// `count` evenly spread midpoints between 0 and `end`.
Value midpoints(Builder &b, int64_t count, Operand end) {
  return b.mul(b.div(b.add(toFloat(b, b.range(count)), 0.5), count), end);
}

/// `exp(-|x|) I(x)`
Value scaledBesselI(Builder &b, Value x, int order) {
  SmallVector<double> series{1};
  for (int k = 1; k < 22; ++k)
    series.insert(series.begin(),
                  series.front() * asymptoticFrom * asymptoticFrom / (4 * k * (k + order)));
  Value size = nn::absolute(b, x);
  Value ratio = b.div(b.minimum(size, asymptoticFrom), asymptoticFrom);
  Value near =
      b.mul(nn::polynomial(b, b.mul(ratio, ratio), series), b.op<ExpOp>(nn::negate(b, size)));
  Value far = b.mul(nn::polynomial(b, b.div(1, size), hankelSeries(order, 0, 1, -1)),
                    b.op<RsqrtOp>(b.mul(size, 2 * pi)));
  Value isNear = b.less(size, asymptoticFrom);
  return order == 0 ? b.select(isNear, near, far)
                    : b.select(isNear, b.mul(near, b.mul(x, 0.5)), b.mul(far, b.op<SignOp>(x)));
}

int orderOf(const Node &node) { return node.op().contains('1') ? 1 : 0; }

Values besselI(const Node &node, Builder &b) {
  Value x = node.promoted();
  Value result = scaledBesselI(b, x, orderOf(node));
  return {node.op().ends_with("e") ? result : b.mul(result, b.op<ExpOp>(nn::absolute(b, x)))};
}

/// The mean of `cos(n t - x sin t)` over half a turn.
Values besselJ(const Node &node, Builder &b) {
  Value x = node.promoted();
  int order = orderOf(node);
  Value turns = midpoints(b, 16, pi);
  Value phases = b.mul(b.expandDims(x, -1), b.op<SinOp>(turns));
  Value terms = order == 0 ? b.op<CosOp>(phases) : b.mul(b.op<SinOp>(phases), b.op<SinOp>(turns));
  Value size = nn::absolute(b, x);
  Value inverseSquare = b.div(1, b.mul(x, x));
  Value even = nn::polynomial(b, inverseSquare, hankelSeries(order, 0, 2, -1));
  Value odd = b.div(nn::polynomial(b, inverseSquare, hankelSeries(order, 1, 2, -1)), size);
  Value phase = b.sub(size, (2 * order + 1) * pi / 4);
  Value far = b.mul(b.sub(b.mul(even, b.op<CosOp>(phase)), b.mul(odd, b.op<SinOp>(phase))),
                    b.op<RsqrtOp>(b.mul(size, pi / 2)));
  return {b.select(b.less(size, asymptoticFrom), b.reduce<MeanOp>(terms, rankOf(x)),
                   order == 0 ? far : b.mul(far, b.op<SignOp>(x)))};
}

/// `exp(x) K(x)` is the integral of `exp(-2 x sinh²(t / 2)) cosh(n t)`, up to where that vanishes.
Values besselK(const Node &node, Builder &b) {
  Value x = node.promoted();
  Value column = b.expandDims(b.maximum(x, 1e-30), -1);
  Value reach = b.mul(nn::asinh(b, b.op<SqrtOp>(b.div(10, column))), 2);
  Value halves = nn::sinh(b, midpoints(b, 128, b.mul(reach, 0.5)));
  Value squares = b.mul(b.mul(halves, halves), 2);
  Value terms = b.op<ExpOp>(nn::negate(b, b.mul(squares, column)));
  terms = b.mul(orderOf(node) == 0 ? terms : b.mul(terms, b.add(squares, 1)), reach);
  Value result = b.reduce<MeanOp>(terms, rankOf(x));
  if (!node.op().contains("scaled"))
    result = b.mul(result, b.op<ExpOp>(nn::negate(b, x)));
  return {b.select(b.greater(x, 0), result, b.select(b.equal(x, 0), infinity, nn::notANumber))};
}

/// `exp(x²) erfc(x)`
Value scaledErfc(Builder &b, Value x) {
  Value square = b.mul(x, x);
  Value series = nn::polynomial(b, b.div(0.5, square), {-945, 105, -15, 3, -1, 1});
  return b.select(b.greater(x, 6), b.div(series, b.mul(x, std::sqrt(pi))),
                  b.mul(b.op<ExpOp>(square), nn::erfc(b, x)));
}

Value logNormalDistribution(Builder &b, Value x) {
  Value scaled = b.div(nn::absolute(b, x), sqrt2);
  Value left = b.sub(b.op<LogOp>(b.mul(scaledErfc(b, scaled), 0.5)), b.mul(scaled, scaled));
  return b.select(b.less(x, 0), left, nn::log1p(b, b.mul(nn::erfc(b, scaled), -0.5)));
}

/// Each comes from the two before it. A negative degree gives 0.
Values orthogonalPolynomial(const Node &node, Builder &outer) {
  StringRef op = node.op();
  Value x = node.promoted();
  Value degrees = nn::truncate(outer, node.input(1, dtypeOf(x)));
  if (op.contains("shifted"))
    x = outer.sub(outer.mul(x, 2), 1);
  Value zeros = array::zerosLike(outer, outer.add(x, degrees));
  auto next = [&](Builder &b, Value k, Value last, Value before) {
    if (op.contains("laguerre"))
      return b.div(b.sub(b.mul(b.sub(b.add(b.mul(k, 2), 1), x), last), b.mul(k, before)),
                   b.add(k, 1));
    if (op.contains("legendre"))
      return b.div(b.sub(b.mul(b.mul(b.add(b.mul(k, 2), 1), x), last), b.mul(k, before)),
                   b.add(k, 1));
    if (op.contains("hermite"))
      return scaled(b, b.sub(b.mul(x, last), b.mul(k, before)), op.ends_with("e") ? 1 : 2);
    return b.sub(b.mul(b.mul(x, 2), last), before);
  };
  // Chebyshev's four kinds differ in what they have for degree -1.
  Value start = op.ends_with("_t")
                    ? outer.add(zeros, x)
                    : outer.add(zeros, op.ends_with("_v") ? 1 : (op.ends_with("_w") ? -1 : 0));
  auto step = [&](Builder &b, Value index, ArrayRef<Value> state) {
    Value k = toFloat(b, index);
    return StepResult{
        {b.select(b.less(k, degrees), next(b, k, state[0], state[1]), state[0]), state[0]}};
  };
  Value count = outer.maximum(
      toInt32(outer, outer.reduce<ReduceMaxOp>(degrees, sequence(0, rankOf(degrees)))), 0);
  Value result = runSteps(outer, {count}, {outer.add(zeros, 1), start}, step).states[0];
  return {outer.select(outer.less(degrees, 0), 0, result)};
}

const Lowerings specialLowerings = {
    {"i0 special_i0 special_i0e special_i1 special_i1e special_modified_bessel_i0 "
     "special_modified_bessel_i1",
     besselI},
    {"special_bessel_j0 special_bessel_j1", besselJ},
    {"special_modified_bessel_k0 special_modified_bessel_k1 special_scaled_modified_bessel_k0 "
     "special_scaled_modified_bessel_k1",
     besselK},
    {"special_erfcx", unary<scaledErfc>},
    {"special_log_ndtr", unary<logNormalDistribution>},
    {"special_chebyshev_polynomial_t special_chebyshev_polynomial_u special_chebyshev_polynomial_v "
     "special_chebyshev_polynomial_w special_shifted_chebyshev_polynomial_t "
     "special_shifted_chebyshev_polynomial_u special_shifted_chebyshev_polynomial_v "
     "special_shifted_chebyshev_polynomial_w special_hermite_polynomial_h "
     "special_hermite_polynomial_he "
     "special_laguerre_polynomial_l special_legendre_polynomial_p",
     orthogonalPolynomial},
};

} // namespace
} // namespace graphkiln::torch
