#pragma once

#include "lite/Values.h"

namespace graphkiln::quantize {

/// The running mean of a layer's input patches.
struct PatchMean {
  int64_t count = 0;
  std::vector<double> sums;

  void merge(const PatchMean &other);
};

/// A convolution or dense op with constant weights, seen as a product: each output channel is a row
/// of weights times a patch of the input, plus a bias.
class Layer {
public:
  /// Nothing for any other op, or if its weights or bias are computed.
  static std::optional<Layer> of(Operation *op);

  static constexpr unsigned filterIndex = 1;
  unsigned inputIndex() const { return lite::infoOf(op)->typedOperand; }
  unsigned biasIndex() const { return isa<lite::TransposeConvOp>(op) ? 3 : 2; }
  int64_t channelAxis() const { return lite::infoOf(op)->weightAxis; }

  Operation *operation() const { return op; }
  Value input() const { return op->getOperand(inputIndex()); }
  Value filter() const { return op->getOperand(filterIndex); }
  /// Null if the op has none.
  Value bias() const;
  /// The real value of each channel's bias, or zeros.
  std::vector<float> biasValues() const;

  int64_t channels() const { return filterShape[channelAxis()]; }
  int64_t rowLength() const { return product(filterShape) / channels(); }
  /// Channels fall into this many runs, each of which reads its own part of the input.
  int64_t groups() const;
  /// The channels of an image, or the whole row that a dense layer reads.
  int64_t inputDepth() const;
  /// A patch holds what each group reads, one group after another.
  int64_t patchLength() const { return groups() * rowLength(); }

  /// Real patches of `input`, a tensor of `inputType`, as the rows of a matrix: all of them, or
  /// `most` that depend only on the shape and on `seed`. Padding reads as zero.
  Tensor patches(const Tensor &input, Type inputType, int64_t most, int64_t seed) const;
  /// Of the same patches, without making them.
  PatchMean meanPatch(const Tensor &input, Type inputType, int64_t most, int64_t seed) const;
  /// For each channel, the mean patch times its row of `weights`, a constant of the filter's shape.
  std::vector<double> meanProducts(Value weights, const PatchMean &mean) const;

private:
  Layer(Operation *op, ArrayRef<int64_t> filterShape) : op(op), filterShape(filterShape) {}

  Operation *op;
  Ints filterShape;
};

/// Weights as a matrix with a row for each channel. The channels are the first or the last axis.
Tensor toChannelRows(const Tensor &weights, int64_t axis);
Tensor fromChannelRows(const Tensor &rows, ArrayRef<int64_t> shape, int64_t axis);

} // namespace graphkiln::quantize
