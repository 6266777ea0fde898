#pragma once

#include "optimize/Match.h"

namespace graphkiln::optimizer {

/// The coefficients of 1, x, x² and x³.
using Cubic = std::array<double, 4>;

/// `value` as a polynomial in `x`, if a few float32 ops and numbers make it from `x`.
std::optional<Cubic> polynomialIn(Value value, Value x);
/// The same for the result of `op` before its fused activation.
std::optional<Cubic> polynomialBeforeActivation(Operation *op, Value x);

/// Equal as far as a constant that was written with five or six digits can be.
bool isAbout(double value, double expected);
bool isAbout(const std::optional<Cubic> &polynomial, const Cubic &expected);

} // namespace graphkiln::optimizer
