#pragma once

#include "import/stablehlo/lowerings/Common.h"

namespace graphkiln::stablehlo {

/// The second input of a gather or a scatter: where in the first each of many blocks starts.
struct Indices {
  /// The names are those of the op's attributes.
  Indices(const Node &node, Builder &b, StringRef indexedAxes, StringRef inputBatchAxes,
          StringRef ownBatchAxes);

  int64_t rank() const { return zeros.rank(); }
  bool isSingle() const { return std::ranges::all_of(zeros.axes, &Array::Axis::isUnit); }
  /// What each axis of the tensor of all blocks stands for. Those at `blockAxes` are `inputAxes`.
  /// The others are those of the indices, numbered from the rank of the input on.
  Ints labelsOfBlocks(ArrayRef<int64_t> blockAxes, ArrayRef<int64_t> inputAxes) const;
  /// Positions among the `indexed` axes of `input`, were those merged into one, from int32 starts.
  /// After the axes of the indices comes one for each of `wide`, along which a block has `sizes`.
  Array positions(Builder &b, const Array &input, ArrayRef<int64_t> indexed, ArrayRef<int64_t> wide,
                  ArrayRef<Value> sizes) const;

  /// An int32 0 for each block.
  Array zeros;
  /// For each axis of the input. Null where blocks start at 0.
  Arrays starts;
  /// Axes of the input, and the axes of the indices that run along with them.
  Ints batchAxes, partners;
};

} // namespace graphkiln::stablehlo
