#pragma once

#include "support/Bytes.h"

#include <functional>
#include <optional>
#include <vector>

namespace graphkiln::data {

struct ZipMember {
  std::string name;
  /// As it lies in the archive.
  Bytes stored;
  bool isDeflated = false;
  /// After inflating.
  uint64_t size = 0;
  std::optional<uint32_t> checksum;
};

/// Refuses a file that does not end in a sound archive.
std::vector<ZipMember> listZip(const Bytes &file);

/// The archive at the end of another file, if it has one that starts at `earliest` or later.
std::optional<Bytes> appendedZip(const Bytes &file, uint64_t earliest);
/// The archive with the offsets that it needs when it starts at `position` in a file.
Bytes relocateZip(const Bytes &archive, uint64_t position);

/// Of a member whose earlier bytes, if any, have the checksum `before`.
uint32_t zipChecksum(StringRef content, uint32_t before = 0);

/// Stores members as they are. Numbers take 64 bits only if they must, as Android's reader of
/// metadata lacks that form.
class ZipWriter {
public:
  explicit ZipWriter(std::function<void(StringRef)> sink) : sink(std::move(sink)) {}

  void add(StringRef name, ArrayRef<StringRef> pieces);
  void finish();

private:
  void emit(StringRef content);

  std::function<void(StringRef)> sink;
  std::string directory;
  uint64_t position = 0, members = 0;
};

/// Reads a member from front to back.
class ZipStream {
public:
  explicit ZipStream(ZipMember member);
  ZipStream(ZipStream &&other) noexcept;
  ~ZipStream();

  /// Refuses to read past the end, and checks the checksum on reaching it.
  Bytes read(uint64_t length);
  uint64_t remaining() const { return member.size - position; }

private:
  class Inflater;
  ZipMember member;
  std::unique_ptr<Inflater> inflater;
  uint64_t position = 0;
  uint32_t checksum = 0;
};

} // namespace graphkiln::data
