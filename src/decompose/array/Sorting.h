#pragma once

#include "builder/Builder.h"

namespace graphkiln::array {

enum class Order : uint8_t { Ascending, Descending };

struct Sorted {
  Value values;
  /// int32.
  Value indices;
};

/// The first `count` elements along an axis in the given order. Equal ones keep their order.
Sorted topK(Builder &b, Value input, Operand count, int64_t axis, Order order);
Sorted sort(Builder &b, Value input, int64_t axis, Order order);

struct Distinct {
  /// In the order in which they first appear.
  Value values;
  /// These three are int32: where each value first appears, the position among the values of each
  /// element of the input, and how often each value appears.
  Value firstIndices, inverse, counts;
};

/// The distinct elements of a vector.
Distinct distinct(Builder &b, Value input);

/// For each of `values` `[batch, m]`, how many of its row of `sorted` `[batch, n]` are less than
/// it, or with `countEqual` no greater. The result is int32.
Value searchSorted(Builder &b, Value sorted, Value values, bool countEqual);

} // namespace graphkiln::array
