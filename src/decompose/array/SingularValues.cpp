// One-sided Jacobi: pairs of rows are rotated until all are orthogonal, when their lengths are the
// singular values.

#include "decompose/Scan.h"
#include "decompose/array/Axes.h"
#include "decompose/array/Matrix.h"
#include "decompose/array/Sorting.h"

#include <limits>

namespace graphkiln::array {

using namespace lite;

namespace {

/// Convergence is quadratic: float32 settles in under ten sweeps for hundreds of rows.
constexpr int64_t sweeps = 16;

/// Moves rows so that, after `2 * pairs - 1` turns, each has faced every other across the halves.
Ints tournamentTurn(int64_t pairs) {
  Ints ring = sequence(1, pairs);
  llvm::append_range(ring, llvm::reverse(sequence(pairs, 2 * pairs)));
  Ints order(2 * pairs, 0);
  for (size_t i = 0; i < ring.size(); ++i)
    order[ring[(i + 1) % ring.size()]] = ring[i];
  return order;
}

Value dot(Builder &b, Value lhs, Value rhs) {
  return b.reduce<SumOp>(b.mul(lhs, rhs), rankOf(lhs) - 1, true);
}

/// Makes each row of the upper half orthogonal to its partner in the lower half.
Value rotatePairs(Builder &b, Value rows) {
  int64_t axis = rankOf(rows) - 2;
  Values halves = b.split(rows, axis, 2);
  Value upper = halves[0];
  Value lower = halves[1];
  Value overlap = dot(b, upper, lower);
  Value ratio = b.div(b.sub(dot(b, lower, lower), dot(b, upper, upper)), b.mul(overlap, 2));
  Value root = b.op<SqrtOp>(b.add(b.mul(ratio, ratio), 1));
  Value tangent = b.div(1, b.select(b.less(ratio, 0), b.sub(ratio, root), b.add(ratio, root)));
  tangent = b.select(b.equal(overlap, 0), 0, tangent);
  Value secant = b.op<SqrtOp>(b.add(b.mul(tangent, tangent), 1));
  return b.concat({b.div(b.sub(upper, b.mul(tangent, lower)), secant),
                   b.div(b.add(lower, b.mul(tangent, upper)), secant)},
                  axis);
}

} // namespace

Value singularValues(Builder &b, Value matrices) {
  Shape shape = shapeOf(matrices);
  int64_t rank = shape.rank();
  require(rank >= 2, "a tensor of shape ", shape, " holds no matrices");
  if (dtypeOf(matrices) != DType::Float32 || !shape[-2].isStatic() || !shape[-1].isStatic())
    unsupported("singular values need real matrices of a static size");
  int64_t count = std::min(shape[-2].size(), shape[-1].size());
  if (count == 0)
    return b.fill(b.vector({sizesOf(b, matrices, 0, rank - 2), 0}), b.scalarLike(matrices, 0));
  require(count <= std::numeric_limits<uint16_t>::max(), "the matrices are too large");

  // Scaled so that squares neither overflow nor vanish.
  Value rows = shape[-2] == count ? matrices : transposeMatrices(b, matrices);
  Value scale = b.reduce<ReduceMaxOp>(b.op<AbsOp>(rows), {rank - 2, rank - 1}, true);
  scale = b.maximum(scale, std::numeric_limits<float>::min());
  SmallVector<Operand> amounts(2 * rank, 0);
  amounts[2 * rank - 3] = count % 2;
  rows = b.pad(b.div(rows, scale), amounts);

  int64_t pairs = ceilDiv(count, 2);
  auto turn = [&](Builder &inner, Value, ArrayRef<Value> state) {
    Value rotated = rotatePairs(inner, state[0]);
    return StepResult{{inner.gather(rotated, inner.ints(tournamentTurn(pairs)), rank - 2)}};
  };
  rows = runSteps(b, {b.intScalar(sweeps * (2 * pairs - 1))}, rows, turn).states[0];
  Value lengths = b.squeeze(b.mul(b.op<SqrtOp>(dot(b, rows, rows)), scale), rank - 1);
  return topK(b, lengths, count, -1, Order::Descending).values;
}

} // namespace graphkiln::array
