#include "decompose/array/StridedSlice.h"

namespace graphkiln::array {

using namespace lite;

bool holdsSizes(Value x) {
  std::optional<Dims> known = symbolicInts(x);
  return known && llvm::all_of(*known, [](const Dim &dim) {
           return !dim.isAnonymous() && std::in_range<int32_t>(dim.factor());
         });
}

Value saturatedToInt32(Builder &b, Value x) {
  if (dtypeOf(x) != DType::Int64 || holdsSizes(x))
    return b.cast(x, DType::Int32);
  constexpr int32_t highest = std::numeric_limits<int32_t>::max();
  return b.cast(b.minimum(b.maximum(x, -highest), highest), DType::Int32);
}

StridedSlice::StridedSlice(Builder &b, Value input)
    : b(b), input(input), begins(rankOf(input), 0), ends(begins), steps(rankOf(input), 1),
      beginMask((int64_t{1} << rankOf(input)) - 1), endMask(beginMask) {}

void StridedSlice::restrict(int64_t axis, Value start, Value end, Value step) {
  // The runtime adds a step to a position, which must not overflow.
  constexpr int32_t longestStep = 1 << 30;
  step = b.minimum(b.maximum(saturatedToInt32(b, step), -longestStep), longestStep);
  start = saturatedToInt32(b, start);
  end = saturatedToInt32(b, end);
  std::optional<double> stride = splatOf(step);
  require(stride != 0.0, "a step is 0");
  steps[axis] = step;
  // Going backward, ONNX moves a start that lies before the axis onto its first element.
  if (!(stride > 0.0) && !(splatOf(start) >= -1.0))
    start = b.maximum(start, b.op<NegOp>(b.dim(input, axis)));
  if (!(stride > 0.0 && splatOf(start) == 0.0)) {
    begins[axis] = start;
    beginMask &= ~(int64_t{1} << axis);
  }
  constexpr double farthest = std::numeric_limits<int32_t>::max();
  // XNNPACK reads an end of 0 as the end of the axis.
  if (stride > 0.0 && splatOf(end) == 0.0)
    end = b.scalarLike(end, -farthest);
  if (!stride || splatOf(end) != std::copysign(farthest, *stride)) {
    ends[axis] = end;
    endMask &= ~(int64_t{1} << axis);
  }
}

Value StridedSlice::build() const {
  return b.op<StridedSliceOp>({input, b.vector(begins), b.vector(ends), b.vector(steps)},
                              {{"begin_mask", beginMask}, {"end_mask", endMask}});
}

} // namespace graphkiln::array
