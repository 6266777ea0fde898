#include "tflite/Format.h"

namespace graphkiln::tflite {
namespace {

int indexOf(mlir::Attribute symbol, const SubgraphIndices &subgraphs) {
  StringRef name = cast<mlir::FlatSymbolRefAttr>(symbol).getValue();
  auto found = subgraphs.find(name);
  require(found != subgraphs.end(), "there is no subgraph ", quote(name));
  return found->second;
}

/// Null for a scalar, which lies in the table itself.
Offset<void> writeList(FlatBufferBuilder &builder, FieldKind kind, mlir::Attribute attr,
                       const SubgraphIndices &subgraphs) {
  switch (kind) {
  case FieldKind::Ints:
    return writeNumbers<int32_t>(builder, cast<mlir::DenseI64ArrayAttr>(attr).asArrayRef()).Union();
  case FieldKind::Longs:
    return writeNumbers<int64_t>(builder, cast<mlir::DenseI64ArrayAttr>(attr).asArrayRef()).Union();
  case FieldKind::Floats:
    return writeNumbers<float>(builder, cast<mlir::DenseF32ArrayAttr>(attr).asArrayRef()).Union();
  case FieldKind::String: return writeText(builder, cast<mlir::StringAttr>(attr)).Union();
  case FieldKind::Blob: return writeBlob(builder, cast<mlir::StringAttr>(attr)).Union();
  case FieldKind::Subgraphs: {
    Ints indices;
    for (mlir::Attribute symbol : cast<mlir::ArrayAttr>(attr))
      indices.push_back(indexOf(symbol, subgraphs));
    return writeNumbers<int32_t>(builder, indices).Union();
  }
  default: return {};
  }
}

void addScalar(FlatBufferBuilder &builder, flatbuffers::voffset_t slot, const Field &field,
               mlir::Attribute attr, const SubgraphIndices &subgraphs) {
  auto add = [&]<typename T>(T value) {
    builder.AddElement<T>(slot, value, static_cast<T>(field.fileDefault));
  };
  auto number = [&] { return cast<mlir::IntegerAttr>(attr).getInt(); };
  switch (field.kind) {
  case FieldKind::Bool: return add(static_cast<int8_t>(cast<mlir::BoolAttr>(attr).getValue()));
  case FieldKind::Byte: return add(static_cast<int8_t>(number()));
  case FieldKind::Long: return add(number());
  case FieldKind::Float: return add(cast<mlir::FloatAttr>(attr).getValue().convertToFloat());
  case FieldKind::Subgraph: return add(indexOf(attr, subgraphs));
  default:
    require(std::in_range<int32_t>(number()), field.name, " cannot be ", number());
    return add(static_cast<int32_t>(number()));
  }
}

} // namespace

Offset<schema::AnyTable> writeOptions(FlatBufferBuilder &builder, Operation *op,
                                      const OptionLayout &layout,
                                      const SubgraphIndices &subgraphs) {
  if (layout.table == 0)
    return {};
  // A flatbuffer table cannot be open while what it points to is written.
  SmallVector<Offset<void>, 8> lists;
  for (const Field &field : layout.fields) {
    mlir::Attribute attr = op->getAttr(field.name);
    lists.push_back(attr ? writeList(builder, field.kind, attr, subgraphs) : Offset<void>());
  }
  flatbuffers::uoffset_t start = builder.StartTable();
  for (auto [i, field, list] : llvm::enumerate(layout.fields, lists)) {
    flatbuffers::voffset_t slot = flatbuffers::FieldIndexToOffset(layout.firstSlot + i);
    if (!list.IsNull())
      builder.AddOffset(slot, list);
    else if (mlir::Attribute attr = op->getAttr(field.name))
      addScalar(builder, slot, field, attr, subgraphs);
  }
  return builder.EndTable(start);
}

} // namespace graphkiln::tflite
