#include "data/Zip.h"
#include "data/ZipFormat.h"
#include "support/Error.h"

#include "llvm/Support/Endian.h"

namespace graphkiln::data {
namespace {

template <typename T> T numberAt(const Bytes &bytes, uint64_t offset) {
  return llvm::support::endian::read<T>(bytes.slice(offset, sizeof(T)).data(),
                                        llvm::endianness::little);
}

// Where fields lie in their records.
constexpr uint64_t endDirectoryOffset = 16;
constexpr uint64_t entryMemberOffset = 42;

struct Directory {
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t endRecord = 0;
  /// Turns the archive's offsets into positions in the file. It wraps around when negative.
  uint64_t bias = 0;
  bool isWide = false;
};

std::optional<uint64_t> findEndRecord(const Bytes &file) {
  constexpr uint64_t longestComment = 0xffff;
  for (uint64_t comment = 0; comment <= longestComment && comment + zip::endBytes <= file.size();
       ++comment) {
    uint64_t start = file.size() - zip::endBytes - comment;
    if (file.data()[start] == 'P' && numberAt<uint32_t>(file, start) == zip::endMagic &&
        numberAt<uint16_t>(file, start + 20) <= comment)
      return start;
  }
  return std::nullopt;
}

std::optional<Directory> findDirectory(const Bytes &file) {
  std::optional<uint64_t> endRecord = findEndRecord(file);
  if (!endRecord)
    return std::nullopt;
  uint64_t end = *endRecord;
  uint64_t size = numberAt<uint32_t>(file, end + 12);
  uint64_t offset = numberAt<uint32_t>(file, end + endDirectoryOffset);
  bool isWide = end >= zip::wideEndBytes + zip::wideLocatorBytes &&
                numberAt<uint32_t>(file, end - zip::wideLocatorBytes) == zip::wideLocatorMagic;
  if (isWide) {
    end -= zip::wideEndBytes + zip::wideLocatorBytes;
    size = numberAt<uint64_t>(file, end + 40);
    offset = numberAt<uint64_t>(file, end + 48);
  }
  if (size > end || (size > 0 && numberAt<uint32_t>(file, end - size) != zip::entryMagic))
    return std::nullopt;
  return Directory{end - size, size, *endRecord, end - size - offset, isWide};
}

/// The position of each entry in the file.
std::vector<uint64_t> entriesOf(const Bytes &file, const Directory &directory) {
  std::vector<uint64_t> entries;
  for (uint64_t entry = directory.start; entry < directory.start + directory.size;) {
    require(numberAt<uint32_t>(file, entry) == zip::entryMagic, "the zip directory is damaged");
    entries.push_back(entry);
    entry += zip::entryBytes + numberAt<uint16_t>(file, entry + 28) +
             numberAt<uint16_t>(file, entry + 30) + numberAt<uint16_t>(file, entry + 32);
  }
  return entries;
}

Bytes wideFieldsIn(const Bytes &extra) {
  for (uint64_t field = 0; field + 4 <= extra.size();) {
    uint64_t length = numberAt<uint16_t>(extra, field + 2);
    if (numberAt<uint16_t>(extra, field) == zip::wideTag)
      return extra.slice(field + 4, length);
    field += 4 + length;
  }
  return {};
}

ZipMember readMember(const Bytes &file, const Directory &directory, uint64_t entry) {
  uint64_t nameLength = numberAt<uint16_t>(file, entry + 28);
  ZipMember member{.name = file.slice(entry + zip::entryBytes, nameLength).str().str(),
                   .checksum = numberAt<uint32_t>(file, entry + 16)};
  constexpr uint16_t deflateMethod = 8;
  auto method = numberAt<uint16_t>(file, entry + 10);
  if ((numberAt<uint16_t>(file, entry + 8) & 1U) != 0 || (method != 0 && method != deflateMethod))
    unsupported(quote(member.name), " is encrypted, or compressed by a method other than deflate");
  member.isDeflated = method == deflateMethod;

  Bytes wide = wideFieldsIn(
      file.slice(entry + zip::entryBytes + nameLength, numberAt<uint16_t>(file, entry + 30)));
  uint64_t wideCount = 0;
  auto field = [&](uint64_t offset) -> uint64_t {
    auto value = numberAt<uint32_t>(file, entry + offset);
    return value == zip::overflowed ? numberAt<uint64_t>(wide, 8 * wideCount++) : value;
  };
  member.size = field(24);
  uint64_t storedSize = field(20);
  uint64_t header = field(entryMemberOffset) + directory.bias;
  constexpr uint64_t bestDeflateRatio = 1032;
  require(numberAt<uint32_t>(file, header) == zip::memberMagic &&
              (member.isDeflated ? member.size / bestDeflateRatio <= storedSize
                                 : member.size == storedSize),
          quote(member.name), " is damaged");
  member.stored = file.slice(header + zip::memberBytes + numberAt<uint16_t>(file, header + 26) +
                                 numberAt<uint16_t>(file, header + 28),
                             storedSize);
  return member;
}

/// The content of such a member is the path that it leads to.
bool isSymbolicLink(const Bytes &file, uint64_t entry) {
  constexpr unsigned unixLinkType = 0xa;
  return numberAt<uint16_t>(file, entry + 40) >> 12U == unixLinkType;
}

} // namespace

std::vector<ZipMember> listZip(const Bytes &file) {
  std::optional<Directory> directory = findDirectory(file);
  if (!directory)
    refuse("it has no zip directory, so it may be truncated");
  std::vector<ZipMember> members;
  for (uint64_t entry : entriesOf(file, *directory))
    if (!isSymbolicLink(file, entry))
      members.push_back(readMember(file, *directory, entry));
  return members;
}

std::optional<Bytes> appendedZip(const Bytes &file, uint64_t earliest) {
  std::optional<Directory> directory = findDirectory(file);
  if (!directory || directory->start < earliest)
    return std::nullopt;
  if (directory->isWide)
    unsupported("the appended archive is a zip64 archive");
  uint64_t start = directory->start;
  for (uint64_t entry : entriesOf(file, *directory))
    start = std::min(start, numberAt<uint32_t>(file, entry + entryMemberOffset) + directory->bias);
  require(start >= earliest, "the appended archive is damaged");
  return file.slice(start, file.size() - start);
}

Bytes relocateZip(const Bytes &archive, uint64_t position) {
  std::optional<Directory> directory = findDirectory(archive);
  if (!directory || directory->isWide)
    refuse("the appended archive is damaged");
  // Readers also find members by offsets that count from the start of the archive.
  if (position + archive.size() >= zip::overflowed)
    position = 0;
  Bytes moved = Bytes::copyOf(archive.str());
  auto shift = [&](uint64_t field) {
    uint64_t offset = numberAt<uint32_t>(archive, field) + directory->bias + position;
    llvm::support::endian::write32le(moved.mutableData() + field, offset);
  };
  for (uint64_t entry : entriesOf(archive, *directory))
    shift(entry + entryMemberOffset);
  shift(directory->endRecord + endDirectoryOffset);
  return moved;
}

} // namespace graphkiln::data
