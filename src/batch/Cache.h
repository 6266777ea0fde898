#pragma once

#include "batch/Digest.h"

#include "llvm/Support/JSON.h"

namespace graphkiln::batch {

/// Results by the digest of what decided them. Several processes may share it, and any may be
/// killed at any time: an entry appears whole, and is checked when it is read.
class Cache {
public:
  /// `$GRAPHKILN_CACHE_DIR`, else `graphkiln` in `$XDG_CACHE_HOME` or in `~/.cache`.
  static std::filesystem::path defaultFolder();
  static constexpr uint64_t defaultLimit = uint64_t{5} << 30U;

  explicit Cache(const std::filesystem::path &folder);

  class Entry {
  public:
    const llvm::json::Object &facts() const { return storedFacts; }
    size_t blobCount() const { return blobs.size(); }
    const Digest &digest(size_t blob) const { return blobs.at(blob).first; }
    /// Nothing if the content is damaged.
    std::optional<Bytes> read(size_t blob) const;

  private:
    friend class Cache;
    llvm::json::Object storedFacts;
    std::vector<std::pair<Digest, Bytes>> blobs;
  };

  /// An entry that is damaged, or of another format version, is a miss.
  std::optional<Entry> find(const Digest &key) const;
  /// Each blob is given in pieces. Failing to store is a warning.
  void store(const Digest &key, llvm::json::Object facts,
             ArrayRef<std::vector<Bytes>> blobs = {}) const;

  /// Waits until no other process works on `key`. The lock ends with the result or the process.
  std::shared_ptr<const void> lock(const Digest &key) const;

  const FileDigests &files() const { return fileDigests; }

  struct Usage {
    int64_t entries = 0;
    uint64_t bytes = 0;
  };
  Usage usage() const;
  /// Removes the entries that were used longest ago, until at most `limit` bytes are left.
  void trim(uint64_t limit) const;

private:
  void createFolders() const;

  std::filesystem::path entries;
  std::filesystem::path digests;
  std::filesystem::path lockFile;
  FileDigests fileDigests;
};

} // namespace graphkiln::batch
