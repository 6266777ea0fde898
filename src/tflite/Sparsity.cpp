#include "tflite/Format.h"

#include "lite/Sparse.h"

namespace graphkiln::tflite {
namespace {

constexpr int8_t denseLevel = 0;
constexpr int8_t compressedLevel = 1;

SmallVector<int32_t, 6> readIndices(schema::Indices kind, const void *table) {
  require(table != nullptr, "a sparse level has no indices");
  switch (kind) {
  case schema::Indices::WideIndices:
    return numbersOf<int32_t>(static_cast<const schema::WideIndices *>(table)->values());
  case schema::Indices::ShortIndices:
    return numbersOf<int32_t>(static_cast<const schema::ShortIndices *>(table)->values());
  case schema::Indices::ByteIndices:
    return numbersOf<int32_t>(static_cast<const schema::ByteIndices *>(table)->values());
  default: unsupported("sparse indices of kind ", static_cast<int>(kind), " are not supported");
  }
}

mlir::DictionaryAttr readLevel(mlir::Builder &builder, const schema::SparseLevel &level) {
  if (level.format() == denseLevel)
    return builder.getDictionaryAttr(
        mlir::NamedAttribute("dense_size", builder.getI64IntegerAttr(level.dense_size())));
  if (level.format() != compressedLevel)
    unsupported("sparse format ", int{level.format()}, " is not supported");
  auto segments = readIndices(level.segments_type(), level.segments());
  auto indices = readIndices(level.indices_type(), level.indices());
  return builder.getDictionaryAttr({{"segments", builder.getDenseI32ArrayAttr(segments)},
                                    {"indices", builder.getDenseI32ArrayAttr(indices)}});
}

ArrayRef<int32_t> listIn(mlir::DictionaryAttr attrs, StringRef name) {
  auto list = attrs.getAs<mlir::DenseI32ArrayAttr>(name);
  require(static_cast<bool>(list), "a sparse tensor has no ", name);
  return list.asArrayRef();
}

/// In the narrowest type that holds them.
std::pair<schema::Indices, Offset<void>> writeIndices(FlatBufferBuilder &builder,
                                                      ArrayRef<int32_t> values) {
  if (llvm::all_of(values, std::in_range<uint8_t, int32_t>))
    return {schema::Indices::ByteIndices,
            schema::CreateByteIndices(builder, writeNumbers<uint8_t>(builder, values)).Union()};
  if (llvm::all_of(values, std::in_range<uint16_t, int32_t>))
    return {schema::Indices::ShortIndices,
            schema::CreateShortIndices(builder, writeNumbers<uint16_t>(builder, values)).Union()};
  return {schema::Indices::WideIndices,
          schema::CreateWideIndices(builder, writeNumbers<int32_t>(builder, values)).Union()};
}

Offset<schema::SparseLevel> writeLevel(FlatBufferBuilder &builder, mlir::DictionaryAttr level) {
  if (auto size = level.getAs<mlir::IntegerAttr>("dense_size"))
    return schema::CreateSparseLevel(builder, denseLevel, static_cast<int32_t>(size.getInt()));
  auto [segmentsKind, segments] = writeIndices(builder, listIn(level, "segments"));
  auto [indicesKind, indices] = writeIndices(builder, listIn(level, "indices"));
  return schema::CreateSparseLevel(builder, compressedLevel, 0, segmentsKind, segments, indicesKind,
                                   indices);
}

} // namespace

mlir::DictionaryAttr readSparsity(MLIRContext *context, const schema::Sparsity &sparsity) {
  mlir::Builder builder(context);
  SmallVector<mlir::Attribute> levels;
  for (const schema::SparseLevel *level : itemsOf(sparsity.levels()))
    levels.push_back(readLevel(builder, *level));
  auto order = numbersOf<int32_t>(sparsity.traversal_order());
  auto blockMap = numbersOf<int32_t>(sparsity.block_map());
  return builder.getDictionaryAttr({{"traversal_order", builder.getDenseI32ArrayAttr(order)},
                                    {"block_map", builder.getDenseI32ArrayAttr(blockMap)},
                                    {"levels", builder.getArrayAttr(levels)}});
}

Offset<schema::Sparsity> writeSparsity(FlatBufferBuilder &builder, lite::StoredOp stored) {
  auto sparsity = stored->getAttrOfType<mlir::DictionaryAttr>(lite::sparsityAttr);
  if (!sparsity)
    return {};
  std::vector<Offset<schema::SparseLevel>> levels;
  for (auto level : sparsity.getAs<mlir::ArrayAttr>("levels").getAsRange<mlir::DictionaryAttr>())
    levels.push_back(writeLevel(builder, level));
  auto order = writeNumbers<int32_t>(builder, listIn(sparsity, "traversal_order"));
  auto blockMap = writeNumbers<int32_t>(builder, listIn(sparsity, "block_map"));
  return schema::CreateSparsity(builder, order, blockMap, builder.CreateVector(levels));
}

} // namespace graphkiln::tflite
