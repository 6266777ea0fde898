#include "tf/format/Wire.h"

#include "support/Limits.h"

#include "llvm/Support/LEB128.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

namespace graphkiln::tf {
namespace {

enum WireType : uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };
constexpr unsigned wireTypeBits = 3;
constexpr size_t largestMessage = std::numeric_limits<int>::max();

[[noreturn]] void damaged() { refuse("the file is damaged or cut short"); }

class FirstError : public google::protobuf::io::ErrorCollector {
public:
  void AddError(int line, int /*column*/, const std::string &what) override {
    if (message.empty())
      message = text("line ", line + 1, ": ", quote(what));
  }
  std::string message;
};

/// A binary model has control characters among its first tags and lengths.
bool isText(StringRef content) {
  return llvm::all_of(content.take_front(4096), [](char c) {
    return static_cast<unsigned char>(c) >= ' ' || llvm::isSpace(c);
  });
}

} // namespace

uint64_t takeVarint(StringRef &rest) {
  unsigned length = 0;
  const char *error = nullptr;
  if (rest.empty())
    damaged();
  uint64_t value = llvm::decodeULEB128(rest.bytes_begin(), &length, rest.bytes_end(), &error);
  if (error)
    damaged();
  rest = rest.drop_front(length);
  return value;
}

StringRef takeBytes(StringRef &rest, uint64_t count) {
  if (count > rest.size())
    damaged();
  StringRef taken = rest.take_front(count);
  rest = rest.drop_front(count);
  return taken;
}

void forEachField(StringRef message, function_ref<void(int, StringRef)> visit) {
  while (!message.empty()) {
    uint64_t tag = takeVarint(message);
    switch (tag % (1U << wireTypeBits)) {
    case Varint: takeVarint(message); break;
    case Fixed64: takeBytes(message, sizeof(uint64_t)); break;
    case Fixed32: takeBytes(message, sizeof(uint32_t)); break;
    case Delimited:
      visit(static_cast<int>(tag >> wireTypeBits), takeBytes(message, takeVarint(message)));
      break;
    default: damaged();
    }
  }
}

StringRef fieldOf(StringRef message, int number) {
  StringRef found;
  forEachField(message, [&](int field, StringRef payload) {
    if (field == number)
      found = payload;
  });
  return found;
}

Bytes sliceOf(const Bytes &whole, StringRef part) {
  return part.empty() ? Bytes() : whole.slice(part.data() - whole.data(), part.size());
}

void parseInto(google::protobuf::Message &message, StringRef wire) {
  if (wire.size() > largestMessage ||
      !message.ParseFromArray(wire.data(), static_cast<int>(wire.size())))
    damaged();
}

Bytes asBinary(const Bytes &content, google::protobuf::Message &scratch) {
  if (!isText(content.str()))
    return content;
  require(content.size() <= largestMessage, "a model in text form cannot be over 2 GB");
  FirstError errors;
  google::protobuf::TextFormat::Parser parser;
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(limits::nesting);
  parser.RecordErrorsTo(&errors);
  google::protobuf::io::ArrayInputStream input(content.data(), static_cast<int>(content.size()));
  if (!parser.Parse(&input, &scratch))
    refuse(errors.message);
  return Bytes::copyOf(scratch.SerializeAsString());
}

void appendFieldHeader(std::string &wire, int number, uint64_t payloadSize) {
  llvm::raw_string_ostream os(wire);
  llvm::encodeULEB128((static_cast<uint64_t>(number) << wireTypeBits) | Delimited, os);
  llvm::encodeULEB128(payloadSize, os);
}

} // namespace graphkiln::tf
