#pragma once

#include "optimize/Match.h"

namespace graphkiln::optimizer {

/// `(x + t) * s` is exact for `x` near `-t`, whereas `x * s + t * s` errs by the last bits of `t *
/// s`. Up to this size, that is about 1e-5.
constexpr double largestCancelledShift = 256;

/// `input * scale + shift` in float32, with finite constants that vary along at most one axis and
/// do not change the shape.
struct Affine {
  Value input;
  /// Counted from the end, so negative. It is -1 when the constants do not vary.
  int64_t axis = -1;
  /// One number each, or one for each position along `axis`.
  SmallVector<double, 1> scale{1.0};
  SmallVector<double, 1> shift{0.0};

  double scaleAt(int64_t channel) const { return scale[scale.size() == 1 ? 0 : channel]; }
  double shiftAt(int64_t channel) const { return shift[shift.size() == 1 ? 0 : channel]; }
  int64_t channels() const { return std::max(std::ssize(scale), std::ssize(shift)); }
  bool isUniform() const { return channels() == 1; }
  bool scales() const;
  bool shifts() const;
  /// Whether the shift is small enough to be added at another point of a computation. Adding a
  /// large number rounds away the input's low bits, which some models do on purpose.
  bool hasModestShift() const;
};

/// Reads ADD, SUB, MUL or DIV with a constant, or NEG. A fused activation is left to the caller.
/// `op` may be null.
std::optional<Affine> matchAffine(Operation *op);
/// The affine op that gives `value`, if it has no activation and no other reader.
std::optional<Affine> soleAffineProducer(Value value);

/// `outer(inner(x))`, unless they vary along different axes, leave the range of float32 or
/// would cancel large numbers.
std::optional<Affine> compose(const Affine &outer, const Affine &inner);

/// A float32 constant that varies along `axis`, which counts from the end.
Value channelConstant(Builder &b, ArrayRef<double> values, int64_t axis = -1);

/// Features whose sizes differ by more than this lose too much on one 8-bit grid.
constexpr double unevenFeatureRatio = 8;

/// If `op` scales the model's raw inputs by factors more than `ratio` apart, as a normalisation of
/// ages and incomes does: `op` and the ops between it and the inputs. Else nothing.
SmallVector<Operation *> rawFeatureScaling(Operation *op, double ratio = unevenFeatureRatio);

} // namespace graphkiln::optimizer
