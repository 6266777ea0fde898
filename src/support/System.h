#pragma once

// This process and its surroundings.

#include "support/Text.h"

#include <memory>

namespace graphkiln {

enum class Stream : uint8_t { Output = 1, Error };

/// Whether writing to `path` would mix with the stream. A terminal or /dev/null does not count.
bool leadsTo(const std::string &path, Stream stream);
/// Whether the two are one file or pipe. A terminal or /dev/null does not count.
bool isSameFile(const std::string &first, const std::string &second);
bool isTerminal(Stream stream);
/// Writes all of `content`. Returns why it could not.
std::error_code writeTo(Stream stream, StringRef content);

/// The first SIGINT, SIGTERM or SIGHUP is then only noted; a second ends the process. A write that
/// fails gives an error, not a signal.
void catchInterrupts();
bool wasInterrupted();
/// Ends the process by the signal that was noted, as a shell expects. Returns if there was none.
void reraiseInterrupt();

/// A path to the running program, even if its file has been replaced since.
constexpr const char *ownProgram = "/proc/self/exe";
/// Empty if it is not set.
std::string environmentVariable(StringRef name);
uint64_t installedMemory();
/// Allocations beyond `bytes` then fail. Mapped files do not count.
void limitMemory(uint64_t bytes);

/// Waits until no other holder has the byte at `offset` of a file, which is made if it is missing.
/// The lock ends with the result or the process. Null if the file cannot be opened.
std::shared_ptr<const void> lockByte(const std::string &path, int64_t offset);

/// Loaded with its symbols kept to itself, until the last copy of `handle` goes.
struct SharedLibrary {
  /// `role` names it in an error: `the plugin`.
  SharedLibrary(const std::string &path, StringRef role);
  /// Null if there is none.
  void *symbol(const char *name) const;

  std::shared_ptr<void> handle;
};

} // namespace graphkiln
