#pragma once

// Files are mapped, not copied, so another program can change one while it is in use. A result
// that may have been made from such a file must never get out.

#include "support/FileStamp.h"

#include <atomic>
#include <map>
#include <memory>

namespace graphkiln {

/// A file as it was when it was first mapped.
struct WatchedInput {
  std::string quotedName;
  std::string absolutePath;
  FileStamp stamp;
  /// Set when the content is known not to be that of `stamp`.
  std::atomic<bool> isSpoilt = false;
  /// How many mappings of it are alive.
  std::atomic<int> mappings = 0;
};
/// By the paths that they were opened with.
using WatchedInputs = std::map<std::string, std::shared_ptr<WatchedInput>>;

/// Runs `work`, and fails if a file that the current job maps meanwhile changes. That error
/// replaces any other, which may be a consequence. Of nested calls, the innermost has the file.
///
/// A read past the end of a file that was cut short gives zeros instead of SIGBUS. The handler is
/// in place only during these calls, and passes on every signal that is not about our mappings.
///
/// `earlier` is the result of a former call whose mappings `work` reads.
WatchedInputs watchInputs(function_ref<void()> work, const WatchedInputs &earlier = {});

/// Checks now, because a result is about to get out. `watchInputs` then does not check at its end.
void requireInputsUnchanged();
/// The check at the end of `watchInputs`, ahead of time.
void concludeInputs();

/// A model's structure is checked once and then trusted, so a change to it can crash its reader.
/// After this, such a crash ends the process with the error of `watchInputs`, and exit code 1. That
/// is not for a library to do; until it is called, the main file of a model is copied instead.
void exitOnCrashFromChangedInput();
bool exitsOnCrashFromChangedInput();

/// For `Bytes::mapFile`. Release the result before unmapping `range`.
std::shared_ptr<const void> watchMapping(const std::string &path, const FileStamp &stamp,
                                         StringRef range);

} // namespace graphkiln
