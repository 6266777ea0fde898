#pragma once

#include "builder/Builder.h"

namespace graphkiln::stablehlo {

/// A tensor of the program. StableHLO spells out every broadcast and every axis of size 1, which
/// LiteRT's ops do by themselves, so both are put off until an op needs them.
struct Array {
  struct Axis {
    /// The axis of `data`. Those of one array ascend, and the axes that they skip have size 1.
    int64_t source = -1;
    /// Without a source: how often the elements repeat. A value is never a constant.
    Operand repeats = 1;

    bool isUnit() const { return source < 0 && !repeats.value && repeats.number == 1; }
    static Axis repeated(Operand size);
  };

  /// One that could not be lowered. That is an error only if an output needs it.
  Array() = default;
  template <std::convertible_to<Value> V> Array(V dense) : data(dense) { describe(); }
  Array(Value data, ArrayRef<Axis> axes) : data(data), axes(axes) {}

  explicit operator bool() const { return data != nullptr; }
  int64_t rank() const { return std::ssize(axes); }
  DType type() const { return lite::dtypeOf(data); }
  lite::Dim dim(int64_t axis) const;
  lite::Shape shape() const;
  /// An int32 scalar.
  Value size(Builder &b, int64_t axis) const;
  /// With every axis and every element.
  Value dense(Builder &b) const;
  /// With every axis, but size 1 where the elements only repeat.
  Value unrepeated(Builder &b) const;

  Value data;
  SmallVector<Axis, 4> axes;

private:
  void describe();
};

using Arrays = SmallVector<Array, 2>;

inline bool allLowered(ArrayRef<Array> arrays) {
  return llvm::all_of(arrays, [](const Array &array) { return bool(array); });
}
inline Arrays arraysOf(ArrayRef<Value> values) { return {values.begin(), values.end()}; }
Values denseValues(Builder &b, ArrayRef<Array> arrays);
/// Axis `i` of the result is axis `order[i]`.
Array transposed(Builder &b, const Array &array, ArrayRef<int64_t> order);
/// Applies an elementwise function to arrays of one shape, and to scalars. The function is given
/// values that broadcast, and may give a smaller result.
Array mapElements(Builder &b, ArrayRef<Array> operands, function_ref<Value(ArrayRef<Value>)> apply);

/// Refuses axes that repeat, or that a tensor of this rank lacks.
Ints checkedAxes(ArrayRef<int64_t> axes, int64_t rank);
/// Those that are not among `axes`, in order.
Ints otherAxes(ArrayRef<int64_t> axes, int64_t rank);
/// Where each of `wanted` stands in `present`.
Ints placesOf(ArrayRef<int64_t> wanted, ArrayRef<int64_t> present);

} // namespace graphkiln::stablehlo
