#pragma once

// What a model needs beyond its ops to run on LiteRT for Microcontrollers.

#include "runtime/MemoryPlan.h"
#include "tflite/Writer.h"

namespace graphkiln::runtime {

/// Gives the one entry function inputs of fixed shapes: an open batch size becomes 1. Refuses
/// several entry functions, and any other open size.
void fixInterface(ModuleOp module);

/// Adds the metadata that makes the interpreter place each tensor where `plan` does. The module
/// must not change afterwards.
void embedMemoryPlan(ModuleOp module, const MemoryPlan &plan);

/// Names and contents of the sources that build the model into firmware. `name` is an identifier.
std::vector<std::pair<std::string, std::string>>
emitSources(ModuleOp module, const tflite::FileImage &image, int64_t arenaBytes, StringRef name);

/// Of the file, and of the arena.
constexpr uint64_t mostMicroBytes = std::numeric_limits<int32_t>::max();

struct ArenaOptions {
  std::optional<uint64_t> mostBytes;
  bool embedsPlan = true;
};

/// The last change of a module for Micro. Returns the bytes that its tensors need, and refuses more
/// than the bound.
int64_t arrangeArena(ModuleOp module, const ArenaOptions &options, bool isQuantized);

} // namespace graphkiln::runtime
