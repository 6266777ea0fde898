#pragma once

// The operands that the array ops have in common.

#include "decompose/array/Ranges.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {

using namespace lite;

/// Sizes or positions, which TensorFlow also takes as int64.
Value int32Input(const Node &node, Builder &b, size_t index);
/// Likewise for one number, which may come as a vector.
Value int32ScalarInput(const Node &node, Builder &b, size_t index);
/// Converts positions or counts to the type that an attribute asks for, by default int32.
Value asIndexType(const Node &node, Builder &b, Value value, StringRef attribute);
/// One more than the largest of `ids`, and 0 if there are none.
Value countCovering(Builder &b, Value ids);

/// The attribute `type` tells the precision in which the node counts.
Value floatRangeLength(const Node &node, Builder &b, StringRef type, Value start, Value limit,
                       Value delta);

} // namespace graphkiln::tf
