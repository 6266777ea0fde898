#include "import/onnx/format/TensorLoader.h"

#include "import/onnx/format/ElementTypes.h"
#include "support/Limits.h"
#include "support/Protobuf.h"

namespace graphkiln::onnx {
namespace {

/// A `TensorProto`, which keeps its values in one of several fields.
struct TensorFields {
  DType type = DType::Float32;
  Ints shape;
  std::optional<StringRef> raw;
  /// Runs of floats or doubles.
  SmallVector<StringRef, 1> reals;
  SmallVector<int64_t> integers;
  SmallVector<StringRef> strings;
  bool isExternal = false;
  std::map<StringRef, StringRef> external;
};

TensorFields parseTensor(StringRef message) {
  enum : uint8_t { Dims = 1, Type, Segment, Floats, Int32s, Strings, Int64s };
  enum : uint8_t { Raw = 9, Doubles, UInt64s, ExternalEntry = 13, DataLocation };
  enum : uint8_t { Key = 1, Content = 2 };
  TensorFields fields;
  int64_t type = 0;
  forEachField(message, [&](const Field &field) {
    switch (field.number()) {
    case Dims: field.appendIntegers(fields.shape); break;
    case Type: type = field.integer(); break;
    case Segment: unsupported("tensors stored in segments are not supported");
    case Floats: fields.reals.push_back(field.fixedWidthBytes(sizeof(float))); break;
    case Doubles: fields.reals.push_back(field.fixedWidthBytes(sizeof(double))); break;
    case Int32s:
    case Int64s:
    case UInt64s: field.appendIntegers(fields.integers); break;
    case Strings: fields.strings.push_back(field.bytes()); break;
    case Raw: fields.raw = field.bytes(); break;
    case DataLocation: fields.isExternal = field.integer() != 0; break;
    case ExternalEntry:
      fields.external[bytesField(field.bytes(), Key)] = bytesField(field.bytes(), Content);
      break;
    default: break;
    }
  });
  fields.type = dtypeNumbered(type);
  require(llvm::all_of(fields.shape, [](int64_t size) { return size >= 0; }), "its shape ",
          fields.shape, " has a negative size");
  return fields;
}

struct SparseFields {
  StringRef values, indices;
  Ints shape;
};

SparseFields parseSparse(StringRef message) {
  enum : uint8_t { Values = 1, Indices, Dims };
  SparseFields fields{bytesField(message, Values), bytesField(message, Indices), {}};
  forEachField(message, [&](const Field &field) {
    if (field.number() == Dims)
      field.appendIntegers(fields.shape);
  });
  return fields;
}

bool isPacked(DType type) { return type == DType::Int4 || type == DType::UInt4; }

int64_t storedSize(DType type, ArrayRef<int64_t> shape) {
  int64_t count = product(shape);
  return isPacked(type) ? ceilDiv(count, 2)
                        : checkedMul(count, static_cast<int64_t>(elementSize(type)));
}

/// Each number holds the bits of one element, or of two packed ones.
Bytes lowBytesOf(ArrayRef<int64_t> integers, size_t width) {
  Bytes bytes = Bytes::allocate(integers.size() * width);
  for (auto [index, integer] : llvm::enumerate(integers))
    std::memcpy(bytes.mutableData() + index * width, &integer, std::min(width, sizeof(integer)));
  return bytes;
}

Tensor unpackNibbles(DType type, ArrayRef<int64_t> shape, StringRef packed) {
  Tensor result = Tensor::allocate(type, shape);
  int signBit = type == DType::Int4 ? 8 : 0;
  for (auto [index, element] : llvm::enumerate(result.mutableValues<int8_t>())) {
    int nibble = (packed.bytes_begin()[index / 2] >> (index % 2 * 4)) & 15;
    element = static_cast<int8_t>((nibble ^ signBit) - signBit);
  }
  return result;
}

Tensor fromStoredBytes(DType type, ArrayRef<int64_t> shape, Bytes bytes) {
  int64_t expected = storedSize(type, shape);
  require(std::cmp_equal(bytes.size(), expected), type, " of shape ", shape, " needs ", expected,
          " bytes, but has ", bytes.size());
  if (isPacked(type))
    return unpackNibbles(type, shape, bytes.str());
  // Any byte but 0 means true, while C++ allows only 1.
  if (type == DType::Bool)
    return Tensor(DType::UInt8, shape, std::move(bytes)).convertedTo(DType::Bool);
  return {type, shape, std::move(bytes)};
}

/// `indices` holds a flat position or a row of coordinates for each value.
int64_t flatPosition(ArrayRef<int64_t> indices, ArrayRef<int64_t> extents) {
  int64_t position = 0;
  for (auto [index, extent] : llvm::zip_equal(indices, extents)) {
    require(index >= 0 && index < extent, "a sparse index is out of range");
    position = position * extent + index;
  }
  return position;
}

/// Reading a weight also maps the pages around it, which its own eviction misses.
Bytes rangeOf(const Bytes &file, uint64_t offset, uint64_t length) {
  constexpr uint64_t smallestWeight = 64 << 10;
  if (length >= smallestWeight)
    file.evict();
  return file.slice(offset, length);
}

} // namespace

Tensor TensorLoader::load(const StoredTensor &stored) {
  try {
    return stored.isSparse ? loadSparse(stored.message) : loadDense(stored.message);
  } catch (const Error &error) {
    throw error.within(stored.name.empty() ? "its tensor" : text("tensor ", quote(stored.name)));
  }
}

std::pair<DType, Ints> TensorLoader::typeAndShape(const StoredTensor &stored) {
  if (stored.isSparse) {
    SparseFields fields = parseSparse(stored.message);
    return {parseTensor(fields.values).type, fields.shape};
  }
  TensorFields fields = parseTensor(stored.message);
  return {fields.type, fields.shape};
}

Tensor TensorLoader::loadDense(StringRef message) {
  TensorFields fields = parseTensor(message);
  if (fields.type == DType::String) {
    require(std::ssize(fields.strings) == product(fields.shape), "it has ",
            counted(fields.strings.size(), "string"), " for shape ", fields.shape);
    return Tensor::fromStrings(fields.shape, fields.strings);
  }
  Bytes bytes;
  if (fields.isExternal)
    bytes = externalData(fields.external, storedSize(fields.type, fields.shape));
  else if (fields.raw)
    bytes = rangeOfModel(*fields.raw);
  else if (fields.reals.size() == 1)
    bytes = rangeOfModel(fields.reals.front());
  else if (!fields.reals.empty())
    bytes = Bytes::copyOf(llvm::join(fields.reals, ""));
  else
    bytes = lowBytesOf(fields.integers, elementSize(fields.type));
  return fromStoredBytes(fields.type, fields.shape, std::move(bytes));
}

Tensor TensorLoader::loadSparse(StringRef message) {
  SparseFields fields = parseSparse(message);
  Tensor values = loadDense(fields.values);
  Tensor indices = loadDense(fields.indices);
  require(values.dtype() != DType::String, "sparse strings are not supported");
  require(std::cmp_less_equal(storedSize(values.dtype(), fields.shape), limits::foldedBytes),
          "a sparse tensor of shape ", fields.shape, " is too large to store densely");
  Tensor result = Tensor::zeros(values.dtype(), fields.shape);

  Ints extents = indices.rank() == 1 ? Ints{result.size()} : fields.shape;
  Ints coordinates = indices.toInts();
  require(coordinates.size() == values.size() * extents.size(),
          "its sparse indices do not match its values");
  size_t width = elementSize(values.dtype());
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t position =
        flatPosition(ArrayRef(coordinates).slice(i * extents.size(), extents.size()), extents);
    std::memcpy(result.bytes().mutableData() + position * width, values.bytes().data() + i * width,
                width);
  }
  return result;
}

Bytes TensorLoader::externalData(const std::map<StringRef, StringRef> &entries,
                                 uint64_t expectedSize) {
  auto number = [&](StringRef key, uint64_t fallback) {
    auto entry = entries.find(key);
    uint64_t value = fallback;
    if (entry != entries.end() && entry->second.getAsInteger(10, value))
      refuse("its external ", key, ' ', quote(entry->second), " is not a number of bytes");
    return value;
  };
  auto location = entries.find("location");
  require(location != entries.end(), "its external data has no location");
  StringRef path = location->second;
  if (!externalFiles.contains(path))
    externalFiles.emplace(path, files.read(path));

  const Bytes &file = externalFiles.at(path);
  uint64_t offset = number("offset", 0);
  uint64_t length = number("length", expectedSize);
  require(offset <= file.size() && length <= file.size() - offset, "its data lies past the end of ",
          quote(path));
  return rangeOf(file, offset, length);
}

Bytes TensorLoader::rangeOfModel(StringRef range) const {
  return rangeOf(model.file, range.data() - model.file.data(), range.size());
}

} // namespace graphkiln::onnx
