#pragma once

#include "support/Tensor.h"

namespace graphkiln::tf {

/// TensorFlow's number for an element type. Only those that the code speaks of are named.
enum class DataType : int32_t { // NOLINT(performance-enum-size): holds any number from a file.
  Invalid = 0,
  Float = 1,
  Int32 = 3,
  String = 7,
  Bool = 10,
  Half = 19,
  Resource = 20,
};

/// A reference type becomes the type that it refers to.
DataType dataTypeNumbered(int32_t number);
/// Python's spelling, such as `float32` or `qint8`.
std::string spellingOf(DataType type);
std::optional<DataType> dataTypeSpelled(StringRef spelling);

/// How the elements are stored. Refuses a type that we do not know.
DType storageOf(DataType type);
DataType dataTypeStoredAs(DType type);

/// The type that LiteRT computes with instead. Warns when that loses precision or was not asked
/// for.
DType narrowed(DType type);

} // namespace graphkiln::tf
