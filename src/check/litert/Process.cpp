#include "check/litert/Process.h"

#include "tflite/Encoding.h"

#include "llvm/Support/Endian.h"

namespace graphkiln::check {
namespace {

/// An answer starts with this, or else with the kind of an error.
constexpr int64_t succeeded = -1;

} // namespace

void Message::add(StringRef piece) {
  add(std::ssize(piece));
  bytes += piece;
}

void Message::add(const Tensors &tensors) {
  add(std::ssize(tensors));
  for (const Tensor &tensor : tensors) {
    add(static_cast<int64_t>(tensor.dtype()));
    add(tensor.rank());
    for (int64_t size : tensor.shape())
      add(size);
    add(tflite::encode(tensor).str());
  }
}

int64_t MessageReader::number() {
  return llvm::support::endian::read64le(take(sizeof(int64_t)).data());
}

Tensors MessageReader::tensors() {
  Tensors result(number());
  for (Tensor &tensor : result) {
    auto type = static_cast<DType>(number());
    Ints shape(number());
    for (int64_t &size : shape)
      size = number();
    tensor = tflite::decode(type, shape, piece());
  }
  return result;
}

LiteRtProcess::LiteRtProcess(StringRef name, function_ref<void(MessageReader &, Message &)> serve)
    : name(name), child([&](const Channel &channel) {
        while (std::optional<Bytes> content = channel.receive()) {
          MessageReader request{*content};
          Message answer;
          try {
            answer.add(succeeded);
            serve(request, answer);
          } catch (const Error &error) {
            answer = {};
            answer.add(static_cast<int64_t>(error.kind()));
            answer.add(error.what());
          }
          channel.send(answer.bytes);
        }
      }) {}

MessageReader LiteRtProcess::receive(Seconds timeLimit, Seconds spent) {
  std::optional<Bytes> content = child.channel().receive(timeLimit - spent);
  if (!content && child.channel().isOpen())
    fail(text("gives no answer in ", std::lround(timeLimit.count()), " s"));
  if (!content)
    fail(child.finish());
  MessageReader answer{*content};
  if (int64_t kind = answer.number(); kind == static_cast<int64_t>(ErrorKind::Check))
    fail(answer.piece().str());
  else if (kind != succeeded)
    throwError(static_cast<ErrorKind>(kind), answer.piece().str().str());
  return answer;
}

/// The first error that LiteRT prints is the cause, and the next names the op.
void LiteRtProcess::fail(StringRef what) {
  constexpr int mostLines = 2;
  std::string message = text(name, ' ', what);
  std::string output = child.output();
  int lines = 0;
  for (StringRef line : llvm::split(output, '\n'))
    if (line.consume_front("ERROR: ") && !line.starts_with('[') && ++lines <= mostLines)
      message += text("\nit says ", quote(line));
  throwError(ErrorKind::Check, message);
}

} // namespace graphkiln::check
