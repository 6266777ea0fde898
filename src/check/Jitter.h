#pragma once

#include "lite/Ops.h"

namespace graphkiln::check {

/// A copy of a module in which every float input and result is off by a few rounding errors. How
/// far that moves an output shows how far two correct ways to compute it may lie apart.
class JitteredModule {
public:
  /// With `movesIntegers`, what kernels quantise is off by a step as well.
  JitteredModule(ModuleOp original, bool movesIntegers);
  JitteredModule(const JitteredModule &) = delete;
  JitteredModule &operator=(const JitteredModule &) = delete;
  ~JitteredModule();

  ModuleOp module() const { return *copy; }

private:
  OwnedModule copy;
};

} // namespace graphkiln::check
