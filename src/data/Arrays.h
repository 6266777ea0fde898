#pragma once

// NumPy's .npy and .npz files.

#include "data/Zip.h"
#include "support/Tensor.h"

namespace graphkiln::data {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};
using NamedTensors = std::vector<NamedTensor>;

/// How the elements of an array lie in its file.
struct ArrayLayout {
  DType dtype = DType::Float32;
  Ints shape;
  int64_t itemBytes = 0;
  bool isBigEndian = false;
  bool isColumnMajor = false;
  /// Strings of four bytes a character, which become UTF-8.
  bool isUnicode = false;
};

/// An array in a file, of which only the header has been read. Errors name the file and the array.
class StoredArray {
public:
  StoredArray(ZipMember member, std::string label);
  /// One that is in memory already.
  StoredArray(const Tensor &tensor) : layout{tensor.dtype(), Ints(tensor.shape())}, held(tensor) {}

  /// The key in an .npz file; empty for an .npy file.
  const std::string &name() const { return member.name; }
  DType dtype() const { return layout.dtype; }
  ArrayRef<int64_t> shape() const { return layout.shape; }
  Tensor load() const;

private:
  friend class RowReader;
  ZipMember member;
  std::string label;
  ArrayLayout layout;
  Tensor held;
};

/// Reads an array along its first axis, holding no more of it than was asked for. Only an array in
/// Fortran order is held whole. Make another reader to start again.
class RowReader {
public:
  /// Refuses a scalar.
  explicit RowReader(const StoredArray &array);
  int64_t rowsLeft() const { return array.shape().front() - nextRow; }
  /// The next `count` rows, or as many as are left, as a tensor of the array's rank.
  Tensor read(int64_t count);

private:
  StoredArray array;
  ZipStream stream;
  Tensor whole;
  int64_t nextRow = 0;
};

/// The arrays of an .npz file in their order, or the one of an .npy file; recognised by content.
std::vector<StoredArray> openArrays(const std::string &path);
std::vector<StoredArray> openArrays(const Bytes &content, StringRef label);
NamedTensors loadArrays(const std::string &path);

/// Types that NumPy lacks are widened: bfloat16 to float32, and narrow integers to a byte.
void saveNpz(const std::string &path, const NamedTensors &arrays);

constexpr llvm::StringLiteral npyMagic = "\x93NUMPY";
constexpr llvm::StringLiteral npySuffix = ".npy";

/// Leaves the stream at the first element. Refuses an array that the stream is too short for.
ArrayLayout readNpyHeader(ZipStream &stream);
/// Reads enough elements for `shape`, and gives them in row-major order.
Tensor readNpyElements(ZipStream &stream, const ArrayLayout &layout, ArrayRef<int64_t> shape);

/// The header of an .npy file, and its elements.
std::pair<std::string, Bytes> encodeNpy(const Tensor &tensor);

} // namespace graphkiln::data
