#pragma once

#include "eval/Kernel.h"

namespace graphkiln::eval {

/// Runs a quantised function of one operand from a lookup table, and returns true, if the runtime
/// has a table for this op and type.
bool applyFromTable(const KernelCall &call, function_ref<float(float)> function);

/// A function of an int16, as 512 straight pieces.
class PiecewiseTable {
public:
  PiecewiseTable(double inputScale, int32_t inputZero, double outputScale,
                 function_ref<double(double)> function);
  /// Saturates `x` to an int16 first.
  int32_t operator()(int64_t x) const;

private:
  std::array<int32_t, 513> knots;
};

} // namespace graphkiln::eval
