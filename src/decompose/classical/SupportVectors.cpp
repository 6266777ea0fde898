#include "decompose/classical/SupportVectors.h"

#include "decompose/nn/Elementary.h"
#include "decompose/nn/Products.h"

namespace graphkiln::classical {
using namespace lite;

namespace {

/// The squared distance times `-gamma`.
Value radialExponents(Builder &b, Value x, const Tensor &stored, float gamma) {
  Value vectors = b.constant(stored);
  Value centre = b.reduce<MeanOp>(vectors, {0});
  Value centred = b.sub(vectors, centre);
  Value norms = b.mul(b.reduce<SumOp>(b.mul(centred, centred), {1}), gamma);
  // As a product, the distance loses the digits that large terms cancel.
  constexpr double largestTerm = 32;
  if (!(splatOf(b.reduce<ReduceMaxOp>(norms, {0})) <= largestTerm)) {
    Value squares = b.binary<SquaredDifferenceOp>(b.expandDims(x, 1), vectors);
    return b.mul(b.reduce<SumOp>(squares, {2}), -gamma);
  }
  x = b.sub(x, centre);
  Value products = b.sub(nn::matMul(b, x, b.mul(centred, 2 * gamma), false, true), norms);
  return b.sub(products, b.mul(b.reduce<SumOp>(b.mul(x, x), {1}, true), gamma));
}

void forEachPair(int64_t classes, function_ref<void(int64_t, int64_t, int64_t)> body) {
  int64_t pair = 0;
  for (int64_t first = 0; first < classes; ++first)
    for (int64_t second = first + 1; second < classes; ++second)
      body(pair++, first, second);
}

/// [rows, classes, classes], with `won` above the diagonal, `lost` below it, and 0 on it.
Value tournament(Builder &b, Value won, Value lost, int64_t classes) {
  int64_t pairs = classes * (classes - 1) / 2;
  Ints positions(classes * classes, 2 * pairs);
  forEachPair(classes, [&](int64_t pair, int64_t first, int64_t second) {
    positions[first * classes + second] = pair;
    positions[second * classes + first] = pairs + pair;
  });
  return b.gather(b.pad(b.concat({won, lost}, 1), {0, 0, 0, 1}),
                  b.reshape(b.ints(positions), {classes, classes}), 1);
}

} // namespace

Value mapKernelValues(Builder &b, Value x, const Tensor &vectors, const SvmKernel &kernel,
                      function_ref<Value(Value)> linear) {
  if (kernel.kind == SvmKernel::Linear)
    return nn::matMul(b, x, linear(b.transpose(b.constant(vectors), {1, 0})));
  if (kernel.kind == SvmKernel::Radial)
    return linear(b.op<ExpOp>(radialExponents(b, x, vectors, kernel.gamma)));
  Value products = nn::matMul(b, x, b.constant(vectors), false, true);
  products = b.add(b.mul(products, kernel.gamma), kernel.offset);
  return linear(kernel.kind == SvmKernel::Sigmoid
                    ? b.op<TanhOp>(products)
                    : nn::power(b, products, b.scalarLike(products, kernel.degree)));
}

Value pairwiseSums(Builder &b, Value values, const Tensor &coefficients, ArrayRef<int64_t> counts) {
  Value all = b.constant(coefficients);
  int64_t classes = std::ssize(counts);
  if (classes == 2)
    return nn::matMul(b, values, all, false, true);
  // What the vectors of each class give against each other class.
  Values shares;
  int64_t start = 0;
  for (int64_t count : counts) {
    Value own = count == 0 ? b.constant(Tensor::zeros(DType::Float32, {classes - 1, 1}))
                           : b.slice(all, 1, start, count);
    Value part = count == 0 ? b.slice(values, 1, 0, 1) : b.slice(values, 1, start, count);
    shares.push_back(nn::matMul(b, part, own, false, true));
    start += count;
  }
  Ints firsts, seconds;
  forEachPair(classes, [&](int64_t, int64_t first, int64_t second) {
    firsts.push_back(first * (classes - 1) + second - 1);
    seconds.push_back(second * (classes - 1) + first);
  });
  Value joined = b.concat(shares, 1);
  Value ofFirsts = b.gather(joined, b.ints(firsts), 1);
  return b.add(ofFirsts, b.gather(joined, b.ints(seconds), 1));
}

Value pairwiseVotes(Builder &b, Value scores, int64_t classes) {
  Value won = b.cast(b.greater(scores, 0), DType::Float32);
  return b.reduce<SumOp>(tournament(b, won, b.sub(1, won), classes), {2});
}

Value coupleProbabilities(Builder &b, Value chances, int64_t classes) {
  constexpr double leastChance = 1e-7, tolerance = 0.005;
  constexpr int mostSweeps = 100;
  chances = nn::clamp(b, chances, leastChance, 1 - leastChance);
  Value beats = tournament(b, chances, b.sub(1, chances), classes);
  // The result minimises p'Qp, for the Q with this diagonal and these negated entries off it.
  Value diagonal = b.reduce<SumOp>(b.mul(beats, beats), {1});
  Value crossed = b.mul(beats, b.transpose(beats, {0, 2, 1}));
  auto gapsAt = [&](Builder &at, Value p) {
    Value others = at.reduce<SumOp>(at.mul(crossed, at.expandDims(p, 1)), {2});
    Value slopes = at.sub(at.mul(diagonal, p), others);
    return at.sub(at.reduce<SumOp>(at.mul(p, slopes), {1}, true), slopes);
  };
  // libsvm stops well short of the minimum, so each row takes the very steps that it takes there.
  auto isUnsettled = [&](Builder &at, Value p) {
    Value worst = at.reduce<ReduceMaxOp>(at.op<AbsOp>(gapsAt(at, p)), {1}, true);
    return at.greaterEqual(worst, tolerance / static_cast<double>(classes));
  };
  enum : uint8_t { Step, Chances, Unsettled };
  auto goesOn = [&](Builder &at, ArrayRef<Value> state) {
    Value remains = at.reduce<ReduceAnyOp>(state[Unsettled], {0, 1});
    return at.logicalAnd(remains, at.less(state[Step], mostSweeps));
  };
  auto sweep = [&](Builder &at, ArrayRef<Value> state) {
    Value p = state[Chances];
    Value rates = at.select(state[Unsettled], at.div(1, diagonal), 0);
    for (int64_t own = 0; own < classes; ++own) {
      Value moves = at.select(at.equal(at.range(classes), own), at.mul(gapsAt(at, p), rates), 0);
      p = at.div(at.add(p, moves), at.add(at.reduce<SumOp>(moves, {1}, true), 1));
    }
    return Values{at.add(state[Step], 1), p, isUnsettled(at, p)};
  };
  Value even = nn::filledLike(b, diagonal, 1 / static_cast<double>(classes));
  return b.whileLoop({b.intScalar(0), even, isUnsettled(b, even)}, goesOn, sweep)[Chances];
}

} // namespace graphkiln::classical
