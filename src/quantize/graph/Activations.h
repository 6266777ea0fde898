#pragma once

#include "builder/Builder.h"
#include "quantize/Options.h"
#include "quantize/calibration/Ranges.h"

#include "mlir/IR/IRMapping.h"

namespace graphkiln::quantize {

/// The form that each tensor of a float module has in its quantised copy, and the conversions to
/// the other forms that its users need. Arguments are values of the float module; results belong to
/// the copy. A conversion is made once, where the builder stands when it is first asked for.
class Activations {
public:
  Activations(Builder &b, mlir::IRMapping &mapping, const Ranges &ranges, const Options &options)
      : b(b), mapping(mapping), ranges(ranges), options(options) {}

  /// The grid that the tensor is computed on, if it is quantised.
  std::optional<Grid> gridOf(Value value) const;
  /// The grid of `storage` that costs the tensor least: its own if it has one, else a new one.
  Grid naturalGrid(Value value, DType storage) const;
  /// A grid for a result that is yet to be computed.
  Grid resultGrid(Value value, DType storage, double leastScale = 0) const;

  /// On `grid`, or without one, as the float module has it.
  Value convert(Value value, const std::optional<Grid> &grid);
  /// Declares that the copy of a result or argument is on `grid`.
  void place(Value value, const std::optional<Grid> &grid);

private:
  Value source(Value value) const;
  Value requantize(Value value, const Grid &grid);

  Builder &b;
  mlir::IRMapping &mapping;
  const Ranges &ranges;
  const Options &options;
  llvm::DenseMap<std::pair<Value, Type>, Value> conversions;
};

} // namespace graphkiln::quantize
