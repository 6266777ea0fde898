#pragma once

// What several families of lowerings share.

#include "decompose/array/Axes.h"
#include "decompose/array/StridedSlice.h"
#include "decompose/nn/Window.h"
#include "import/onnx/Lowering.h"
#include "import/onnx/Session.h"

namespace graphkiln::onnx {

using namespace lite;
using array::holdsSizes;
using array::saturatedToInt32;
using array::vectorOf;
using nn::knownSize;

inline Value toFloat(Builder &b, Value x) { return b.cast(x, DType::Float32); }
inline Value toInt32(Builder &b, Value x) { return b.cast(x, DType::Int32); }
inline Value toInt64(Builder &b, Value x) { return b.cast(x, DType::Int64); }

/// These two leave out an op that would change nothing.
Value scaled(Builder &b, Value x, double factor);
Value plusOptional(Builder &b, Value x, Value offset);

/// One element of a vector as a scalar, which is a constant if shape arithmetic tells it.
Value elementAt(Builder &b, Value vector, int64_t index);
/// Refuses a vector whose length is not known.
Values elementsOfVector(Builder &b, Value vector);

/// Counted from the start. Refuses an axis that is named twice.
Ints normalizedAxes(ArrayRef<int64_t> axes, int64_t rank);
/// Shapes a vector so that it broadcasts along the channels of `like`.
Value alongChannels(Builder &b, Value vector, Value like);
void requireRank(Value value, int64_t rank, StringRef what);

// Casts of strings, which the runtime can do only by a table.
Value asStrings(Builder &b, Value x);
Value parsedNumbers(Builder &b, Value strings, DType type);

// Float layers that their quantised forms share. Each reads its attributes from the node.

/// Reads `strides`, `dilations`, `pads` and `auto_pad`.
nn::Window windowOf(const Node &node, int64_t spatialRank);
/// Refuses a tensor that is not [batch, channels, spatial...].
int64_t spatialRankOf(Value x);
/// The filter's spatial sizes, checked against `kernel_shape`.
Ints kernelOf(const Node &node, Value x, Value filter);
int64_t groupsOf(const Node &node, StringRef name);

/// `bias` and `addend` may be null.
Value convolve(const Node &node, Builder &b, Value x, Value filter, Value bias);
Value gemm(const Node &node, Builder &b, Value lhs, Value rhs, Value addend);
Value averagePool(const Node &node, Builder &b, Value x);
Value globalAveragePool(Builder &b, Value x);

/// An activation that is an op of its own, and that a recurrent layer may also name.
struct ActivationKind {
  StringRef name;
  Value (*apply)(Builder &b, Value x, double alpha, double beta);
  /// The defaults of the parameters that it has.
  std::optional<float> alpha = {}, beta = {};
};

/// Takes any case of the name. Refuses an unknown one.
const ActivationKind &activationNamed(StringRef name);

} // namespace graphkiln::onnx
