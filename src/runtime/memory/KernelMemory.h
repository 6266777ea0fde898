#pragma once

// How the reference kernels of LiteRT for Microcontrollers use the arena.

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// The bytes that a tensor takes in the arena: none for a constant, for state and for a handle.
int64_t arenaBytesOf(Value tensor);

/// The bytes that the kernel borrows while it runs.
int64_t scratchBytesOf(Operation *op);

/// Whether the result of `op` may take the place of `operand`, if nothing reads that later.
bool mayOverwrite(Operation *op, Value operand);

} // namespace graphkiln::runtime
