#pragma once

#include "quantize/calibration/Ranges.h"

#include "llvm/ADT/DenseSet.h"

namespace graphkiln::quantize {

/// Ops that could run on integers, but would then go wrong in a way that a measurement on the
/// samples does not show. Each is mapped to the reason.
using Hazards = llvm::MapVector<Operation *, std::string>;

/// Beside values this many times as large, 8 bits leave a value two steps.
constexpr double lostRatio = 128;

/// A variable that is added to on every call outgrows any calibrated range, and so does whatever is
/// computed from it.
Hazards findAccumulators(ModuleOp module);

/// A detector's boxes of 0..640 beside its scores of 0..1, in one output: the scores would get less
/// than a step, while the error of the output as a whole looks fine.
/// Sizes that are less than `leastRatio` apart never count.
Hazards findMixedScales(ModuleOp module, const Ranges &ranges, double leastRatio = 0);

/// The same at an input: the ops up to a normalisation of features of very different sizes, or
/// with large offsets.
Hazards findRawFeatures(ModuleOp module, const Ranges &ranges, double leastRatio = 0);

/// The ops that make `value` of the model's inputs, if they only move, cast, scale and shift them.
std::optional<SmallVector<Operation *>> opsFromInputsTo(Value value);

/// A logarithm or a reciprocal root magnifies the rounding of its small inputs. Where most inputs
/// are small, as variances and spectra are, this gives the op and those that compute the input.
Hazards findSteepFunctions(ModuleOp module, const Ranges &ranges);

/// Whether the op gives an infinity or a NaN where its last operand, or a power's base, is zero.
bool hasPole(Operation *op);

/// The ops whose rounding could put a zero into one of `poles`, or wipe out the epsilon that keeps
/// zeros away.
llvm::DenseSet<Operation *> findOpsBeforePoles(ArrayRef<Operation *> poles, const Ranges &ranges);

/// The floats that say where something is, rather than how much. Rounding one picks another
/// element, and those that come from open sizes outgrow any calibrated range.
struct Positions {
  explicit Positions(ModuleOp module);

  /// The tensors from which an index or a size is computed, back to the last layer.
  llvm::DenseSet<Value> sources;
  /// The ops that compute those, and the ops that compute with them or with sizes and indices.
  llvm::DenseSet<Operation *> ops;
  /// Those of `ops` whose numbers no open size goes into and no index is made of, such as a class
  /// that is given out beside its score.
  llvm::DenseSet<Operation *> onlyReport;

private:
  void addDecisions(ModuleOp module);
};

} // namespace graphkiln::quantize
