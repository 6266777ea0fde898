#pragma once

#include "quantize/calibration/Ranges.h"

namespace graphkiln::quantize {

/// Ops that could run on integers, but would then go wrong in a way that a measurement on the
/// samples does not show. Each is mapped to the reason.
using Hazards = llvm::MapVector<Operation *, std::string>;

/// A variable that is added to on every call outgrows any calibrated range, and so does whatever is
/// computed from it.
Hazards findAccumulators(ModuleOp module);

/// A detector's boxes of 0..640 beside its scores of 0..1, in one output: the scores would get less
/// than a step, while the error of the output as a whole looks fine.
Hazards findMixedScales(ModuleOp module, const Ranges &ranges);

/// A logarithm or a reciprocal root magnifies the rounding of its small inputs. Where most inputs
/// are small, as variances and spectra are, this gives the op and those that compute the input.
Hazards findSteepFunctions(ModuleOp module, const Ranges &ranges);

} // namespace graphkiln::quantize
