#include "data/Arrays.h"
#include "support/Limits.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

namespace graphkiln::data {
namespace {

constexpr int64_t unicodeBytes = 4;

/// NumPy's code without the byte order, such as `f4`; empty for a type that it lacks.
std::string typeCode(DType type) {
  if (type == DType::Bool)
    return "b1";
  if (isComplex(type))
    return text('c', elementSize(type));
  if (isInteger(type))
    return text(isUnsigned(type) ? 'u' : 'i', elementSize(type));
  bool isIeee = type == DType::Float16 || type == DType::Float32 || type == DType::Float64;
  return isIeee ? text('f', elementSize(type)) : "";
}

/// What follows a key in the header, which is a Python dictionary.
StringRef valueOf(StringRef header, StringRef key) {
  size_t position = header.find(key);
  require(position != StringRef::npos, "its header has no ", key);
  return header.drop_front(position).split(':').second.ltrim();
}

void parseType(StringRef value, ArrayLayout &layout) {
  if (!value.consume_front("'") && !value.consume_front("\""))
    unsupported("arrays of records are not supported");
  StringRef code = value.take_until([](char c) { return c == '\'' || c == '"'; });
  layout.isBigEndian = code.starts_with(">");
  code = code.ltrim("<>|=");
  if (code.starts_with("O"))
    unsupported("it holds pickled Python objects\nsave numbers, or strings of dtype 'S' or 'U'");
  layout.isUnicode = code.starts_with("U");
  if (uint32_t length = 0;
      (layout.isUnicode || code.starts_with("S")) && !code.drop_front().getAsInteger(10, length)) {
    layout.dtype = DType::String;
    layout.itemBytes = length * (layout.isUnicode ? unicodeBytes : 1);
    return;
  }
  for (int i = 0; i < dtypeCount && !code.empty(); ++i) {
    layout.dtype = static_cast<DType>(i);
    layout.itemBytes = static_cast<int64_t>(elementSize(layout.dtype));
    if (code == typeCode(layout.dtype))
      return;
  }
  unsupported("the dtype ", quote(code), " is not supported");
}

Ints parseShape(StringRef value) {
  require(value.consume_front("(") && value.contains(')'), "its shape is damaged");
  Ints shape;
  for (StringRef size : llvm::split(value.split(')').first, ',')) {
    size = size.trim(" L");
    if (!size.empty())
      require(!size.getAsInteger(10, shape.emplace_back()) && shape.back() >= 0 &&
                  std::ssize(shape) <= limits::rank,
              "its shape is damaged");
  }
  return shape;
}

void swapBytes(const Bytes &content, const ArrayLayout &layout) {
  int64_t word = layout.itemBytes / (isComplex(layout.dtype) ? 2 : 1);
  if (layout.dtype == DType::String)
    word = layout.isUnicode ? unicodeBytes : 1;
  for (size_t start = 0; start < content.size(); start += word)
    std::reverse(content.mutableData() + start, content.mutableData() + start + word);
}

Bytes toRowMajor(const Bytes &content, ArrayRef<int64_t> shape, int64_t itemBytes) {
  Bytes result = Bytes::allocate(content.size());
  Ints position(shape.size(), 0);
  for (size_t start = 0; start < content.size(); start += itemBytes) {
    int64_t target = 0;
    for (auto [index, size] : llvm::zip(position, shape))
      target = target * size + index;
    std::copy_n(content.data() + start, itemBytes, result.mutableData() + target * itemBytes);
    for (size_t axis = 0; axis < shape.size() && ++position[axis] == shape[axis]; ++axis)
      position[axis] = 0;
  }
  return result;
}

std::string toUtf8(StringRef item) {
  std::string result;
  ArrayRef characters(reinterpret_cast<const llvm::UTF32 *>(item.data()),
                      item.size() / unicodeBytes);
  require(llvm::convertUTF32ToUTF8String(characters, result), "a string is not valid Unicode");
  return result;
}

Tensor toStrings(const Bytes &content, const ArrayLayout &layout, ArrayRef<int64_t> shape) {
  std::vector<std::string> strings(product(shape));
  std::vector<StringRef> views;
  for (auto [i, string] : llvm::enumerate(strings)) {
    StringRef item = content.str().substr(i * layout.itemBytes, layout.itemBytes);
    string = layout.isUnicode ? toUtf8(item) : item.str();
    views.push_back(StringRef(string).rtrim('\0'));
  }
  return Tensor::fromStrings(shape, views);
}

/// The type code, and the strings padded to the longest.
std::pair<std::string, Bytes> padStrings(ArrayRef<StringRef> strings) {
  int64_t width = 1;
  for (StringRef string : strings)
    width = std::max(width, std::ssize(string));
  Bytes content = Tensor::zeros(DType::UInt8, {std::ssize(strings), width}).bytes();
  for (auto [i, string] : llvm::enumerate(strings))
    llvm::copy(string, content.mutableData() + i * width);
  return {text('S', width), content};
}

} // namespace

ArrayLayout readNpyHeader(ZipStream &stream) {
  require(stream.remaining() >= npyMagic.size() && stream.read(npyMagic.size()).str() == npyMagic,
          "it is not a NumPy array");
  bool hasShortLength = stream.read(2).str().front() == 1;
  uint32_t length = hasShortLength ? llvm::support::endian::read16le(stream.read(2).data())
                                   : llvm::support::endian::read32le(stream.read(4).data());
  constexpr uint32_t longestHeader = 1 << 20;
  require(length <= longestHeader, "its header is damaged");
  Bytes header = stream.read(length);

  ArrayLayout layout;
  parseType(valueOf(header.str(), "descr"), layout);
  layout.isColumnMajor = valueOf(header.str(), "fortran_order").starts_with("True");
  layout.shape = parseShape(valueOf(header.str(), "shape"));
  int64_t needed = checkedMul(product(layout.shape), std::max<int64_t>(layout.itemBytes, 1));
  require(std::cmp_less_equal(needed, stream.remaining()), "it is truncated: ", layout.dtype,
          layout.shape, " needs ", needed, " bytes, and ", stream.remaining(), " are there");
  return layout;
}

Tensor readNpyElements(ZipStream &stream, const ArrayLayout &layout, ArrayRef<int64_t> shape) {
  Bytes content = stream.read(checkedMul(product(shape), layout.itemBytes));
  if (layout.isBigEndian)
    swapBytes(content, layout);
  if (layout.isColumnMajor)
    content = toRowMajor(content, shape, layout.itemBytes);
  if (layout.dtype == DType::String)
    return toStrings(content, layout, shape);
  if (layout.dtype == DType::Bool)
    return Tensor(DType::UInt8, shape, content).convertedTo(DType::Bool);
  return {layout.dtype, shape, content};
}

std::pair<std::string, Bytes> encodeNpy(const Tensor &tensor) {
  if (tensor.dtype() == DType::BFloat16)
    return encodeNpy(tensor.convertedTo(DType::Float32));
  auto [code, content] = tensor.dtype() == DType::String
                             ? padStrings(tensor.values<StringRef>())
                             : std::pair(typeCode(tensor.dtype()), tensor.bytes());
  if (code.empty())
    unsupported("NumPy has no type for ", tensor.dtype());
  std::string fields = text("{'descr': '<", code, "', 'fortran_order': False, 'shape': (");
  for (int64_t size : tensor.shape())
    fields += text(size, ", ");
  fields += "), }";

  std::string header = text(npyMagic, StringRef("\1\0\0\0", 4));
  size_t start = header.size();
  constexpr size_t alignment = 64;
  header += fields;
  header.resize(llvm::alignTo(header.size() + 1, alignment), ' ');
  header.back() = '\n';
  llvm::support::endian::write16le(&header[start - 2], header.size() - start);
  return {header, content};
}

} // namespace graphkiln::data
