#include "import/tf/format/Checkpoint.h"

#include "import/tf/format/Crc32c.h"
#include "support/Error.h"
#include "support/Protobuf.h"

#include "llvm/Support/Endian.h"

#include <snappy.h>

namespace graphkiln::tf {
namespace {

using llvm::support::endian::read32le;
using llvm::support::endian::read64le;

constexpr size_t footerSize = 48;
constexpr uint64_t magic = 0xdb4775248b80fb57;
constexpr size_t longestKey = 64 << 10;
enum Compression : uint8_t { Raw, Snappy };

/// `handle` starts with the offset and the size of the block.
std::string readBlock(StringRef file, StringRef handle) {
  takeBytes(file, takeVarint(handle));
  StringRef block = takeBytes(file, takeVarint(handle));
  StringRef compression = takeBytes(file, 1);
  uint32_t checksum = read32le(takeBytes(file, sizeof checksum).data());
  require(masked(crc32c(compression, crc32c(block))) == checksum, "a block fails its checksum");
  if (compression[0] == Raw)
    return block.str();
  // The check comes first so that a false length allocates nothing.
  std::string content;
  require(compression[0] == Snappy && snappy::IsValidCompressedBuffer(block.data(), block.size()) &&
              snappy::Uncompress(block.data(), block.size(), &content),
          "a block cannot be decompressed");
  return content;
}

void forEachEntry(StringRef block, function_ref<void(StringRef key, StringRef value)> visit) {
  // The block ends with offsets for searching, and their count.
  constexpr size_t word = sizeof(uint32_t);
  require(block.size() >= word && read32le(block.end() - word) < block.size() / word,
          "a block is damaged");
  StringRef rest = block.drop_back((read32le(block.end() - word) + 1) * word);
  std::string key;
  while (!rest.empty()) {
    uint64_t shared = takeVarint(rest);
    uint64_t added = takeVarint(rest);
    uint64_t valueSize = takeVarint(rest);
    require(shared <= std::min(key.size(), longestKey), "a block is damaged");
    key.resize(shared);
    key += takeBytes(rest, added);
    visit(key, takeBytes(rest, valueSize));
  }
}

} // namespace

llvm::StringMap<std::string> readSortedTable(StringRef file) {
  require(file.size() >= footerSize && read64le(file.end() - sizeof magic) == magic,
          "the file is cut short, or is not a checkpoint's index");
  StringRef footer = file.take_back(footerSize);
  // Skip the handle of the metaindex.
  takeVarint(footer);
  takeVarint(footer);
  llvm::StringMap<std::string> entries;
  forEachEntry(readBlock(file, footer), [&](StringRef, StringRef handle) {
    forEachEntry(readBlock(file, handle), [&](StringRef key, StringRef value) {
      require(entries.try_emplace(key, value.str()).second, "a key is listed twice");
    });
  });
  return entries;
}

} // namespace graphkiln::tf
