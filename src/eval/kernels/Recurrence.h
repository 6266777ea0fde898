#pragma once

// What the recurrent kernels share.

#include "eval/kernels/Convolver.h"

namespace graphkiln::eval {

/// A weight matrix `[outputs, inputs]` of a recurrent op, ready to multiply with. In an integer op
/// it multiplies the stored integers, as floats.
class Dense {
public:
  /// The operand may be absent.
  Dense(const KernelCall &call, unsigned operand);
  explicit operator bool() const { return convolver != nullptr; }
  int64_t outputs() const { return shape[0]; }
  /// From `[batch, inputs]` to `[batch, outputs]`.
  Tensor operator()(const Tensor &rows) const;

private:
  std::unique_ptr<Convolver> convolver;
  Ints shape;
  bool isHybrid = false, isAsymmetric = false;
};

bool isIntegerOp(const KernelCall &call);

/// An operand of `size` elements: dequantised in a float op, and as int32 steps from its zero point
/// in an integer op. Absent where the operand is.
Tensor vectorInput(const KernelCall &call, unsigned operand, int64_t size);
/// Likewise for state, which has a row for each item of the batch, and is a copy to write to.
Tensor stateInput(const KernelCall &call, unsigned operand, int64_t batch, int64_t size);
void saveState(const KernelCall &call, unsigned operand, const Tensor &state);

/// The first operand of a recurrent op, or one like it, as `[time, batch, features]` in float32.
/// One without a time axis becomes a single step. Absent where the operand is.
Tensor sequenceInput(const KernelCall &call, unsigned operand);
/// The inverse, for numbers in the form that `stateInput` gives.
void setSequence(const KernelCall &call, const Tensor &sequence, unsigned result = 0);

/// Runs one direction of a layer over `input` and `extra`, which may be absent. The result is
/// `[time, batch, outputs]`.
using Direction = function_ref<Tensor(bool isBackward, const Tensor &input, const Tensor &extra)>;
/// Runs a bidirectional op, whose second input and the weights for it are these operands.
void runBothDirections(const KernelCall &call, unsigned extraInput, unsigned extraWeights,
                       Direction run);

/// Stacks what `step` leaves in `state` after each time step.
Tensor scan(const Tensor &input, const Tensor &extra, bool isBackward, const Tensor &state,
            function_ref<void(const Tensor &input, const Tensor &extra)> step);

/// `target = combine(target, other)`, for float32. A shorter `other` repeats, and an absent one
/// changes nothing.
template <typename Combine>
void update(const Tensor &target, const Tensor &other, Combine combine) {
  if (!other || target.size() == 0)
    return;
  require(other.size() > 0 && target.size() % other.size() == 0, "shapes ", target.shape(), " and ",
          other.shape(), " do not fit");
  ArrayRef<float> row = other.values<float>();
  MutableArrayRef<float> values = target.mutableValues<float>();
  for (float *next = values.begin(); next != values.end(); next += row.size())
    std::transform(next, next + row.size(), row.begin(), next, combine);
}

} // namespace graphkiln::eval
