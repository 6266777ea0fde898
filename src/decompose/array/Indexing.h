#pragma once

// Reading and writing at positions given by another tensor. Indices are int32 or int64, and must
// be in range unless said otherwise.

#include "builder/Builder.h"

namespace graphkiln::array {

/// How an update meets the value that is already there.
enum class Combiner : uint8_t { Replace, Add, Multiply, Min, Max };

/// Adds `size`, which broadcasts, to each negative index. For the coordinates of `gatherNd` and
/// `scatterNd` it is a vector from `sizesOf`.
Value wrapNegative(Builder &b, Value indices, Value size);

/// The last axis of `indices` holds coordinates into the axes of `input` after the batch axes.
Value gatherNd(Builder &b, Value input, Value indices, int64_t batchDims = 0);
/// `result[i][j] = input[i][indices[i][j]]` for axis 1. The result has the shape of `indices`,
/// which may be smaller than `input` on the other axes.
Value gatherAlongAxis(Builder &b, Value input, Value indices, int64_t axis);

/// The last axis of `indices` holds coordinates into the first axes of `target`. Every update of
/// one position takes part; for `Replace` the last one wins.
Value scatterNd(Builder &b, Value target, Value indices, Value updates, Combiner combiner);
/// Likewise with `rows`, of any shape, as positions on the first axis.
Value scatterRows(Builder &b, Value target, Value rows, Value updates, Combiner combiner);
/// The inverse of `gatherAlongAxis`.
Value scatterAlongAxis(Builder &b, Value target, Value indices, Value updates, int64_t axis,
                       Combiner combiner);

/// Combines the slices of `data` that have the same id into `count` rows. The shape of `ids` starts
/// that of `data`, and negative ones are dropped. A row without slices holds 0 for `Add`, 1 for
/// `Multiply`, and the type's highest or lowest finite value for `Min` and `Max`.
Value combineSegments(Builder &b, Value data, Value ids, Value count, Combiner combiner);

/// How often each number below `count` is among `ids`, as int32.
Value occurrences(Builder &b, Value ids, Value count);
/// The coordinates of flat `positions` in a tensor with the vector `sizes` for its shape.
Values unravel(Builder &b, Value positions, Value sizes);
/// The int32 position of each of 0, 1, 2... in a vector that has them all.
Value invertPermutation(Builder &b, Value permutation);
/// The int32 positions at which a bool vector is true.
Value truePositions(Builder &b, Value mask);

} // namespace graphkiln::array
