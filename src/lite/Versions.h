#pragma once

#include "lite/OpInfo.h"

#include <compare>

namespace graphkiln::lite {

/// A release of the runtime, such as 2.14.0.
struct Release {
  int major = 1, minor = 5, patch = 0;

  /// Takes `2.14` and `2.14.1`.
  static std::optional<Release> parse(StringRef spelling);
  std::string str() const { return text(major, '.', minor, '.', patch); }
  auto operator<=>(const Release &) const = default;
};

/// The one that the records were last compared with, which is that of LiteRT 2.4.1.
constexpr Release latestRelease{2, 23};

/// The version to write for any op that goes into a file.
int versionOf(mlir::Operation *op);
/// The oldest runtime that has that version.
Release releaseOf(mlir::Operation *op);
/// The oldest runtime that loads every op under `root`.
Release oldestRuntime(mlir::Operation *root);

class OpFacts {
public:
  explicit OpFacts(mlir::Operation *op) : op(op) {}

  bool has(unsigned operand) const;
  /// Storage types; an absent operand has none.
  std::optional<DType> in(unsigned operand) const;
  DType out(unsigned result = 0) const;
  /// Whether the typed operand is stored as `type`.
  bool is(DType type) const;
  bool isQuantized(unsigned operand) const;
  bool isPerAxis(unsigned operand) const;
  bool resultIsPerAxis() const;
  bool isSparse(unsigned operand) const;
  /// Float activations with 8-bit weights.
  bool isHybrid(unsigned weights) const;
  /// -1 when unknown.
  int64_t rank(unsigned operand) const;
  int64_t dim(unsigned operand, int64_t axis) const;
  bool broadcastsAboveRank(int64_t limit) const;
  /// These two are for convolutions.
  bool isDilated() const;
  /// Whether the last of several-element windows may end before the input does, under `same`.
  bool samePaddingIsNegative() const;
  /// The scale of a tensor quantised as a whole, else 0.
  double scale(unsigned operand) const;
  double resultScale() const;
  int64_t option(StringRef name) const;

private:
  mlir::Operation *op;
};

// Which releases have a kernel for a builtin op's types and ranks.
enum class Reach : uint8_t {
  Record, ///< Each release that has the op's version.
  Latest,
  None,
};

Reach typeReach(mlir::Operation *op);
Reach rankReach(mlir::Operation *op);

/// The record's `maxRank` or `maxBroadcastRank`; 0 if it has neither.
inline int64_t rankLimit(const OpInfo &info) {
  return std::max(info.maxRank, info.maxBroadcastRank);
}
/// The rank which that limit is about: the highest of the op's tensors, or that at which it may
/// broadcast. 0 where there is no limit.
int64_t limitedRank(mlir::Operation *op);

} // namespace graphkiln::lite
