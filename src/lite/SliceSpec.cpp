#include "lite/SliceSpec.h"

#include "lite/Values.h"

namespace graphkiln::lite {

SmallVector<SliceStep> expandSlice(StridedSliceOp op, int64_t rank, ArrayRef<Dim> begin,
                                   ArrayRef<Dim> end, ArrayRef<Dim> strides) {
  int64_t length = std::ssize(begin);
  require(end.size() == begin.size() && strides.size() == begin.size() && length < 32,
          "begin, end and strides differ in length");
  auto isSet = [](int64_t mask, int64_t bit) {
    return ((static_cast<uint64_t>(mask) >> bit) & 1U) != 0;
  };
  int64_t indexed = 0;
  int64_t ellipses = 0;
  for (int64_t i = 0; i < length; ++i) {
    if (isSet(op.getEllipsisMask(), i))
      ++ellipses;
    else if (!isSet(op.getNewAxisMask(), i))
      ++indexed;
  }
  require(ellipses <= 1, "a slice has more than one ellipsis");
  require(indexed <= rank, "a slice indexes ", indexed, " axes of a tensor of rank ", rank);

  SmallVector<SliceStep> steps;
  for (int64_t i = 0; i < length; ++i) {
    if (isSet(op.getEllipsisMask(), i)) {
      steps.append(rank - indexed, SliceStep());
      continue;
    }
    SliceStep &step = steps.emplace_back();
    if (isSet(op.getNewAxisMask(), i)) {
      step.kind = SliceStep::Kind::NewAxis;
      continue;
    }
    require(strides[i] != 0, "a slice has a stride of 0");
    step.stride = strides[i];
    if (!isSet(op.getBeginMask(), i))
      step.begin = begin[i];
    if (isSet(op.getShrinkAxisMask(), i))
      step.kind = SliceStep::Kind::Index;
    else if (!isSet(op.getEndMask(), i))
      step.end = op.getOffset() ? begin[i] + end[i] : end[i];
  }
  if (ellipses == 0)
    steps.append(rank - indexed, SliceStep());
  return steps;
}

std::optional<AxisRange> resolve(const SliceStep &step, const Dim &size) {
  if (!size.isStatic() || !step.stride.isStatic() || !step.begin.value_or(0).isStatic() ||
      !step.end.value_or(0).isStatic())
    return std::nullopt;
  int64_t n = size.size();
  if (step.kind == SliceStep::Kind::Index) {
    int64_t index = step.begin.value_or(0).size();
    require(index >= -n && index < n, "index ", index, " is outside an axis of size ", n);
    return AxisRange{index < 0 ? index + n : index, 1, 1};
  }
  int64_t stride = std::clamp(step.stride.size(), -n - 1, n + 1);
  int64_t lowest = stride > 0 ? 0 : -1;
  int64_t highest = stride > 0 ? n : n - 1;
  auto position = [&](const Dim &bound) {
    return std::clamp(bound.size() < 0 ? bound.size() + n : bound.size(), lowest, highest);
  };
  int64_t first = stride > 0 ? lowest : highest;
  int64_t last = stride > 0 ? highest : lowest;
  int64_t start = step.begin ? position(*step.begin) : first;
  int64_t stop = step.end ? position(*step.end) : last;
  int64_t span = std::max<int64_t>(stride > 0 ? stop - start : start - stop, 0);
  return AxisRange{start, stride, ceilDiv(span, std::abs(stride))};
}

std::optional<SmallVector<AxisRange>> staticRanges(Operation *op) {
  Shape input = shapeOf(op->getOperand(0));
  SmallVector<Dims, 3> bounds;
  for (Value operand : op->getOperands().drop_front()) {
    std::optional<Ints> values = constantInts(operand);
    if (!values)
      return std::nullopt;
    bounds.emplace_back(values->begin(), values->end());
  }
  if (!input.isStatic())
    return std::nullopt;

  SmallVector<AxisRange> ranges;
  if (auto strided = dyn_cast<StridedSliceOp>(op)) {
    for (const SliceStep &step :
         expandSlice(strided, input.rank(), bounds[0], bounds[1], bounds[2]))
      if (step.kind != SliceStep::Kind::NewAxis)
        if (std::optional<AxisRange> range = resolve(step, input[std::ssize(ranges)]))
          ranges.push_back(*range);
  } else {
    for (auto [begin, size, dim] : llvm::zip(bounds[0], bounds[1], input.dims()))
      ranges.push_back({begin.size(), 1, size == -1 ? dim.size() - begin.size() : size.size()});
  }
  return std::ssize(ranges) == input.rank() ? std::optional(ranges) : std::nullopt;
}

} // namespace graphkiln::lite
