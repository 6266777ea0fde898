#pragma once

#include "import/stablehlo/Lowering.h"

namespace graphkiln::stablehlo {

// Bodies for scalars: those of reductions, scatters and sorts.

/// A value as a formula in its body's arguments, such as `add(a0,a1)`. With a `period` of 2, `a2`
/// and `a3` are both `a1`, if they are on the given `side` of their pair. Empty if it is long.
std::string formulaOf(Value value, unsigned period = 1, unsigned side = 0);
/// The op, such as `add`, if the body only applies it to its two arguments. Else empty.
StringRef combinerOf(mlir::Block &body);
/// Integers that are ordered as the floats are, from -NaN over -0 and 0 to NaN.
Value totalOrder(Builder &b, Value floats);
/// Whether the array holds 0, 1, 2... along the axis, and varies along no other.
bool countsAlong(const Array &array, int64_t axis);

// Movement with sizes that are int32 scalars.

/// Every `step`th element from `begin` up to `end`, on each axis.
Value sliced(Builder &b, Value input, ArrayRef<Value> begin, ArrayRef<Value> end,
             ArrayRef<int64_t> steps);
Value slicedAlong(Builder &b, Value input, int64_t axis, Operand begin, Operand end, int64_t step);
/// Puts `gaps` elements between neighbours, and then pads. Negative amounts crop.
Value padded(Builder &b, Value input, ArrayRef<Value> amounts, ArrayRef<int64_t> gaps, Value value);
/// The block of `sizes` at `starts`, which are clamped so that it fits. A null start is 0.
Array blockAt(const Node &node, Builder &b, Array input, ArrayRef<Value> starts,
              ArrayRef<Value> sizes);
Values scalarsOf(Builder &b, ArrayRef<int64_t> numbers);
/// Refuses scalars that are not known at conversion time.
Ints numbersOf(ArrayRef<Value> scalars, StringRef what);
inline Ints lessOne(ArrayRef<int64_t> numbers) {
  return llvm::map_to_vector<6>(numbers, [](int64_t number) { return number - 1; });
}
template <typename... Lists> Ints joinedAxes(const Lists &...lists) {
  Ints all;
  (llvm::append_range(all, lists), ...);
  return all;
}

} // namespace graphkiln::stablehlo
