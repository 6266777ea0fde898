#pragma once

// LiteRT in a child process, since a bad file can kill it or hang it.

#include "check/Runner.h"

namespace graphkiln::check {

/// What passes between the two processes: numbers, texts and tensors.
struct Message {
  void add(int64_t number) { bytes.append(reinterpret_cast<const char *>(&number), sizeof number); }
  void add(StringRef piece);
  void add(const Tensors &tensors);

  std::string bytes;
};

struct MessageReader {
  Bytes take(uint64_t size) { return bytes.slice(std::exchange(position, position + size), size); }
  int64_t number();
  Bytes piece() { return take(number()); }
  Tensors tensors();
  bool isAtEnd() const { return position == bytes.size(); }

  Bytes bytes;
  uint64_t position = 0;
};

class LiteRtProcess {
public:
  /// `serve` runs in the child, once for each request. `name` starts the messages of errors.
  LiteRtProcess(StringRef name, function_ref<void(MessageReader &request, Message &answer)> serve);

  void send(const Message &request) { child.channel().send(request.bytes); }
  bool answersWithin(Seconds time) const { return child.channel().hasNewsWithin(time); }
  /// Throws what `serve` threw, or a `Check` error if the child has died or takes too long.
  MessageReader receive(Seconds timeLimit, Seconds spent = {});

private:
  [[noreturn]] void fail(StringRef what);

  StringRef name;
  ChildProcess child;
};

} // namespace graphkiln::check
