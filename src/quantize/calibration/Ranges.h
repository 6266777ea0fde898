#pragma once

#include "quantize/calibration/Statistics.h"

namespace graphkiln::quantize {

/// The real numbers that each float tensor's grid has to cover.
class Ranges {
public:
  /// Without `byError`, ranges run between the extremes that matter to the tensor's users.
  Ranges(const Statistics &statistics, bool byError);

  /// For a constant that is made later.
  void addConstant(Value constant);

  /// Everything that the tensor held; empty if it never held anything.
  Range observed(Value value) const;
  /// The span of each channel, where that was recorded.
  std::vector<double> channelSpans(Value value) const;
  /// Values beyond this have the same effect on the tensor's users as its ends.
  Range needed(Value value) const { return entries.lookup(value).needed; }
  /// Whether the tensor was seen, and what matters of it is finite.
  bool isKnown(Value value) const;
  /// For a known tensor in int8, uint8 or int16.
  Range chosen(Value value, DType storage) const;

  /// Whether the op maps channels so that they can share a grid, and so must not be on one.
  bool mapsChannels(Operation *op) const { return statistics.channelMaps.contains(op); }

  /// Whether 8 bits would round a good part of the tensor's values to a few steps from zero.
  bool crowdsZero(Value value) const;

private:
  struct Entry {
    Range observed;
    Range needed;
    /// For 16 bits and for 8.
    Range wide;
    Range narrow;
    /// Of the indices and flags among its values.
    Range whole;
  };

  void findWholeNumbers(Operation *op);
  void choose(Value value);
  Range neededBy(mlir::OpOperand &use) const;
  Range neededByAddend(mlir::OpOperand &use) const;
  bool adoptFromUser(Value value, Entry &entry) const;

  const Statistics &statistics;
  bool byError;
  llvm::DenseMap<Value, Entry> entries;
};

/// A tensor has one grid, on which its quiet channels get few steps. This makes them louder in the
/// layers that produce them, and quieter again in the weights that read them. The module of
/// `statistics` computes what it did, and `statistics` and `ranges` go on describing it.
void equalizeChannels(Statistics &statistics, Ranges &ranges);

} // namespace graphkiln::quantize
