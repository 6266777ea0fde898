#pragma once

// Most of a SavedModel is never needed, and weights should stay in the mapped file. So the large
// messages are only split into their fields, and Protobuf parses the small ones that are reached.

#include "support/Bytes.h"

namespace google::protobuf {
class Message;
}

namespace graphkiln::tf {

/// These remove what they read from the front of `rest`, and refuse to run past its end.
uint64_t takeVarint(StringRef &rest);
StringRef takeBytes(StringRef &rest, uint64_t count);

/// Visits each field that holds a string or a message.
void forEachField(StringRef message, function_ref<void(int number, StringRef payload)> visit);
/// The last such field with this number, or nothing.
StringRef fieldOf(StringRef message, int number);
/// `part` lies within `whole`.
Bytes sliceOf(const Bytes &whole, StringRef part);

void parseInto(google::protobuf::Message &message, StringRef wire);
template <typename Message> Message parse(StringRef wire) {
  Message message;
  parseInto(message, wire);
  return message;
}

/// The content itself if it is binary. Text is read as a `scratch`, without its unknown fields.
Bytes asBinary(const Bytes &content, google::protobuf::Message &scratch);

/// Appends what precedes the payload of a field that holds a string or a message.
void appendFieldHeader(std::string &wire, int number, uint64_t payloadSize);

} // namespace graphkiln::tf
