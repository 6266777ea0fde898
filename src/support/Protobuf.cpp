#include "support/Protobuf.h"

#include "support/Error.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/LEB128.h"

#include <utility>

namespace graphkiln {
namespace {

constexpr const char *damaged = "the file is damaged or cut short";
constexpr unsigned encodingBits = 3;

StringRef takePayload(StringRef &rest, Field::Encoding encoding) {
  switch (encoding) {
  case Field::Encoding::Fixed32: return takeBytes(rest, sizeof(uint32_t));
  case Field::Encoding::Fixed64: return takeBytes(rest, sizeof(uint64_t));
  case Field::Encoding::Delimited: return takeBytes(rest, takeVarint(rest));
  case Field::Encoding::Varint: {
    StringRef start = rest;
    takeVarint(rest);
    return start.drop_back(rest.size());
  }
  }
  refuse(damaged);
}

} // namespace

uint64_t takeVarint(StringRef &rest) {
  constexpr size_t longestVarint = 10;
  require(!rest.empty(), damaged);
  unsigned length = 0;
  const char *error = nullptr;
  uint64_t value = llvm::decodeULEB128(rest.bytes_begin(), &length,
                                       rest.take_front(longestVarint).bytes_end(), &error);
  require(error == nullptr, damaged);
  rest = rest.drop_front(length);
  return value;
}

StringRef takeBytes(StringRef &rest, uint64_t count) {
  require(count <= rest.size(), damaged);
  StringRef taken = rest.take_front(count);
  rest = rest.drop_front(count);
  return taken;
}

void Field::expect(bool holds) const {
  require(holds, damaged, ": field ", fieldNumber, " has the wrong encoding");
}

int64_t Field::integer() const {
  expect(fieldEncoding == Encoding::Varint);
  StringRef rest = payload;
  return static_cast<int64_t>(takeVarint(rest));
}

StringRef Field::bytes() const {
  expect(fieldEncoding == Encoding::Delimited);
  return payload;
}

void Field::appendIntegers(llvm::SmallVectorImpl<int64_t> &values) const {
  expect(fieldEncoding == Encoding::Varint || fieldEncoding == Encoding::Delimited);
  for (StringRef rest = payload; !rest.empty();)
    values.push_back(static_cast<int64_t>(takeVarint(rest)));
}

void Field::appendFloats(llvm::SmallVectorImpl<float> &values) const {
  StringRef content = fixedWidthBytes(sizeof(float));
  size_t start = values.size();
  values.resize(start + content.size() / sizeof(float));
  llvm::copy(content, reinterpret_cast<char *>(values.data() + start));
}

StringRef Field::fixedWidthBytes(size_t width) const {
  expect(fieldEncoding != Encoding::Varint && payload.size() % width == 0);
  return payload;
}

void forEachField(StringRef message, function_ref<void(const Field &)> visit) {
  while (!message.empty()) {
    uint64_t tag = takeVarint(message);
    require(tag >> encodingBits != 0 && std::in_range<uint32_t>(tag), damaged);
    auto encoding = static_cast<Field::Encoding>(tag % (1U << encodingBits));
    visit(Field(static_cast<uint32_t>(tag >> encodingBits), encoding,
                takePayload(message, encoding)));
  }
}

void forEachBytesField(StringRef message, function_ref<void(int, StringRef)> visit) {
  forEachField(message, [&](const Field &field) {
    if (field.encoding() == Field::Encoding::Delimited)
      visit(static_cast<int>(field.number()), field.bytes());
  });
}

StringRef bytesField(StringRef message, uint32_t number) {
  StringRef found;
  forEachField(message, [&](const Field &field) {
    if (field.number() == number)
      found = field.bytes();
  });
  return found;
}

Bytes sliceOf(const Bytes &whole, StringRef part) {
  return part.empty() ? Bytes() : whole.slice(part.data() - whole.data(), part.size());
}

void appendFieldHeader(std::string &wire, int number, uint64_t payloadSize) {
  llvm::raw_string_ostream os(wire);
  auto encoding = static_cast<uint64_t>(Field::Encoding::Delimited);
  llvm::encodeULEB128((static_cast<uint64_t>(number) << encodingBits) | encoding, os);
  llvm::encodeULEB128(payloadSize, os);
}

} // namespace graphkiln
