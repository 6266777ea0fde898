#pragma once

#include "support/Text.h"

#include <optional>

namespace graphkiln {

/// What the system notes of a regular file. Writing to the file or replacing it changes this.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  /// In nanoseconds. A program can set the first back, but not the second.
  uint64_t modified = 0;
  uint64_t changed = 0;

  /// Nothing unless it is a regular file.
  static std::optional<FileStamp> of(const std::string &path);
  static std::optional<FileStamp> of(int descriptor);

  /// A file that has only just changed could change again without its times showing it.
  bool hasSettled() const;
  bool operator==(const FileStamp &) const = default;
};

} // namespace graphkiln
