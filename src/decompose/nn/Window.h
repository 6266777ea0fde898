#pragma once

// The geometry that convolutions and pooling share. Tensors are [batch, spatial..., channels].

#include "builder/Builder.h"

namespace graphkiln::nn {

enum class Padding : uint8_t {
  Explicit,  ///< `Window::pads`, or none if that is empty.
  Same,      ///< The output is `ceil(input / stride)` long, and an odd element goes at the end.
  SameLower, ///< The odd element goes at the start.
};

/// Each list has an entry for each spatial axis, or is empty for strides and dilations of 1.
struct Window {
  Ints strides;
  Ints dilations;
  Padding padding = Padding::Explicit;
  /// An amount before and one after, for each spatial axis in turn.
  Ints pads;
};

/// A window along one axis.
struct WindowAxis {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  Padding padding = Padding::Explicit;
  int64_t before = 0;
  int64_t after = 0;

  /// From the first element that the window reads to the last.
  int64_t span() const { return checkedAdd(checkedMul(size - 1, dilation), 1); }
  bool isUnpadded() const { return padding == Padding::Explicit && before == 0 && after == 0; }
  /// With explicit padding, unless the amounts depend on a length that is not known.
  WindowAxis resolved(const lite::Dim &length) const;
  /// Whether the runtime's `same` padding gives the same windows.
  bool padsLikeSame(const lite::Dim &length) const;
};

using WindowAxes = SmallVector<WindowAxis, 3>;

/// Checks `window` against the window's `sizes`.
WindowAxes axesOf(const Window &window, ArrayRef<int64_t> sizes);

/// The amounts before and after for an axis of that length, computed at run time if need be.
std::pair<Operand, Operand> paddingAmounts(Builder &b, Value length, const WindowAxis &window);
Value padForWindows(Builder &b, Value input, ArrayRef<WindowAxis> axes, Operand value = 0);

/// The runtime's padding that stands for that of `axes`, if there is one.
std::optional<lite::Padding> builtinPadding(const lite::Shape &input, ArrayRef<WindowAxis> axes);

/// For each position in the window, in row-major order, what every window of a padded input has
/// there.
Values windowTaps(Builder &b, Value padded, ArrayRef<WindowAxis> axes);
Values tapsAlong(Builder &b, Value padded, int64_t axis, const WindowAxis &window);
/// Replaces an axis by two: one over the windows, and one within each.
Value framesAlong(Builder &b, Value padded, int64_t axis, const WindowAxis &window);

/// What is known of an int32 scalar.
lite::Dim knownSize(Value size);

inline Value toChannelsLast(Builder &b, Value input) { return b.moveAxis(input, 1, -1); }
inline Value toChannelsFirst(Builder &b, Value input) { return b.moveAxis(input, -1, 1); }

} // namespace graphkiln::nn
