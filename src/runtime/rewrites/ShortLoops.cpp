// Ops that Micro lacks and classical models use, as a few steps of ops that it has.

#include "decompose/array/Axes.h"
#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

constexpr int64_t mostSpelledSteps = 32;

// pow(c, x)  ->  exp(x * log c)
// Holds for one finite, positive number c other than 1.
LogicalResult powerAsExponential(PowOp op, Rewriter &r) {
  double base = splatOf(op.getLhs()).value_or(0);
  if (!givesFloat32(op) || !hasPlainTensors(op) || !(base > 0) || base == 1 || std::isinf(base) ||
      shapeOf(op.getRhs()).elementCount() != shapeOf(op.getOutput()).elementCount())
    return r.decline("no float power of one positive number");
  return replaceReshaped(op, r, {r.op<ExpOp>(r.mul(op.getRhs(), std::log(base)))});
}

// reduce_prod(x)  ->  x[0] * x[1] * ...
// Holds for one short axis.
LogicalResult productAsFactors(ReduceProdOp op, Rewriter &r) {
  std::optional<Ints> axes = constantInts(op.getAxes());
  if (!givesFloat32(op) || !hasPlainTensors(op) || !axes || axes->size() != 1 ||
      rankOf(op.getInput()) == 0 || shapeOf(op.getInput())[axes->front()].size() > mostSpelledSteps)
    return r.decline("no product of floats along one short axis");
  Value product;
  for (Value factor : r.unpack(op.getInput(), axes->front()))
    product = product ? r.mul(product, factor) : factor;
  return replaceReshaped(op, r, {product});
}

// topk(x, k)  ->  k times: arg_max(x), and hide what it found
// Holds for a small k. Both take the first of equal elements.
LogicalResult bestOneByOne(TopKV2Op op, Rewriter &r) {
  Value x = op.getInput();
  if (!isFloat32(x) || !hasPlainTensors(op) ||
      shapeOf(op.getValues())[-1].size() > mostSpelledSteps)
    return r.decline("no few best of floats");
  int64_t count = shapeOf(op.getValues())[-1].size(), length = shapeOf(x)[-1].size();
  if (length > longestTable)
    return r.decline("the rows are too long");
  x = r.reshape(x, {-1, length});
  Value positions = r.constant(Tensor::fromInts(DType::Int32, {1, length}, sequence(0, length)));
  // Only what is hidden is then -inf.
  Value rest = r.maximum(x, std::numeric_limits<float>::lowest());
  Value found;
  for (int64_t step = 0; step < count; ++step) {
    Value best = r.reshape(r.op<ArgMaxOp>({rest, r.intScalar(1)}), {-1, 1});
    found = found ? r.concat({found, best}, 1) : best;
    if (step + 1 < count)
      rest = r.select(r.equal(positions, best), array::lowestScalar(r, DType::Float32), rest);
  }
  return replaceReshaped(op, r, {r.gather(x, found, 1, 1), found});
}

const Rewrite exponentials(group::weights, "power-as-exponential", powerAsExponential);
const Rewrite spelledProducts(group::weights, "product-as-factors", productAsFactors);
const Rewrite spelledTopK(group::weights, "best-one-by-one", bestOneByOne);

} // namespace
} // namespace graphkiln::runtime
