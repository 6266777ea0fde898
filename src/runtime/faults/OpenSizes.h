#pragma once

#include "builder/Builder.h"

namespace graphkiln::runtime {

/// Tells which tensors must be allowed to turn out empty.
class OpenSizes {
public:
  explicit OpenSizes(ModuleOp module);

  /// False for a network whose convolutions, pools or attention work on an input's open size. The
  /// runtime fails there on an empty input, and guards would slow every other call.
  bool takesEmptyInputs() const { return !isNetwork; }
  /// Whether `op` has a size that is 0, or that the data or an empty input may make 0.
  bool mayMeetEmpty(Operation *op) const;
  bool meetsDataSize(Operation *op) const;

private:
  void follow(FuncOp function, const mlir::SymbolTable &symbols);
  bool letsDataDecide(Operation *op, const mlir::SymbolTable &symbols);

  llvm::DenseSet<Value> sizedByData;
  /// Values that are computed from constants and the sizes of inputs alone.
  llvm::DenseSet<Value> fromSizes;
  llvm::DenseSet<Operation *> followed;
  bool isNetwork = false;
};

inline bool hasOpenSize(Value value) {
  return !lite::isAbsent(value) && !lite::shapeOf(value).isStatic();
}

inline bool mayBeEmpty(Value value) {
  return !lite::isAbsent(value) && !lite::differ(lite::shapeOf(value).elementCount(), 0);
}

/// The operands whose elements, rather than shapes, decide the shape of the result.
ValueRange sizeOperandsOf(Operation *op);
/// Whether the op slides a window or a block along the axes between the first and the last.
bool isWindowed(Operation *op);

/// Computes sizes without running the ops that would show them.
class SizeForecast {
public:
  /// The value exists, so its sizes can be read.
  void addKnown(Value value);
  /// The op does not run, but some of its result's sizes follow from those of its input.
  void addSkipped(Operation *op);

  bool knows(const lite::Dim &size) const;
  /// An int32 scalar.
  Value build(Builder &b, const lite::Dim &size) const;
  /// A bool scalar: whether none of `sizes` is 0.
  Value arePositive(Builder &b, ArrayRef<lite::Dim> sizes) const;

private:
  struct Origin {
    lite::Dim size;
    Value value;
    int64_t axis;
    bool isKnown;
  };
  const Origin *originOf(const lite::Dim &size) const;

  SmallVector<Origin> origins;
};

/// Puts those of `ops` that fail on an empty tensor into a branch that only real work takes.
void skipEmptyWork(ArrayRef<Operation *> ops);

} // namespace graphkiln::runtime
