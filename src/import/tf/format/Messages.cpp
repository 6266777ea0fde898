#include "import/tf/format/Messages.h"

#include "support/Limits.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

namespace graphkiln::tf {
namespace {

constexpr size_t largestMessage = std::numeric_limits<int>::max();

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

void parseInto(google::protobuf::Message &message, StringRef wire) {
  if (wire.size() > largestMessage ||
      !message.ParseFromArray(wire.data(), static_cast<int>(wire.size())))
    refuse("the file is damaged or cut short");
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

} // namespace graphkiln::tf
