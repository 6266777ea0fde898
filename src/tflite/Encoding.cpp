#include "tflite/Encoding.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

namespace graphkiln::tflite {
namespace {

constexpr size_t wordBytes = 4;

int64_t packedSize(DType type, int64_t count) { return ceilDiv(count, 8 / bitWidth(type)); }

/// A count, the offset of each string and of the end, and then the characters.
Bytes encodeStrings(const Tensor &tensor) {
  ArrayRef<StringRef> strings = tensor.values<StringRef>();
  uint64_t size = encodedSize(tensor);
  require(std::in_range<int32_t>(size), "a tensor of strings is larger than 2 GB");
  Bytes content = Bytes::allocate(size);
  char *word = content.mutableData();
  size_t offset = (strings.size() + 2) * wordBytes;
  llvm::support::endian::write32le(word, strings.size());
  for (StringRef string : strings) {
    llvm::support::endian::write32le(word += wordBytes, offset);
    llvm::copy(string, content.mutableData() + offset);
    offset += string.size();
  }
  llvm::support::endian::write32le(word + wordBytes, offset);
  return content;
}

Tensor decodeStrings(ArrayRef<int64_t> shape, const Bytes &content) {
  auto word = [&](size_t index) {
    return llvm::support::endian::read32le(content.slice(index * wordBytes, wordBytes).data());
  };
  std::vector<StringRef> strings;
  for (size_t i = 1, count = content.size() == 0 ? 0 : word(0); i <= count; ++i) {
    require(word(i) <= word(i + 1), "the offsets of its strings are out of order");
    strings.push_back(content.slice(word(i), word(i + 1) - word(i)).str());
  }
  return Tensor::fromStrings(shape, strings);
}

/// The first element takes the lowest bits.
Bytes pack(const Tensor &tensor) {
  size_t bits = bitWidth(tensor.dtype());
  Tensor packed = Tensor::zeros(DType::UInt8, packedSize(tensor.dtype(), tensor.size()));
  MutableArrayRef<uint8_t> out = packed.mutableValues<uint8_t>();
  for (auto [i, value] : llvm::enumerate(tensor.values<uint8_t>()))
    out[i * bits / 8] |= (value & llvm::maskTrailingOnes<unsigned>(bits)) << (i * bits % 8);
  return packed.bytes();
}

Tensor unpack(DType type, ArrayRef<int64_t> shape, const Bytes &content) {
  size_t bits = bitWidth(type);
  bool isSigned = !isUnsigned(type);
  Tensor tensor = Tensor::allocate(type, shape);
  const unsigned char *in = content.str().bytes_begin();
  for (auto [i, value] : llvm::enumerate(tensor.mutableValues<uint8_t>())) {
    unsigned field =
        (unsigned{in[i * bits / 8]} >> (i * bits % 8)) & llvm::maskTrailingOnes<unsigned>(bits);
    value = isSigned ? llvm::SignExtend32(field, bits) : field;
  }
  content.evict();
  return tensor;
}

} // namespace

uint64_t encodedSize(const Tensor &tensor) {
  if (bitWidth(tensor.dtype()) < 8)
    return packedSize(tensor.dtype(), tensor.size());
  if (tensor.dtype() != DType::String)
    return tensor.byteSize();
  uint64_t size = (tensor.size() + 2) * wordBytes;
  for (StringRef string : tensor.values<StringRef>())
    size += string.size();
  return size;
}

Bytes encode(const Tensor &tensor) {
  if (tensor.dtype() == DType::String)
    return encodeStrings(tensor);
  return bitWidth(tensor.dtype()) < 8 ? pack(tensor) : tensor.bytes();
}

Tensor decode(DType type, ArrayRef<int64_t> shape, const Bytes &content) {
  if (type == DType::String)
    return decodeStrings(shape, content);
  bool isPacked = bitWidth(type) < 8;
  int64_t needed =
      isPacked ? packedSize(type, product(shape)) : checkedMul(product(shape), bitWidth(type) / 8);
  // The runtime lets a buffer be longer than its tensor.
  require(std::cmp_greater_equal(content.size(), needed), type, shape, " needs ", needed,
          " bytes, but its buffer has ", content.size());
  if (type == DType::Bool)
    return Tensor(DType::UInt8, shape, content.slice(0, needed)).convertedTo(type);
  return isPacked ? unpack(type, shape, content) : Tensor(type, shape, content.slice(0, needed));
}

} // namespace graphkiln::tflite
