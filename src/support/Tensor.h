#pragma once

#include "support/Arithmetic.h"
#include "support/Bytes.h"
#include "support/DType.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"

#include <vector>

namespace graphkiln {

/// A dense row-major array. Copies share their bytes, so only its maker writes to one.
/// Quantisation is no part of it: that lives in the IR's types.
class Tensor {
public:
  /// An absent tensor.
  Tensor() = default;
  /// Shares `bytes`, unless they are misaligned for the type. Refuses a size that does not fit.
  Tensor(DType type, ArrayRef<int64_t> shape, Bytes bytes);

  static Tensor allocate(DType type, ArrayRef<int64_t> shape);
  static Tensor zeros(DType type, ArrayRef<int64_t> shape);
  /// These two convert to `type`. A single value fills the whole shape.
  static Tensor fromInts(DType type, ArrayRef<int64_t> shape, ArrayRef<int64_t> values);
  static Tensor fromDoubles(DType type, ArrayRef<int64_t> shape, ArrayRef<double> values);
  static Tensor fromStrings(ArrayRef<int64_t> shape, ArrayRef<StringRef> values);
  template <typename T> static Tensor from(ArrayRef<int64_t> shape, ArrayRef<T> values) {
    StringRef content(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T));
    return {dtypeFor<T>(), shape, Bytes::copyOf(content)};
  }

  explicit operator bool() const { return present; }
  DType dtype() const { return type; }
  ArrayRef<int64_t> shape() const { return dims; }
  int64_t rank() const { return static_cast<int64_t>(dims.size()); }
  /// A negative axis counts from the end.
  int64_t dim(int64_t axis) const { return dims[normalizeAxis(axis, rank())]; }
  int64_t size() const { return count; }
  const Bytes &bytes() const { return storage; }
  size_t byteSize() const { return storage.size(); }

  /// The elements. `T` must have their size; strings are `StringRef`s.
  template <typename T> ArrayRef<T> values() const { return mutableValues<T>(); }
  template <typename T> MutableArrayRef<T> mutableValues() const {
    require(sizeof(T) == elementSize(type), "a tensor of ", type, " is read as another type");
    return {reinterpret_cast<T *>(storage.mutableData()), static_cast<size_t>(count)};
  }

  Ints toInts() const;
  std::vector<double> toDoubles() const;
  /// The value of every element, if there are any and they are equal numbers.
  std::optional<double> splatValue() const;

  Tensor reshaped(ArrayRef<int64_t> shape) const { return {type, shape, storage}; }
  /// Converts numbers as C++ does, except that floats saturate at an integer type's limits.
  Tensor convertedTo(DType target) const;

  /// Same type, shape and bits.
  bool operator==(const Tensor &other) const;
  /// Samples a large tensor rather than reading all of it.
  friend llvm::hash_code hash_value(const Tensor &tensor);

private:
  Bytes storage;
  Ints dims;
  int64_t count = 0;
  DType type = DType::Float32;
  bool present = false;
};

/// A hash of the length and of some evenly spread parts.
llvm::hash_code sampledHash(StringRef content);

} // namespace graphkiln
