#include "import/tf/format/DataType.h"

#include "support/Job.h"

namespace graphkiln::tf {
namespace {

struct Row {
  int32_t number;
  DType storage;
  /// Where it is not the name of the storage.
  const char *spelling = nullptr;
};

constexpr Row rows[] = {
    {1, DType::Float32},
    {2, DType::Float64},
    {3, DType::Int32},
    {4, DType::UInt8},
    {5, DType::Int16},
    {6, DType::Int8},
    {7, DType::String},
    {8, DType::Complex64},
    {9, DType::Int64},
    {10, DType::Bool},
    {14, DType::BFloat16},
    {17, DType::UInt16},
    {18, DType::Complex128},
    {19, DType::Float16},
    {20, DType::Resource},
    {21, DType::Variant},
    {22, DType::UInt32},
    {23, DType::UInt64},
    {11, DType::Int8, "qint8"},
    {12, DType::UInt8, "quint8"},
    {13, DType::Int32, "qint32"},
    {15, DType::Int16, "qint16"},
    {16, DType::UInt16, "quint16"},
};

const Row *rowOf(DataType type) {
  const Row *row = llvm::find_if(rows, [&](const Row &r) { return DataType{r.number} == type; });
  return row == std::end(rows) ? nullptr : row;
}

} // namespace

DataType dataTypeNumbered(int32_t number) {
  constexpr int32_t referenceOffset = 100;
  return DataType{number > referenceOffset ? number - referenceOffset : number};
}

std::string spellingOf(DataType type) {
  const Row *row = rowOf(type);
  if (!row)
    return text("type", static_cast<int32_t>(type));
  return row->spelling ? row->spelling : nameOf(row->storage).str();
}

std::optional<DataType> dataTypeSpelled(StringRef spelling) {
  for (const Row &row : rows)
    if (spelling == (row.spelling ? StringRef(row.spelling) : nameOf(row.storage)))
      return DataType{row.number};
  return {};
}

DType storageOf(DataType type) {
  const Row *row = rowOf(type);
  if (!row)
    unsupported("TensorFlow's data type ", static_cast<int32_t>(type), " is not supported");
  return row->storage;
}

DataType dataTypeStoredAs(DType type) {
  const Row *row = llvm::find_if(rows, [&](const Row &r) { return r.storage == type; });
  require(row != std::end(rows), "TensorFlow has no type for ", type);
  return DataType{row->number};
}

DType narrowed(DType type) {
  switch (type) {
  case DType::Float64:
  case DType::BFloat16:
    warn(text(type, " is converted to float32, as LiteRT has almost no kernels for it"));
    return DType::Float32;
  case DType::Complex128:
    warn("complex128 is converted to complex64, as LiteRT has almost no kernels for it");
    return DType::Complex64;
  case DType::Float16: return DType::Float32;
  default: return type;
  }
}

} // namespace graphkiln::tf
