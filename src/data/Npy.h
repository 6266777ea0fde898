#pragma once

#include "data/Arrays.h"

namespace graphkiln::data {

constexpr llvm::StringLiteral npyMagic = "\x93NUMPY";
constexpr llvm::StringLiteral npySuffix = ".npy";

/// Leaves the stream at the first element. Refuses an array that the stream is too short for.
ArrayLayout readNpyHeader(ZipStream &stream);
/// Reads enough elements for `shape`, and gives them in row-major order.
Tensor readNpyElements(ZipStream &stream, const ArrayLayout &layout, ArrayRef<int64_t> shape);

/// The header of an .npy file, and its elements.
std::pair<std::string, Bytes> encodeNpy(const Tensor &tensor);

} // namespace graphkiln::data
