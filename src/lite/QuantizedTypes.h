#pragma once

// The element types of tensors whose integers stand for float32 numbers.

#include "lite/Ops.h"

namespace graphkiln::lite {

/// The integers in use, which may be fewer than their type holds.
struct Storage {
  Storage(DType type) : Storage(type, lowestOf(type), highestOf(type)) {}
  Storage(DType type, int64_t lowest, int64_t highest)
      : type(type), lowest(lowest), highest(highest) {}

  DType type;
  int64_t lowest, highest;
};

/// A single scale is for the whole tensor, and several are for the channels along `axis`.
Type quantizedType(MLIRContext *context, Storage storage, ArrayRef<double> scales,
                   ArrayRef<int64_t> zeroPoints, int64_t axis = 0);

/// `scales` has one element for each block of `blockSize` along the last axis. `zeroPoints` has as
/// many, or one for all.
Type blockwiseType(MLIRContext *context, Storage storage, const Tensor &scales,
                   ArrayRef<int64_t> zeroPoints, int64_t blockSize);

} // namespace graphkiln::lite
