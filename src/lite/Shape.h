#pragma once

#include "support/Arithmetic.h"

#include <optional>

namespace graphkiln::lite {

/// The size of one axis: a number times a product of symbols, each of which stands for a size that
/// is known only at run time. An anonymous size is one about which nothing is known.
class Dim {
public:
  using Symbol = uint64_t;

  Dim(int64_t size = 0) : coefficient(size) {}
  Dim(int64_t factor, ArrayRef<Symbol> symbols);
  static Dim anonymous();
  /// The size that `function` gives for `arguments`, the same wherever it is derived again.
  static Dim derived(StringRef function, ArrayRef<Dim> arguments = {});

  bool isStatic() const { return !unknown && terms.empty(); }
  bool isAnonymous() const { return unknown; }
  /// Refuses a size that is not static.
  int64_t size() const;
  /// The size, or -1.
  int64_t sizeOrDynamic() const { return isStatic() ? coefficient : -1; }
  int64_t factor() const { return coefficient; }
  ArrayRef<Symbol> symbols() const { return terms; }

  /// True when provably equal. So `!=` means only "not known to be equal": see `differ`.
  friend bool operator==(const Dim &a, const Dim &b);
  friend Dim operator*(const Dim &a, const Dim &b);
  friend Dim operator+(const Dim &a, const Dim &b);
  /// The quotient, if `divisor` provably divides this.
  std::optional<Dim> dividedBy(const Dim &divisor) const;

private:
  int64_t coefficient;
  SmallVector<Symbol, 2> terms;
  bool unknown = false;
};

using Dims = SmallVector<Dim, 4>;

/// True when provably unequal.
inline bool differ(const Dim &a, const Dim &b) { return a.isStatic() && b.isStatic() && a != b; }
/// The best description of two sizes that must be equal. Refuses ones that differ.
Dim merge(const Dim &a, const Dim &b);
Dim productOf(ArrayRef<Dim> dims);

class Shape {
public:
  /// A scalar.
  Shape() = default;
  Shape(ArrayRef<Dim> dims);
  Shape(const Dims &dims) : Shape(ArrayRef<Dim>(dims)) {}
  Shape(std::initializer_list<Dim> dims) : Shape(ArrayRef<Dim>(dims)) {}
  /// A negative size becomes anonymous.
  static Shape of(ArrayRef<int64_t> sizes);
  static Shape unranked();
  static Shape anonymous(int64_t rank);

  bool hasRank() const { return ranked; }
  bool isStatic() const;
  /// These refuse an unknown rank, and tell the user how to give it.
  const Dims &dims() const;
  int64_t rank() const { return std::ssize(dims()); }
  /// A negative axis counts from the end.
  const Dim &operator[](int64_t axis) const { return dims()[normalizeAxis(axis, rank())]; }
  /// Refuses a shape that is not static.
  Ints sizes() const;
  /// With -1 for each dynamic size.
  Ints sizesOrDynamic() const;
  Dim elementCount() const { return ranked ? productOf(axes) : Dim::anonymous(); }

  /// True when provably equal.
  friend bool operator==(const Shape &a, const Shape &b) {
    return a.ranked && b.ranked && a.axes == b.axes;
  }

private:
  Dims axes;
  bool ranked = true;
};

/// NumPy's broadcasting. Refuses shapes that clash.
Shape broadcast(const Shape &a, const Shape &b);
/// The best description of two shapes that must be equal. Refuses ones that differ.
Shape merge(const Shape &a, const Shape &b);
/// What holds for a tensor that has either shape.
Shape join(const Shape &a, const Shape &b);

/// `[1,?,128]`.
llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const Shape &shape);
llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const Dim &dim);

} // namespace graphkiln::lite
