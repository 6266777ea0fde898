// Splits an op that moves data along more axes than its kernel takes into ops on fewer.

#include "decompose/array/Axes.h"
#include "runtime/legalize/KernelLimits.h"

namespace graphkiln::runtime {
namespace {

using namespace lite;

Value element(Builder &b, Value vector, int64_t index) {
  return b.gather(vector, b.intScalar(index));
}

/// Whether the op exceeds its kernel's rank, and the rank of its input is known.
bool needsSplitting(Operation *op, int64_t cap) {
  return exceedsRank(op, cap) && shapeOf(op->getOperand(0)).hasRank();
}

// slice(x)  ->  one slice for each axis that it cuts
template <int64_t Cap> LogicalResult splitSlice(SliceOp op, Rewriter &rewriter) {
  if (!needsSplitting(op, Cap))
    return rewriter.decline("the kernel takes this rank");
  Value result = op.getInput();
  for (int64_t axis = 0; axis < rankOf(op.getInput()); ++axis) {
    Value begin = element(rewriter, op.getBegin(), axis);
    Value size = element(rewriter, op.getSize(), axis);
    if (shapeOf(op.getOutput())[axis] != shapeOf(result)[axis])
      result = alongAxis(rewriter, result, axis,
                         [&](Value view) { return rewriter.slice(view, 1, begin, size); });
  }
  return rewriter.replaceWith(result);
}

// strided_slice(x)  ->  one strided slice for each axis that it cuts
// Holds when the bounds name the axes one by one.
template <int64_t Cap> LogicalResult splitStridedSlice(StridedSliceOp op, Rewriter &rewriter) {
  if (!needsSplitting(op, Cap))
    return rewriter.decline("the kernel takes this rank");
  if (op.getEllipsisMask() != 0 || op.getNewAxisMask() != 0 || !shapeOf(op.getBegin()).isStatic())
    return rewriter.decline("the bounds do not name the axes one by one");
  Value result = op.getInput();
  // From the end, so that an axis that goes leaves the numbers of the others alone.
  for (int64_t axis = shapeOf(op.getBegin())[0].size() - 1; axis >= 0; --axis) {
    auto has = [&](int64_t mask) { return (static_cast<uint64_t>(mask) >> axis & 1U) != 0; };
    auto bounds = [&](Value all, int64_t whole) {
      return rewriter.vector({whole, element(rewriter, all, axis), whole});
    };
    Value strides = bounds(op.getStrides(), 1);
    bool shrinks = has(op.getShrinkAxisMask());
    if (has(op.getBeginMask()) && has(op.getEndMask()) && !shrinks && splatOf(strides) == 1)
      continue;
    constexpr int outerAxes = 0b101;
    constexpr int allAxes = 0b111;
    result = alongAxis(rewriter, result, axis, [&](Value view) {
      return rewriter.recreate(op,
                               {view, bounds(op.getBegin(), 0), bounds(op.getEnd(), 0), strides},
                               {{"begin_mask", has(op.getBeginMask()) ? allAxes : outerAxes},
                                {"end_mask", has(op.getEndMask()) ? allAxes : outerAxes},
                                {"shrink_axis_mask", shrinks ? allAxes - outerAxes : 0}})[0];
    });
  }
  return rewriter.replaceWith(result);
}

// pad(x)  ->  one pad for each axis that grows
template <int64_t Cap> LogicalResult splitPad(Operation *op, Rewriter &rewriter) {
  if (!isa<PadOp, PadV2Op>(op) || !needsSplitting(op, Cap))
    return rewriter.decline("no pad of a rank above the kernel's");
  Values operands(op->getOperands());
  Value result = operands[0];
  for (int64_t axis = 0; axis < rankOf(op->getOperand(0)); ++axis) {
    Value amounts = element(rewriter, op->getOperand(1), axis);
    if (splatOf(amounts) == 0)
      continue;
    operands[1] = rewriter.reshape(rewriter.vector({0, 0, amounts, 0, 0}), {3, 2});
    result = alongAxis(rewriter, result, axis, [&](Value view) {
      operands[0] = view;
      return rewriter.recreate(op, operands).front();
    });
  }
  return rewriter.replaceWith(result);
}

/// A tensor whose axes are tracked apart from its actual shape, in which runs of them are merged.
struct AxisOrder {
  Value data;
  /// The original axes, in their present order.
  Ints axes;
};

/// Moves `length` axes from position `from` forward to position `to`, in one transpose of rank 4.
void moveRun(Builder &b, AxisOrder &order, ArrayRef<Value> sizes, int64_t to, int64_t from,
             int64_t length) {
  Ints cuts{0, to, from, from + length, std::ssize(order.axes)};
  SmallVector<Operand> view;
  for (size_t part = 0; part + 1 < cuts.size(); ++part) {
    Value count = b.intScalar(1);
    for (int64_t i = cuts[part]; i < cuts[part + 1]; ++i)
      count = i == cuts[part] ? sizes[order.axes[i]] : b.mul(count, sizes[order.axes[i]]);
    view.push_back(count);
  }
  order.data = b.transpose(b.reshapeTo(order.data, b.vector(view)), {0, 2, 1, 3});
  auto *first = order.axes.begin();
  std::rotate(first + to, first + from, first + from + length);
}

// transpose(x)  ->  transposes of rank 4, each of which brings one run of axes into place
// Holds when the permutation is constant.
template <int64_t Cap> LogicalResult splitTranspose(TransposeOp op, Rewriter &rewriter) {
  if (!needsSplitting(op, Cap))
    return rewriter.decline("the kernel takes this rank");
  std::optional<Ints> wanted = constantInts(op.getPerm());
  if (!wanted)
    return rewriter.decline("the permutation is not constant");
  Shape shape = shapeOf(op.getInput());
  Values sizes = rewriter.dims(op.getInput());
  SmallVector<Operand> resultSizes;
  for (int64_t &axis : *wanted) {
    axis = normalizeAxis(axis, shape.rank());
    resultSizes.push_back(sizes[axis]);
  }
  llvm::erase_if(*wanted, [&](int64_t axis) { return shape[axis] == 1; });
  AxisOrder order{op.getInput(), *wanted};
  llvm::sort(order.axes);
  for (int64_t to = 0; to < std::ssize(*wanted); ++to) {
    auto *found = llvm::find(order.axes, (*wanted)[to]);
    auto *runEnd = std::mismatch(found, order.axes.end(), wanted->begin() + to).first;
    if (int64_t from = found - order.axes.begin(); from != to)
      moveRun(rewriter, order, sizes, to, from, runEnd - found);
  }
  return rewriter.replaceWith(rewriter.reshapeTo(order.data, rewriter.vector(resultSizes)));
}

// reverse_v2(x, [0, 2])  ->  reverse_v2(reverse_v2(x, [0]), [2])
// Runtimes up to 2.14 get several axes wrong, and none takes a negative one.
LogicalResult splitReverse(ReverseV2Op op, Rewriter &rewriter) {
  std::optional<Ints> axes = constantInts(op.getAxes());
  if (!axes || !shapeOf(op.getInput()).hasRank())
    return rewriter.decline("the axes are not known");
  if (axes->size() == 1 && axes->front() >= 0 && !exceedsRank(op))
    return rewriter.decline("the kernel takes this axis");
  Value result = op.getInput();
  auto reverseView = [&](Value view) { return array::reverse(rewriter, view, 1); };
  for (int64_t axis : *axes)
    result = exceedsRank(op)
                 ? alongAxis(rewriter, result, normalizeAxis(axis, rankOf(result)), reverseView)
                 : array::reverse(rewriter, result, axis);
  return rewriter.replaceWith(result);
}

const Rewrite slices(group::limits, "split-slice", splitSlice<anyRank>);
const Rewrite stridedSlices(group::limits, "split-slice", splitStridedSlice<anyRank>);
const Rewrite pads(group::limits, "split-pad", splitPad<anyRank>);
const Rewrite transposes(group::limits, "split-transpose", splitTranspose<anyRank>);
const Rewrite reversals(group::limits, "split-reverse", splitReverse);
const Rewrite lowSlices(group::forms, "lower-rank", splitSlice<portableRank>);
const Rewrite lowStridedSlices(group::forms, "lower-rank", splitStridedSlice<portableRank>);
const Rewrite lowPads(group::forms, "lower-rank", splitPad<portableRank>);
const Rewrite lowTransposes(group::forms, "lower-rank", splitTranspose<portableRank>);

} // namespace
} // namespace graphkiln::runtime
