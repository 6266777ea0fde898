#pragma once

// What a model needs beyond its ops to run on LiteRT for Microcontrollers.

#include "runtime/Target.h"
#include "runtime/micro/WholeArena.h"
#include "tflite/Writer.h"

namespace graphkiln::runtime {

/// Gives the one entry function inputs of fixed shapes: an open batch size becomes 1. Refuses
/// several entry functions, and any other open size. Floats of 16 bits become float32.
void fixInterface(ModuleOp module, bool retypesInputs);

/// Replaces composite ops and complex numbers by what the optimiser can work on.
void spellOutForMicro(ModuleOp module);

// These change nothing in a module that Micro takes as it is.
/// Computes int64 in int32, unless the model shows that its numbers do not fit.
void narrowIntegers(ModuleOp module, bool retypesInputs);
/// Computes quantised uint8 in int8. The inputs and outputs keep their types.
void moveUnsignedToSigned(ModuleOp module);

/// Adds the metadata that makes the interpreter place each tensor where `plan` does. The module
/// must not change afterwards.
void embedMemoryPlan(ModuleOp module, const MemoryPlan &plan);

/// Of the file, and of the arena.
constexpr uint64_t mostMicroBytes = std::numeric_limits<int32_t>::max();

/// Vela copies an offline plan to a graph that it no longer fits, so none is embedded idly.
enum class PlanUse : uint8_t { IfNeeded, Always, Never };

struct ArenaOptions {
  /// Bounds the whole arena of a 32-bit device.
  std::optional<uint64_t> mostBytes;
  PlanUse plan = PlanUse::IfNeeded;
};

/// What it took to bring a model within the bound.
struct Splitting {
  int64_t unsplitBytes = 0;
  int64_t splitOps = 0, addedOps = 0;
  /// As a share of the multiply-accumulates.
  double repeatedWork = 0;
};

struct Arena {
  /// On 32-bit and on 64-bit devices.
  ArenaNeed narrow, wide;
  bool hasPlan = false;
  int64_t savedByPlan = 0;
  std::optional<Splitting> splitting;
};

/// The last change of a module for Micro. Brings it within the bound, or refuses it.
Arena arrangeArena(ModuleOp module, const Target &target, const ArenaOptions &options,
                   bool isQuantized);

/// Names and contents of the sources that build the model into firmware. `name` is an identifier.
std::vector<std::pair<std::string, std::string>>
emitSources(ModuleOp module, const tflite::FileImage &image, const Arena &arena, StringRef name);

} // namespace graphkiln::runtime
