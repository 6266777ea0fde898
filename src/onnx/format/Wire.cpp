#include "onnx/format/Wire.h"

#include <google/protobuf/io/coded_stream.h>

namespace graphkiln::onnx {
namespace {

constexpr const char *damaged = "the ONNX file is damaged or cut short";

uint64_t takeVarint(StringRef &rest) {
  constexpr size_t longestVarint = 10;
  google::protobuf::io::CodedInputStream stream(
      rest.bytes_begin(), static_cast<int>(std::min(rest.size(), longestVarint)));
  uint64_t value = 0;
  require(stream.ReadVarint64(&value), damaged);
  rest = rest.drop_front(stream.CurrentPosition());
  return value;
}

StringRef takeBytes(StringRef &rest, uint64_t count) {
  require(count <= rest.size(), damaged);
  StringRef taken = rest.take_front(count);
  rest = rest.drop_front(count);
  return taken;
}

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

void Field::expect(bool holds) const {
  require(holds, damaged, ": field ", fieldNumber, " has the wrong encoding");
}

int64_t Field::integer() const {
  expect(encoding == Encoding::Varint);
  StringRef rest = payload;
  return static_cast<int64_t>(takeVarint(rest));
}

StringRef Field::bytes() const {
  expect(encoding == Encoding::Delimited);
  return payload;
}

void Field::appendIntegers(llvm::SmallVectorImpl<int64_t> &values) const {
  expect(encoding == Encoding::Varint || encoding == Encoding::Delimited);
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
  expect(encoding != Encoding::Varint && payload.size() % width == 0);
  return payload;
}

void forEachField(StringRef message, function_ref<void(const Field &)> visit) {
  while (!message.empty()) {
    uint64_t tag = takeVarint(message);
    require(tag >> 3U != 0 && std::in_range<uint32_t>(tag), damaged);
    auto encoding = static_cast<Field::Encoding>(tag & 7U);
    visit(Field(static_cast<uint32_t>(tag >> 3U), encoding, takePayload(message, encoding)));
  }
}

StringRef bytesField(StringRef message, uint32_t number) {
  StringRef found;
  forEachField(message, [&](const Field &field) {
    if (field.number() == number)
      found = field.bytes();
  });
  return found;
}

} // namespace graphkiln::onnx
