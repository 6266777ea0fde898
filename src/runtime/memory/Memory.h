#pragma once

// The parts of a memory plan.

#include "lite/Pass.h"

namespace graphkiln::runtime {

/// Memory that is held from the time `first` to the time `last`, both included.
struct Block {
  int64_t bytes = 0;
  int64_t first = 0, last = 0;
  int64_t offset = 0;
};

/// Gives the blocks offsets at which no two that are held at once overlap, and returns the end of
/// the highest. Every offset is a sum or a difference of sizes, and so keeps their alignment.
int64_t packBlocks(MutableArrayRef<Block> blocks);

/// Orders the ops of each function so that the least memory is held at once.
extern const Pass orderForMemoryPass;

// How the reference kernels of LiteRT for Microcontrollers use the arena.

/// The bytes that a tensor takes in the arena: none for a constant, for state and for a handle.
int64_t arenaBytesOf(Value tensor);

/// The bytes that the kernel borrows while it runs.
int64_t scratchBytesOf(Operation *op);

/// Whether the result of `op` may take the place of `operand`, if nothing reads that later.
bool mayOverwrite(Operation *op, Value operand);

} // namespace graphkiln::runtime
