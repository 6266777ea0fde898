#pragma once

// The parts of a memory plan.

#include "lite/Pass.h"
#include "support/Arithmetic.h"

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

/// Places the blocks whose offset is negative as Micro's own planner does, and returns the end of
/// the highest: the largest first, of equal ones the last, each in the lowest gap.
int64_t packLargestFirst(MutableArrayRef<Block> blocks);

/// Orders the ops of each function so that the least memory is held at once.
extern const Pass orderForMemoryPass;

// How the reference kernels of LiteRT for Microcontrollers use the arena.

constexpr int64_t arenaAlignment = 16;

inline int64_t alignedForArena(int64_t bytes) {
  return checkedMul(ceilDiv(bytes, arenaAlignment), arenaAlignment);
}

inline int64_t arrayBytes(int64_t count, int64_t bytesEach) {
  return alignedForArena(checkedMul(count, bytesEach));
}

/// Whether the tensor keeps its numbers from one call to the next.
bool isState(Value tensor);
int64_t resourceVariableCount(ModuleOp module);

/// The bytes that a tensor takes among the others: none for a constant, for state and for a handle.
int64_t arenaBytesOf(Value tensor);

/// The buffers that the kernel borrows while it runs, and the most that they come to.
SmallVector<int64_t> scratchBuffersOf(Operation *op, int64_t pointerBytes);
int64_t scratchBytesOf(Operation *op);

/// Whether the result of `op` may take the place of `operand`, if nothing reads that later.
bool mayOverwrite(Operation *op, Value operand);

} // namespace graphkiln::runtime
