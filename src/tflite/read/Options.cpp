#include "tflite/read/ModelFile.h"

namespace graphkiln::tflite {
namespace {

/// A table that is verified field by field. Without one, the runtime takes every option as zero.
class OptionTable {
public:
  OptionTable(ModelFile &file, const schema::AnyTable *table)
      : file(file), table(reinterpret_cast<const flatbuffers::Table *>(table)),
        verifier(file.verifier()) {}

  template <typename T> T scalar(int slot, double fileDefault) const {
    if (!table)
      return 0;
    const uint8_t *field = table->GetAddressOf(flatbuffers::FieldIndexToOffset(slot));
    if (!field)
      return static_cast<T>(fileDefault);
    requireSound(field + sizeof(T) <= file.content().str().bytes_end());
    return llvm::support::endian::read<T>(field, llvm::endianness::little);
  }

  template <typename T> const flatbuffers::Vector<T> *list(int slot) const {
    if (!table)
      return nullptr;
    flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(slot);
    requireSound(table->VerifyOffset(verifier, field));
    const auto *vector = table->GetPointer<const flatbuffers::Vector<T> *>(field);
    requireSound(verifier.VerifyVector(vector));
    file.countCopied(sizeOf(vector));
    return vector;
  }

  void refuseFieldsFrom(size_t firstUnknown) const {
    if (table && hasFieldsFrom(*table, flatbuffers::FieldIndexToOffset(firstUnknown)))
      unsupported("it has an option that is newer than this version of graphkiln");
  }

private:
  static void requireSound(bool holds) { require(holds, "its options are damaged"); }

  ModelFile &file;
  const flatbuffers::Table *table;
  flatbuffers::Verifier verifier;
};

mlir::Attribute readField(mlir::Builder &builder, const OptionTable &table, const Field &field,
                          int slot) {
  using enum FieldKind;
  double absent = field.fileDefault;
  switch (field.kind) {
  case Bool: return builder.getBoolAttr(table.scalar<uint8_t>(slot, absent) != 0);
  case Byte: return builder.getI64IntegerAttr(table.scalar<int8_t>(slot, absent));
  case Int:
  case Subgraph: return builder.getI64IntegerAttr(table.scalar<int32_t>(slot, absent));
  case Long: return builder.getI64IntegerAttr(table.scalar<int64_t>(slot, absent));
  case Float: return builder.getF32FloatAttr(table.scalar<float>(slot, absent));
  case Ints:
  case Subgraphs:
    return builder.getDenseI64ArrayAttr(numbersOf<int64_t>(table.list<int32_t>(slot)));
  case Longs: return builder.getDenseI64ArrayAttr(numbersOf<int64_t>(table.list<int64_t>(slot)));
  case Floats: return builder.getDenseF32ArrayAttr(numbersOf<float>(table.list<float>(slot)));
  case String:
  case Blob: return builder.getStringAttr(textOf(table.list<char>(slot)));
  }
  llvm_unreachable("every kind is handled");
}

const schema::AnyTable *tableOf(const schema::Operator &op, const OptionLayout &layout) {
  if (layout.table == 0)
    return nullptr;
  if (layout.isLater)
    return op.later_options_kind() == layout.table ? op.later_options() : nullptr;
  return op.options_kind() == layout.table ? op.options() : nullptr;
}

} // namespace

mlir::NamedAttrList readOptions(MLIRContext *context, ModelFile &file, const schema::Operator &op,
                                const OptionLayout &layout) {
  OptionTable table(file, tableOf(op, layout));
  table.refuseFieldsFrom(layout.firstSlot + layout.fields.size());
  mlir::Builder builder(context);
  mlir::NamedAttrList attrs;
  int slot = layout.firstSlot;
  for (const Field &field : layout.fields)
    attrs.append(field.name, readField(builder, table, field, slot++));
  return attrs;
}

} // namespace graphkiln::tflite
