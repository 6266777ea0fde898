#pragma once

// How an op computes a part of its result, along one axis, from parts of its operands.

#include "builder/Builder.h"

namespace graphkiln::runtime {

/// The positions from `begin` up to `end` along an axis.
struct Span {
  int64_t begin = 0, end = 0;

  int64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool operator==(const Span &) const = default;
};

/// One run of an op on parts of its operands.
struct Stint {
  Span read;
  /// The edges of this may hold wrong numbers, but never the span that was asked for.
  Span made;
  /// The padding along the axis, for a PAD or for a window that `needsPad`.
  int64_t before = 0, after = 0;
  /// Whether a PAD takes the place of the window's `same` padding.
  bool needsPad = false;
};

struct Reach {
  enum class Kind : uint8_t { Aligned, ValidWindow, SameWindow, Padding, Upscaling };
  static constexpr int64_t whole = -1;

  /// For each operand, the axis that is cut with the result's, or `whole`.
  SmallVector<int64_t, 4> axes;
  Kind kind = Kind::Aligned;
  /// Of the operands along their axis.
  int64_t size = 0;
  /// For upscaling, these are the factor, and the neighbours that are read on either side.
  int64_t stride = 1, extent = 1;
  int64_t before = 0;
  /// Whether the window takes its padding as zeros.
  bool readsZeros = false;

  /// Whether neighbouring parts read some of the same positions.
  bool overlaps() const { return kind == Kind::Upscaling ? extent > 0 : extent > stride; }
  /// With `keepsPadding`, a window computes spare positions in place of reading a padded copy.
  Stint stintFor(Span wanted, bool keepsPadding) const;
};

/// Nothing unless the parts are sure to hold exactly the numbers of the whole.
std::optional<Reach> reachOf(Operation *op, int64_t axis);

/// With the scales that belong to the part.
Value partOfConstant(Builder &b, Value constant, int64_t axis, Span span);

/// The PAD that a stint of the window `op` needs.
Value padForStint(Builder &b, Operation *op, int64_t axis, const Stint &stint, Value input);
/// `operands` hold the parts of the computed operands; those of constants are made here.
Value buildStint(Builder &b, Operation *op, int64_t axis, const Reach &reach, const Stint &stint,
                 Values operands);

} // namespace graphkiln::runtime
