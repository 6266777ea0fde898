#pragma once

// Arithmetic with a decoder's matrices. Activations are float32, with a token in each row.

#include "eval/MatrixProduct.h"
#include "import/decoder/Decoder.h"
#include "quantize/weights/Compensation.h"

namespace graphkiln::language {

using decoder::Block;
using decoder::Decoder;
using decoder::Matrix;
using decoder::Role;
using eval::rowsOf;

MutableArrayRef<float> rowOf(const Tensor &matrix, int64_t row);
/// In parallel, where that pays.
void forEachRow(const Tensor &matrix, function_ref<void(int64_t row)> body);

/// Some rows of the weights that a matrix stands for.
Tensor realRows(const Matrix &matrix, int64_t first, int64_t count);
/// Visits all of them, a few megabytes at a time.
void forEachPart(const Matrix &matrix, function_ref<void(int64_t first, const Tensor &rows)> visit);

/// What a kernel with integer weights makes of its inputs.
Tensor asKernelReads(const Tensor &x);
/// The linear layer, as the runtime computes it.
Tensor project(const Matrix &matrix, const Tensor &x);

struct Guidance {
  /// Without it, each weight goes to its nearest integer.
  const quantize::Compensation *compensation = nullptr;
  /// See `Compensation::round`.
  Tensor shortfall;
};
Matrix rounded(const Matrix &matrix, quantize::WeightFormat format, const Guidance &guidance = {});

} // namespace graphkiln::language
