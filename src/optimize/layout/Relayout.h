#pragma once

// How one op is computed on transposed tensors.

#include "optimize/Match.h"

namespace graphkiln::optimizer {

/// The op takes its data operands permuted by `input`, and gives its results permuted by `output`.
struct Relayout {
  Ints input;
  Ints output;
};

/// The operands that `Relayout::input` applies to. A single element has no layout, and is left out.
SmallVector<mlir::OpOperand *> dataUses(Operation *op);

/// Nothing if the op cannot work in that layout, or would need a second copy of large weights.
std::optional<Relayout> relayoutForInput(Operation *op, ArrayRef<int64_t> input);
std::optional<Relayout> relayoutForOutput(Operation *op, ArrayRef<int64_t> output);

/// Whether `permutedReshape` can spell the shape that the reshape gives.
bool hasPermutableShape(Operation *reshape);
/// `input` in the shape of the reshape's result, permuted.
Value permutedReshape(Builder &b, Operation *reshape, Value input, ArrayRef<int64_t> permutation);

/// Replaces the op by one that works in the other layout, with transposes around it.
void applyRelayout(Operation *op, const Relayout &relayout);

/// The dense layers that read the reshape `flatten`, if reordering their weights makes up for
/// a transpose by `permutation` that gives the reshape's operand.
std::optional<SmallVector<FullyConnectedOp>> denseLayersAfterFlatten(Operation *flatten,
                                                                     ArrayRef<int64_t> permutation);

} // namespace graphkiln::optimizer
