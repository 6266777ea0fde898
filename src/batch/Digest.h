#pragma once

#include "support/Bytes.h"

#include <filesystem>

namespace graphkiln::batch {

/// A 128-bit hash in hexadecimal. It guards against accidents, not against an adversary.
using Digest = std::string;

/// The digest of the pieces joined, however they are cut.
Digest digestOf(ArrayRef<Bytes> pieces);
Digest digestOf(StringRef content);

/// Digests of files, remembered by their inode, size and times so that weights are read once.
class FileDigests {
public:
  /// An empty `folder` remembers nothing.
  explicit FileDigests(std::filesystem::path folder) : folder(std::move(folder)) {}

  /// Of a file, or of the names and files under a folder. `absent` when there is neither.
  Digest of(const std::filesystem::path &path) const;

  static constexpr const char *absent = "absent";

private:
  Digest ofFile(const std::filesystem::path &path) const;

  std::filesystem::path folder;
};

} // namespace graphkiln::batch
