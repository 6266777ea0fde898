#pragma once

// Most of a SavedModel is never needed, and weights should stay in the mapped file. So the large
// messages are only split into their fields, and Protobuf parses the small ones that are reached.

#include "support/Protobuf.h"

namespace google::protobuf {
class Message;
}

namespace graphkiln::tf {

void parseInto(google::protobuf::Message &message, StringRef wire);
template <typename Message> Message parse(StringRef wire) {
  Message message;
  parseInto(message, wire);
  return message;
}

/// The content itself if it is binary. Text is read as a `scratch`, without its unknown fields.
Bytes asBinary(const Bytes &content, google::protobuf::Message &scratch);

} // namespace graphkiln::tf
