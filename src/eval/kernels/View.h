#pragma once

#include "support/Tensor.h"

#include <array>

namespace graphkiln::eval {

/// A strided window on a tensor. Every way of changing one checks its bounds, so that a loop over
/// views cannot leave their tensors.
class View {
public:
  View(const Tensor &tensor);

  /// Keeps `count` indices of an axis: `start, start + step, ...`.
  View &take(int64_t axis, int64_t start, int64_t count, int64_t step = 1);
  View &permute(ArrayRef<int64_t> order);
  View &broadcast(ArrayRef<int64_t> target);

  const Tensor &tensor() const { return base; }
  ArrayRef<int64_t> shape() const { return sizes; }
  /// In elements, like `offset`.
  ArrayRef<int64_t> strides() const { return steps; }
  int64_t offset() const { return first; }

private:
  Tensor base;
  Ints sizes, steps;
  int64_t first = 0;
};

/// One number for each view of a loop.
using Offsets = std::array<int64_t, 4>;

/// The elements `start + i * step`, for `i` below `count`, of each view.
struct Row {
  Offsets start, step;
  int64_t count;
};

enum class Order : uint8_t { Any, Sequential };

/// Walks views of one shape together, in rows that are as long as their layouts allow.
void forEachRow(ArrayRef<View> views, Order order, function_ref<void(const Row &row)> body);

/// Cuts `[0, count)` into ranges, and runs them on several threads if that pays. `cost` is the
/// number of elements that one index stands for.
void forEachRange(int64_t count, int64_t cost, function_ref<void(int64_t begin, int64_t end)> body);

/// Refuses views of different types, or of different shapes.
void copy(const View &from, const View &to);
Tensor materialize(const View &view);
Tensor transposed(const Tensor &tensor, ArrayRef<int64_t> order);
/// Swaps the last two axes.
Tensor transposedMatrices(const Tensor &stack);
/// Sets every element to that of `scalar`.
void fill(const View &view, const Tensor &scalar);

/// The same elements as `[before, size, after]` around `axis`.
Tensor foldedAround(const Tensor &tensor, int64_t axis);

/// Calls `body(T{})` with a trivial type of the size of an element.
template <typename Body> void visitElementSize(DType type, Body body) {
  switch (elementSize(type)) {
  case 1: return body(uint8_t{});
  case 2: return body(uint16_t{});
  case 4: return body(uint32_t{});
  case 8: return body(uint64_t{});
  default: return body(std::array<uint64_t, 2>{});
  }
}

} // namespace graphkiln::eval
