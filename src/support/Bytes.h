#pragma once

#include "support/Text.h"

#include <memory>

namespace graphkiln {

/// A shared range of memory: on the heap, or part of a mapped file. Copies share the bytes.
class Bytes {
public:
  Bytes() = default;
  /// Memory that `owner` keeps alive.
  Bytes(std::shared_ptr<const void> owner, StringRef range);

  /// Uninitialised and aligned to 64. Vector kernels may read `readablePadding` bytes past the end.
  static Bytes allocate(size_t size);
  static Bytes copyOf(StringRef content);
  /// Maps a file for reading.
  static Bytes mapFile(const std::string &path);
  /// The same for one that no other program knows, and so needs no watching. `name` is for errors.
  static Bytes mapOpenFile(int file, size_t size, const std::string &name);

  const char *data() const { return range.data(); }
  /// Only for whoever allocated the bytes, before sharing them.
  char *mutableData() const { return const_cast<char *>(range.data()); }
  size_t size() const { return range.size(); }
  StringRef str() const { return range; }
  bool isMapped() const { return mapped; }

  /// Refuses a range that lies outside.
  Bytes slice(uint64_t offset, uint64_t length) const;
  /// The same bytes, which also keep `others` alive.
  Bytes keepingAlive(ArrayRef<Bytes> others) const;
  /// Gives the pages of a mapped file back to the system. They are read again if touched.
  void evict() const;

  static constexpr size_t readablePadding = 64;

private:
  std::shared_ptr<const void> owner;
  StringRef range;
  bool mapped = false;
};

} // namespace graphkiln
