#pragma once

// Walks protobuf messages in place. Generated classes would copy every weight, and stop at 2 GB.

#include "support/Bytes.h"

namespace graphkiln {

/// These remove what they read from the front of `rest`, and refuse to run past its end.
uint64_t takeVarint(StringRef &rest);
StringRef takeBytes(StringRef &rest, uint64_t count);

/// One field of a message. Each accessor refuses a field that is encoded as something else.
class Field {
public:
  enum class Encoding : uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

  Field(uint32_t number, Encoding encoding, StringRef payload)
      : fieldNumber(number), fieldEncoding(encoding), payload(payload) {}

  uint32_t number() const { return fieldNumber; }
  Encoding encoding() const { return fieldEncoding; }
  int64_t integer() const;
  /// A string, or a nested message.
  StringRef bytes() const;
  /// These take a repeated field, packed or not.
  void appendIntegers(llvm::SmallVectorImpl<int64_t> &values) const;
  void appendFloats(llvm::SmallVectorImpl<float> &values) const;
  StringRef fixedWidthBytes(size_t width) const;

private:
  void expect(bool holds) const;

  uint32_t fieldNumber;
  Encoding fieldEncoding;
  StringRef payload;
};

/// Refuses a message that is cut short or malformed.
void forEachField(StringRef message, function_ref<void(const Field &)> visit);
/// Visits each field that holds a string or a message.
void forEachBytesField(StringRef message, function_ref<void(int number, StringRef payload)> visit);
/// The last occurrence of a string or message field, or nothing.
StringRef bytesField(StringRef message, uint32_t number);
/// `part` lies within `whole`.
Bytes sliceOf(const Bytes &whole, StringRef part);

/// Appends what precedes the payload of a field that holds a string or a message.
void appendFieldHeader(std::string &wire, int number, uint64_t payloadSize);

} // namespace graphkiln
