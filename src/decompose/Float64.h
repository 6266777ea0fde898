#pragma once

// LiteRT has almost no kernels for float64, so the front ends compute it in float32.

#include "builder/Builder.h"

namespace graphkiln {

/// Remembers what the float64 and complex128 constants of a model were before they were narrowed.
/// It folds with those, and refuses a model which shows that float32 is not enough for it.
class Float64Values {
public:
  using Lowering = function_ref<Values(Builder &b, ArrayRef<Value> inputs)>;

  /// Leaves a tensor of any other type as it is.
  Tensor narrow(const Tensor &exact);
  /// Null unless `value` is a constant that was narrowed.
  Tensor exactOf(Value value) const;
  /// The source's cast of real numbers to float64.
  Value cast(Builder &b, Value input);
  /// Calls `lowering`; first with the exact constants, if all inputs are constants.
  Values lower(Builder &b, ArrayRef<Value> inputs, Lowering lowering);
  /// For the finished module, without its dead code.
  void requireFloat32Suffices(ModuleOp module) const;

private:
  std::optional<Values> foldExactly(Builder &b, ArrayRef<Value> inputs, Lowering lowering);
  /// Takes the constants that a lowering made for float64 ones.
  void adoptConstants(ArrayRef<Value> inputs, ArrayRef<Value> results);

  struct Narrowed {
    /// Held so that its address stays its own.
    Tensor narrow;
    Tensor exact;
  };
  /// By the address of the narrow bytes, which copies and reshapes of a constant share.
  llvm::DenseMap<const void *, Narrowed> constants;
  bool castsIntegers = false;
};

} // namespace graphkiln
