#pragma once

#include "eval/kernels/FixedPoint.h"

namespace graphkiln::eval {

/// Which operands of a convolution or a matrix product are which.
struct ProductOperands {
  unsigned input = 0, weights = 1, bias = 2;
  /// The axis of the weights that becomes the last one of the result.
  int64_t channelAxis = 0;
};

/// Lets one float32 kernel compute a product in any of LiteRT's arithmetics.
///
/// Integer operands are multiplied as floats, counted from their zero points. Float32 holds whole
/// numbers up to 2^24, so the sums of an 8-bit op are exact, and `finish` rescales them as the
/// runtime does. Larger sums lose their last bits, which seldom moves a result, and by one step. A
/// hybrid op rounds its input to 8 bits as the runtime does, and goes on in float.
class ProductArithmetic {
public:
  ProductArithmetic(const KernelCall &call, ProductOperands operands);

  Tensor input(const KernelCall &call) const;
  Tensor weights(const KernelCall &call) const;
  /// What the float kernel should add and apply itself.
  Tensor floatBias(const KernelCall &call) const;
  lite::Activation floatActivation(const KernelCall &call) const;
  /// Sets the result from the output of the float kernel, which it may overwrite.
  void finish(const KernelCall &call, const Tensor &sums) const;

private:
  void rescale(const KernelCall &call, MutableArrayRef<int32_t> sums) const;

  ProductOperands operands;
  /// These are set for integer ops only. The vectors have an element for each channel, repeated
  /// for as many pixels as fill a block.
  std::optional<Affine> output;
  std::vector<double> factors;
  std::vector<Multiplier> multipliers;
  Ints biases;
};

/// Rounds each run of `length` floats to an 8-bit grid of its own, as hybrid kernels do.
Tensor roundedToBytes(const Tensor &input, int64_t length, bool isAsymmetric);

/// The weights of a hybrid op as floats. Old files call them uint8, though they are int8.
Tensor hybridWeights(const KernelCall &call, unsigned operand);

} // namespace graphkiln::eval
