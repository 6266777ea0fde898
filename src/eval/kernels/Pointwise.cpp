#include "eval/kernels/Convolver.h"

#include "eval/kernels/RealValues.h"
#include "eval/kernels/Transposition.h"

#ifdef __x86_64__
#define GRAPHKILN_WIDE_TARGET __attribute__((target("avx512f")))
#else
#define GRAPHKILN_WIDE_TARGET
#endif

namespace graphkiln::eval {
namespace {

constexpr int64_t wideLanes = 16;
constexpr int64_t panelChannels = 2 * wideLanes;
constexpr int64_t rowsOfPart = 24;
constexpr int64_t channelsOfPart = 5 * panelChannels;

using WideFloats = float __attribute__((ext_vector_type(wideLanes)));

/// Some rows of the input, and one panel.
struct PointwiseTile {
  const float *input;
  const float *panel;
  float *output;
  int64_t depth, outputStride, channels;
  float low, high;
};

template <int Rows, int Vectors>
GRAPHKILN_WIDE_TARGET void multiplyTile(const PointwiseTile &tile) {
  const auto *weights = reinterpret_cast<const WideFloats *>(tile.panel);
  WideFloats sums[Rows][Vectors];
#pragma unroll
  for (int i = 0; i < Rows * Vectors; ++i)
    sums[i / Vectors][i % Vectors] = weights[i % Vectors];
  for (int64_t k = 0; k < tile.depth; ++k) {
    weights += panelChannels / wideLanes;
#pragma unroll
    for (int i = 0; i < Rows * Vectors; ++i) {
      WideFloats x = tile.input[i / Vectors * tile.depth + k];
      WideFloats &sum = sums[i / Vectors][i % Vectors];
      sum = __builtin_elementwise_fma(x, weights[i % Vectors], sum);
    }
  }
  WideFloats low = tile.low, high = tile.high;
#pragma unroll
  for (int i = 0; i < Rows * Vectors; ++i) {
    WideFloats sum = sums[i / Vectors][i % Vectors];
    sum = sum < low ? low : sum > high ? high : sum;
    int64_t first = i % Vectors * wideLanes;
    float *output = tile.output + i / Vectors * tile.outputStride + first;
    if (tile.channels - first >= wideLanes)
      std::memcpy(output, &sum, sizeof sum);
    else
      std::memcpy(output, &sum, (tile.channels - first) * sizeof(float));
  }
}

/// Returns the number of rows.
template <int Rows> int64_t multiplyRows(const PointwiseTile &tile) {
  tile.channels > wideLanes ? multiplyTile<Rows, 2>(tile) : multiplyTile<Rows, 1>(tile);
  return Rows;
}

} // namespace

bool PointwiseProduct::suits(const ConvolutionSpec &spec) {
#ifdef __x86_64__
  auto isPlain = [](const WindowAxis &axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.before == 0 && axis.after == 0;
  };
  return __builtin_cpu_supports("avx512f") && spec.groups == 1 && isPlain(spec.y) &&
         isPlain(spec.x) && spec.filter.dim(0) >= wideLanes;
#else
  return false;
#endif
}

PointwiseProduct::PointwiseProduct(const KernelCall &call, const ConvolutionSpec &spec)
    : depth(spec.filter.dim(3)), channels(spec.filter.dim(0)) {
  auto [low, high] = clampRange(spec.activation);
  bounds = {low, high};
  int64_t padded = llvm::divideCeilSigned(channels, panelChannels) * panelChannels;
  panels = call.temporary(DType::Float32, padded * (depth + 1)).bytes();
  auto *next = reinterpret_cast<uint32_t *>(panels.mutableData());
  for (int64_t first = 0; first < channels; first += panelChannels) {
    int64_t count = std::min(panelChannels, channels - first);
    std::fill_n(next, panelChannels * (count < panelChannels ? depth + 1 : 1), 0);
    if (spec.bias)
      llvm::copy(spec.bias.values<uint32_t>().slice(first, count), next);
    const uint32_t *rows = spec.filter.values<uint32_t>().data() + first * depth;
    transposeStrip<uint32_t>({rows, depth, next + panelChannels, panelChannels}, depth, count);
    next += panelChannels * (depth + 1);
  }
}

int64_t PointwiseProduct::partsFor(int64_t rows) const {
  return llvm::divideCeilSigned(rows, rowsOfPart) *
         llvm::divideCeilSigned(channels, channelsOfPart);
}

void PointwiseProduct::runPart(int64_t part, int64_t rows, const float *input,
                               float *output) const {
  int64_t partsOfRows = llvm::divideCeilSigned(rows, rowsOfPart);
  int64_t row = part % partsOfRows * rowsOfPart, rowEnd = std::min(rows, row + rowsOfPart);
  int64_t begin = part / partsOfRows * channelsOfPart,
          end = std::min(channels, begin + channelsOfPart);
  for (int64_t done = 0; row < rowEnd; row += done) {
    for (int64_t first = begin; first < end; first += panelChannels) {
      PointwiseTile tile{input + row * depth,
                         reinterpret_cast<const float *>(panels.data()) + first * (depth + 1),
                         output + row * channels + first,
                         depth,
                         channels,
                         end - first,
                         bounds.first,
                         bounds.second};
      done = rowEnd - row >= 12  ? multiplyRows<12>(tile)
             : rowEnd - row >= 4 ? multiplyRows<4>(tile)
                                 : multiplyRows<1>(tile);
    }
  }
}

} // namespace graphkiln::eval
