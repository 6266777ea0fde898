#include "support/Error.h"

#include "support/Printable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"

namespace graphkiln {
namespace {

// Left alone, LLVM ends the process when a container cannot grow. Unwinding its frames leaks a
// little, which is better than ending a host's interpreter.
[[maybe_unused]] const bool llvmThrows = [] {
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { throw std::bad_alloc(); });
  llvm::install_fatal_error_handler(
      [](void *, const char *reason, bool) { throw std::runtime_error(reason); });
  return true;
}();

/// A damaged model can put a list of any length into a message.
std::string withShortLines(StringRef message) {
  constexpr size_t head = 700;
  constexpr size_t tail = 200;
  auto shortened = [](StringRef line) {
    return line.size() > head + tail ? text(line.take_front(head), " ... ", line.take_back(tail))
                                     : line.str();
  };
  return llvm::join(llvm::map_range(llvm::split(message, '\n'), shortened), "\n");
}

} // namespace

Error::Error(ErrorKind kind, const std::string &message)
    : std::runtime_error(printable(withShortLines(message))), errorKind(kind) {}

Error Error::within(StringRef context) const {
  // Deep in nested calls, the innermost places say the most.
  constexpr size_t longestLine = 300;
  bool isLong = StringRef(what()).split('\n').first.size() > longestLine;
  return isLong ? *this : Error(errorKind, text(context, ": ", what()));
}

void throwError(ErrorKind kind, const std::string &message) { throw Error(kind, message); }

} // namespace graphkiln
