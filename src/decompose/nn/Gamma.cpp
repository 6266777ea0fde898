// Each function steps its argument up to where an asymptotic series is accurate, and reflects
// negative arguments.

#include "decompose/nn/Elementary.h"

namespace graphkiln::nn {
namespace {

using std::numbers::pi;

constexpr int gammaSteps = 4;

Value isWhole(Builder &b, Value x) { return b.equal(x, b.op<lite::FloorOp>(x)); }
Value isPole(Builder &b, Value x) { return b.logicalAnd(b.lessEqual(x, 0), isWhole(b, x)); }

/// `pi * x` up to a multiple of `pi`, without the rounding error of a large product.
Value reducedAngle(Builder &b, Value x) { return b.mul(b.sub(x, b.op<lite::RoundOp>(x)), pi); }

Value positiveLogGamma(Builder &b, Value x) {
  Value small = b.less(x, gammaSteps);
  Value steps = x;
  for (int step = 1; step < gammaSteps; ++step)
    steps = b.mul(steps, b.add(x, step));
  Value z = b.select(small, b.add(x, gammaSteps), x);
  Value inverse = b.div(1, z);
  Value series = b.mul(
      inverse, polynomial(b, b.op<lite::SquareOp>(inverse), {1.0 / 1260, -1.0 / 360, 1.0 / 12}));
  Value leading = b.mul(b.sub(z, 0.5), b.sub(b.op<lite::LogOp>(z), 1));
  Value stirling = b.add(leading, b.add(series, 0.5 * std::log(2 * pi) - 0.5));
  return b.sub(stirling, b.select(small, b.op<lite::LogOp>(steps), 0));
}

Value positiveDigamma(Builder &b, Value x) {
  Value z = b.add(x, gammaSteps);
  Value inverse = b.div(1, z);
  Value square = b.op<lite::SquareOp>(inverse);
  Value series = b.mul(square, polynomial(b, square, {1.0 / 252, -1.0 / 120, 1.0 / 12}));
  Value result = b.sub(b.op<lite::LogOp>(z), b.add(b.mul(inverse, 0.5), series));
  for (int step = gammaSteps - 1; step >= 0; --step)
    result = b.sub(result, b.div(1, b.add(x, step)));
  return result;
}

/// The sum of `(z + k)^-s` over all `k` from 0 for a large `z`, by Euler and Maclaurin's formula.
Value zetaTail(Builder &b, Value s, Value z) {
  // Bernoulli numbers over factorials: B(2j) / (2j)!.
  constexpr std::array coefficients{1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600};
  Value leading = b.div(power(b, z, b.sub(1, s)), b.sub(s, 1));
  Value term = power(b, z, negate(b, s));
  Value sum = b.add(leading, b.mul(term, 0.5));
  term = b.mul(term, b.div(s, z));
  for (auto [j, coefficient] : llvm::enumerate(coefficients)) {
    if (j > 0)
      term = b.mul(b.mul(term, b.div(b.add(s, 2 * j - 1), z)), b.div(b.add(s, 2 * j), z));
    sum = b.add(sum, b.mul(term, coefficient));
  }
  return sum;
}

Value positiveZeta(Builder &b, Value s, Value q) {
  constexpr int steps = 6;
  Value exponent = negate(b, s);
  Value sum = zetaTail(b, s, b.add(q, steps));
  for (int step = steps - 1; step >= 0; --step)
    sum = b.add(sum, power(b, b.add(q, step), exponent));
  return sum;
}

} // namespace

Value logGamma(Builder &b, Value x) {
  Value negative = b.less(x, 0);
  Value direct = positiveLogGamma(b, b.select(negative, b.sub(1, x), x));
  Value sine = absolute(b, b.op<lite::SinOp>(reducedAngle(b, x)));
  Value reflected = b.sub(b.sub(std::log(pi), b.op<lite::LogOp>(sine)), direct);
  return b.select(isPole(b, x), infinity, b.select(negative, reflected, direct));
}

Value digamma(Builder &b, Value x) {
  Value negative = b.less(x, 0);
  Value direct = positiveDigamma(b, b.select(negative, b.sub(1, x), x));
  Value reflected = b.sub(direct, b.div(pi, tan(b, reducedAngle(b, x))));
  return b.select(isPole(b, x), notANumber, b.select(negative, reflected, direct));
}

Value zeta(Builder &b, Value s, Value q) {
  // The negative terms of a negative q are a difference of two sums, with the sign (-1)^s.
  Value negative = b.less(q, 0);
  Value fraction = b.sub(q, b.op<lite::FloorOp>(q));
  Value positives = positiveZeta(b, s, b.select(negative, fraction, q));
  Value even = b.equal(b.floorMod(s, 2), 0);
  Value result = positives;
  const Tensor *known = lite::constantOf(q);
  if (!known || llvm::any_of(known->toDoubles(), [](double each) { return each < 0; })) {
    Value negatives =
        b.sub(positiveZeta(b, s, b.sub(1, fraction)), positiveZeta(b, s, b.sub(1, q)));
    Value total = b.add(positives, b.select(even, negatives, negate(b, negatives)));
    result = b.select(negative, b.select(isWhole(b, s), total, notANumber), positives);
  }
  result = b.select(isPole(b, q), b.select(even, infinity, notANumber), result);
  return b.select(b.equal(s, 1), infinity, b.select(b.less(s, 1), notANumber, result));
}

Value polygamma(Builder &b, Value n, Value x) {
  Value next = b.add(n, 1);
  Value size = b.mul(b.op<lite::ExpOp>(positiveLogGamma(b, next)), zeta(b, next, x));
  Value derivative = b.select(b.equal(b.floorMod(n, 2), 0), negate(b, size), size);
  Value valid = b.logicalAnd(isWhole(b, n), b.greaterEqual(n, 0));
  return b.select(valid, b.select(b.equal(n, 0), digamma(b, x), derivative), notANumber);
}

} // namespace graphkiln::nn
