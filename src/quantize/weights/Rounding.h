#pragma once

#include "quantize/Grid.h"

namespace graphkiln::quantize {

/// How the integers of a weight tensor share scales. Zero points are always 0.
struct WeightFormat {
  DType storage = DType::Int8;
  /// The axis of the channels, which is the first or the last; -1 for one scale in all.
  int64_t axis = 0;
  /// If not 0, each run of this many along the last axis has a scale of its own.
  int64_t blockSize = 0;

  /// Only blockwise kernels take the most negative integer.
  float lowest() const { return -highest() - (blockSize != 0 ? 1.0F : 0.0F); }
  float highest() const { return storage == DType::Int4 ? 7 : 127; }

  auto operator<=>(const WeightFormat &) const = default;
};

struct QuantizedWeights {
  Tensor stored;
  Type type;
};

/// What is known of a layer's inputs. Without patches, each weight is rounded on its own.
struct LayerInputs {
  /// A float matrix with a patch in each row.
  Tensor patches;
  /// The least scale of each channel, if there is one.
  std::vector<double> leastScales;
};

QuantizedWeights quantizeWeights(MLIRContext *context, const Tensor &weights, WeightFormat format,
                                 const LayerInputs &inputs = {});

/// The bias of an integer layer: int32, or int64 beside 16-bit activations.
QuantizedWeights quantizeBias(MLIRContext *context, ArrayRef<float> bias, const Grid &input,
                              const Grid &weights);
/// The largest stored bias that leaves the accumulator room for the products.
inline double largestBias(const Grid &input) {
  return input.storage == DType::Int16 ? 0x1p40 : 0x1p30;
}

/// A matrix with a row for each channel and a column for each block. `importance` says what an
/// error costs in each column of `rows`.
Tensor chooseScales(const Tensor &rows, WeightFormat format, ArrayRef<float> importance,
                    ArrayRef<double> leastScales = {});
void roundToNearest(const Tensor &rows, const Tensor &scales, WeightFormat format,
                    const Tensor &stored);

/// Rounds a matrix one column at a time, and moves each error into the columns still to come, so
/// that the products with `patches` change least (GPTQ: Frantar and others, 2022). `scales` has a
/// column for each block of a row. Writes to `stored`.
void roundWithCompensation(const Tensor &rows, const Tensor &scales, WeightFormat format,
                           const Tensor &patches, const Tensor &stored);

/// The nearest integer within the format. Adding and subtracting 1.5 * 2^23 rounds without a call.
inline float nearestStep(float steps, float lowest, float highest) {
  constexpr float shifter = 0x1.8p23F;
  return (std::min(std::max(steps, lowest), highest) + shifter) - shifter;
}

} // namespace graphkiln::quantize
