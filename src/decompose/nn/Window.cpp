#include "decompose/nn/Window.h"

namespace graphkiln::nn {
namespace {

constexpr int64_t largestExtent = std::numeric_limits<int32_t>::max();

int64_t entryOr(ArrayRef<int64_t> list, size_t index, int64_t fallback) {
  return list.empty() ? fallback : list[index];
}

int64_t windowCount(const WindowAxis &window, int64_t length) {
  int64_t room = length + window.before + window.after - window.span();
  return room < 0 ? 0 : room / window.stride + 1;
}

/// Every `stride`th element along an axis, from `begin` up to `trailing` before the end.
Value stridedPart(Builder &b, Value input, int64_t axis, int64_t begin, int64_t trailing,
                  int64_t stride) {
  if (begin == 0 && trailing == 0 && stride == 1)
    return input;
  int64_t rank = lite::rankOf(input);
  Ints begins(rank, 0);
  Ints ends(rank, 0);
  Ints strides(rank, 1);
  begins[axis] = begin;
  ends[axis] = -trailing;
  strides[axis] = stride;
  int64_t toTheEnd = (int64_t{1} << rank) - 1 - (trailing == 0 ? 0 : int64_t{1} << axis);
  return b.op<lite::StridedSliceOp>({input, b.ints(begins), b.ints(ends), b.ints(strides)},
                                    {{"end_mask", toTheEnd}});
}

/// Refuses a window whose elements are too many to get an op each.
void requireFewTaps(int64_t count) {
  constexpr int64_t mostTaps = 4096;
  if (count > mostTaps)
    unsupported("a window of ", count, " elements is too large to be written out");
}

} // namespace

WindowAxis WindowAxis::resolved(const lite::Dim &length) const {
  WindowAxis result = *this;
  if (padding != Padding::Explicit) {
    if (!length.isStatic() && stride != 1 && size != 1)
      return result;
    int64_t unread = length.isStatic() ? std::max<int64_t>(length.size() - 1, 0) % stride : 0;
    int64_t total = std::max<int64_t>(span() - 1 - unread, 0);
    result.before = padding == Padding::Same ? total / 2 : total - total / 2;
    result.after = total - result.before;
    result.padding = Padding::Explicit;
  }
  return result;
}

bool WindowAxis::padsLikeSame(const lite::Dim &length) const {
  if (padding == Padding::Same)
    return true;
  WindowAxis own = resolved(length);
  WindowAxis same = WindowAxis{size, stride, dilation, Padding::Same}.resolved(length);
  if (own.padding != Padding::Explicit || same.padding != Padding::Explicit ||
      own.before != same.before)
    return false;
  return own.after == same.after ||
         (length.isStatic() && windowCount(own, length.size()) == windowCount(same, length.size()));
}

WindowAxes axesOf(const Window &window, ArrayRef<int64_t> sizes) {
  auto fits = [](ArrayRef<int64_t> list, size_t count) {
    return list.empty() || list.size() == count;
  };
  require(fits(window.strides, sizes.size()) && fits(window.dilations, sizes.size()) &&
              fits(window.pads, 2 * sizes.size()),
          "the strides, dilations or padding do not fit a window of ", sizes);
  WindowAxes axes;
  for (auto [i, size] : llvm::enumerate(sizes)) {
    WindowAxis axis{size, entryOr(window.strides, i, 1), entryOr(window.dilations, i, 1),
                    window.padding};
    if (window.padding == Padding::Explicit) {
      axis.before = entryOr(window.pads, 2 * i, 0);
      axis.after = entryOr(window.pads, 2 * i + 1, 0);
    }
    require(size > 0 && axis.stride > 0 && axis.dilation > 0,
            "a window's size, stride and dilation must be positive and known");
    require(axis.before >= 0 && axis.after >= 0, "the padding ", window.pads, " is negative");
    require(std::max({axis.span(), axis.stride, axis.before, axis.after}) <= largestExtent,
            "a window is too large");
    axes.push_back(axis);
  }
  return axes;
}

std::pair<Operand, Operand> paddingAmounts(Builder &b, Value length, const WindowAxis &window) {
  WindowAxis known = window.resolved(knownSize(length));
  if (known.padding == Padding::Explicit)
    return {known.before, known.after};
  Value unread = b.floorMod(b.sub(length, 1), window.stride);
  Value total = b.maximum(b.sub(window.span() - 1, unread), 0);
  Value half = b.floorDiv(total, 2);
  Value rest = b.sub(total, half);
  return window.padding == Padding::Same ? std::pair{half, rest} : std::pair{rest, half};
}

Value padForWindows(Builder &b, Value input, ArrayRef<WindowAxis> axes, Operand value) {
  SmallVector<Operand> amounts{0, 0};
  for (auto [i, axis] : llvm::enumerate(axes)) {
    auto [before, after] = paddingAmounts(b, b.dim(input, static_cast<int64_t>(i) + 1), axis);
    amounts.append({before, after});
  }
  amounts.append({0, 0});
  return b.pad(input, amounts, value);
}

std::optional<lite::Padding> builtinPadding(const lite::Shape &input, ArrayRef<WindowAxis> axes) {
  bool valid = true;
  bool same = true;
  for (auto [axis, length] : llvm::zip(axes, llvm::drop_begin(input.dims()))) {
    WindowAxis known = axis.resolved(length);
    WindowAxis bare{axis.size, axis.stride, axis.dilation};
    bool endIsUnread = length.isStatic() && known.before == 0 &&
                       windowCount(known, length.size()) == windowCount(bare, length.size());
    valid = valid && (known.isUnpadded() || endIsUnread);
    same = same && axis.padsLikeSame(length);
  }
  if (valid)
    return lite::Padding::Valid;
  return same ? std::optional(lite::Padding::Same) : std::nullopt;
}

Values tapsAlong(Builder &b, Value padded, int64_t axis, const WindowAxis &window) {
  requireFewTaps(window.size);
  Values taps;
  for (int64_t offset = 0; offset < window.span(); offset += window.dilation)
    taps.push_back(stridedPart(b, padded, axis, offset, window.span() - 1 - offset, window.stride));
  return taps;
}

Values windowTaps(Builder &b, Value padded, ArrayRef<WindowAxis> axes) {
  Values taps{padded};
  for (auto [i, axis] : llvm::enumerate(axes)) {
    requireFewTaps(checkedMul(std::ssize(taps), axis.size));
    Values finer;
    for (Value tap : taps)
      finer.append(tapsAlong(b, tap, static_cast<int64_t>(i) + 1, axis));
    taps = std::move(finer);
  }
  return taps;
}

Value framesAlong(Builder &b, Value padded, int64_t axis, const WindowAxis &window) {
  Value room = b.sub(b.dim(padded, axis), window.span() - window.stride);
  Value count = b.maximum(b.floorDiv(room, window.stride), 0);
  if (window.span() == window.size && window.stride == window.size) {
    auto sizes = llvm::to_vector_of<Operand>(b.dims(padded));
    sizes[axis] = window.size;
    sizes.insert(sizes.begin() + axis, count);
    return b.reshapeTo(b.slice(padded, axis, 0, b.mul(count, window.size)), b.vector(sizes));
  }
  Value starts = b.expandDims(b.mul(b.range(count), window.stride), 1);
  return b.gather(padded, b.add(starts, b.mul(b.range(window.size), window.dilation)), axis);
}

lite::Dim knownSize(Value size) {
  std::optional<lite::Dims> known = lite::symbolicInts(size);
  return known && known->size() == 1 ? known->front() : lite::Dim::anonymous();
}

} // namespace graphkiln::nn
