#pragma once

// What the reader and the writer share.

#include "lite/InitialShape.h"
#include "lite/Ops.h"
#include "tflite/OptionLayout.h"
#include "tflite/Schema_generated.h"

#include "llvm/Support/Endian.h"

namespace graphkiln::tflite {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

constexpr uint32_t schemaVersion = 3;
constexpr int customOpcode = 32;
constexpr int compositeOpcode = 206;
constexpr int absentTensor = -1;
constexpr llvm::StringLiteral ownDescription = "graphkiln";
constexpr llvm::StringLiteral runtimeMetadata = "min_runtime_version";
/// Present in a file whose buffers follow the flatbuffer.
constexpr llvm::StringLiteral locationMetadata = "buffer_location";

/// On a recurrent op: the types of the tensors that only hold its inner scales.
constexpr llvm::StringLiteral intermediatesAttr = "intermediates";
/// On a function: the name of its subgraph in the file that it came from.
constexpr llvm::StringLiteral subgraphNameAttr = "lite.subgraph_name";
using lite::initialShapeAttr;
/// On an argument: a recurrent op updates it in place.
constexpr llvm::StringLiteral stateAttr = "lite.is_state";
/// On the module: the scales of blocks are stored as float32 instead of float16.
constexpr llvm::StringLiteral wideBlockScalesAttr = "lite.wide_block_scales";
/// On the module: an array of the metadata from before it had names.
constexpr llvm::StringLiteral unnamedMetadataAttr = "lite.unnamed_metadata";
/// On the module: bytes after the model that are no archive, and that nothing in it refers to.
constexpr llvm::StringLiteral trailerAttr = "lite.trailer";
/// On the module: it has custom ops, and a subgraph that only they can call has another number.
constexpr llvm::StringLiteral renumberedAttr = "lite.renumbered";
/// On the module: warnings about what a file written from it lacks, for whoever writes one.
constexpr llvm::StringLiteral lossesAttr = "lite.losses";
/// On an op: its version in the file that it came from, where that is higher than it needs.
constexpr llvm::StringLiteral statedVersionAttr = "lite.stated_version";

/// An absent vector is empty.
template <typename T> auto itemsOf(const flatbuffers::Vector<T> *vector) {
  using Iterator = flatbuffers::Vector<T>::const_iterator;
  return vector ? llvm::make_range(vector->begin(), vector->end())
                : llvm::make_range(Iterator(), Iterator());
}

template <typename T> size_t sizeOf(const flatbuffers::Vector<T> *vector) {
  return vector ? vector->size() : 0;
}

/// Copies, because old files do not align their vectors.
template <typename To, typename From>
SmallVector<To, 6> numbersOf(const flatbuffers::Vector<From> *vector) {
  SmallVector<To, 6> numbers(sizeOf(vector));
  for (auto [i, number] : llvm::enumerate(numbers))
    number = llvm::support::endian::read<From>(vector->Data() + i * sizeof(From),
                                               llvm::endianness::little);
  return numbers;
}

template <typename T> StringRef textOf(const flatbuffers::Vector<T> *vector) {
  return vector ? StringRef(reinterpret_cast<const char *>(vector->Data()), vector->size()) : "";
}

/// Refuses a number that `To` cannot hold.
template <typename To, typename Range>
Offset<flatbuffers::Vector<To>> writeNumbers(FlatBufferBuilder &builder, const Range &numbers) {
  SmallVector<To, 8> narrowed;
  for (auto number : numbers) {
    if constexpr (std::integral<To>)
      require(std::in_range<To>(number), int64_t{number}, " is too large for a .tflite file");
    narrowed.push_back(static_cast<To>(number));
  }
  return builder.CreateVector(narrowed.data(), narrowed.size());
}

inline Offset<flatbuffers::String> writeText(FlatBufferBuilder &builder, StringRef content) {
  return builder.CreateString(content.data(), content.size());
}

/// Aligned, since the bytes are often a buffer with a layout of its own.
inline Offset<flatbuffers::Vector<uint8_t>> writeBlob(FlatBufferBuilder &builder,
                                                      StringRef content) {
  builder.ForceVectorAlignment(content.size(), 1, alignof(uint64_t));
  return builder.CreateVector(content.bytes_begin(), content.size());
}

// These convert between the tables of a sparse tensor and the attribute that lite/Sparse.h
// describes.
mlir::DictionaryAttr readSparsity(MLIRContext *context, const schema::Sparsity &sparsity);
/// Null if the constant is not sparse.
Offset<schema::Sparsity> writeSparsity(FlatBufferBuilder &builder, lite::StoredOp stored);

using SubgraphIndices = llvm::StringMap<int>;

/// The table of an op's options, or null if it has none.
Offset<schema::AnyTable> writeOptions(FlatBufferBuilder &builder, Operation *op,
                                      const OptionLayout &layout, const SubgraphIndices &subgraphs);

} // namespace graphkiln::tflite
