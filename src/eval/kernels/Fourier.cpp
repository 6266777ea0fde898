#include "eval/kernels/RealValues.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

using Complex = std::complex<double>;

/// Transforms in place each line along the last axis, whose length is a power of two.
void transformLines(const Tensor &lines) {
  auto length = static_cast<uint64_t>(lines.dim(-1));
  if (length == 1)
    return;
  std::vector<Complex> roots(length / 2);
  for (auto [i, root] : llvm::enumerate(roots))
    root = std::polar(1.0,
                      -2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length));
  MutableArrayRef<Complex> values = lines.mutableValues<Complex>();
  for (Complex *line = values.begin(); line != values.end(); line += length) {
    for (uint64_t i = 0; i < length; ++i)
      if (uint64_t mirrored = llvm::reverseBits(i) >> (64 - std::countr_zero(length)); i < mirrored)
        std::swap(line[i], line[mirrored]);
    for (uint64_t half = 1; half < length; half *= 2)
      for (uint64_t start = 0; start < length; start += 2 * half)
        for (uint64_t i = start; i < start + half; ++i) {
          Complex turned = line[i + half] * roots[(i - start) * (length / 2 / half)];
          line[i + half] = line[i] - turned;
          line[i] += turned;
        }
  }
}

void rfft2d(const KernelCall &call) {
  Tensor input = floatInput(call, 0).convertedTo(DType::Float64);
  Ints lengths = call.inputs[1].toInts();
  if (!llvm::all_of(lengths, llvm::isPowerOf2_64))
    unsupported("the lengths ", lengths, " of a Fourier transform are not powers of two");
  int64_t batch = product(input.shape().drop_back(2));
  int64_t rows = std::min(input.dim(-2), lengths[0]), columns = std::min(input.dim(-1), lengths[1]);
  Tensor parts = Tensor::zeros(DType::Float64, {batch, lengths[0], lengths[1], 2});
  copy(View(input.reshaped({batch, input.dim(-2), input.dim(-1), 1}))
           .take(1, 0, rows)
           .take(2, 0, columns),
       View(parts).take(1, 0, rows).take(2, 0, columns).take(3, 0, 1));

  Tensor grid(DType::Complex128, parts.shape().drop_back(), parts.bytes());
  transformLines(grid);
  grid = materialize(View(grid).take(2, 0, lengths[1] / 2 + 1).permute({0, 2, 1}));
  transformLines(grid);
  grid = transposedMatrices(grid);
  llvm::transform(grid.values<Complex>(),
                  call.allocate().mutableValues<std::complex<float>>().begin(),
                  [](Complex value) { return std::complex<float>(value); });
}

const Kernels fourierKernels = {kernelFor<lite::Rfft2dOp>(rfft2d)};

} // namespace
} // namespace graphkiln::eval
