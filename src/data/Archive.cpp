#include "data/Archive.h"

#include "data/Zip.h"
#include "support/Error.h"
#include "support/Job.h"
#include "support/Limits.h"

#include "llvm/Support/MathExtras.h"

#include <filesystem>
#include <utility>
#include <zlib.h>

namespace graphkiln::data {
namespace {

constexpr size_t tarBlock = 512;

bool isZip(StringRef content) { return content.starts_with("PK\x03\x04"); }
bool isGzip(StringRef content) { return content.starts_with("\x1f\x8b"); }
bool isTar(StringRef content) { return content.substr(257, 5) == "ustar"; }

class Unpacked {
public:
  explicit Unpacked(uint64_t archiveBytes)
      : limit(std::clamp(archiveBytes * limits::unpackedRatio, limits::unpackedBytesOfSmallArchive,
                         limits::unpackedBytes)) {}

  /// Call before reading, so that nothing is allocated for a size that is only claimed.
  void reserve(uint64_t bytes) {
    require(bytes <= limit - used, "it unpacks to more than the limit of ", formatBytes(limit),
            "\nunpack it yourself, and convert the folder");
    used += bytes;
  }

  void add(std::string name, Bytes content) {
    std::ranges::replace(name, '\\', '/');
    std::filesystem::path path = std::filesystem::path(name).lexically_normal();
    require(!path.empty() && !path.is_absolute() && *path.begin() != "..", "the path ", quote(name),
            " leads outside the archive");
    files[path.generic_string()] = std::move(content);
  }

  std::map<std::string, Bytes> files;

private:
  uint64_t limit;
  uint64_t used = 0;
};

/// The bytes of a tar file in order, inflated on the way if need be.
class TarStream {
public:
  explicit TarStream(Bytes archive) : archive(std::move(archive)) {
    constexpr int gzipHeader = 16;
    if (isGzip(this->archive.str()))
      require(inflateInit2(&inflater, MAX_WBITS + gzipHeader) == Z_OK, "not enough memory");
  }
  TarStream(const TarStream &) = delete;
  TarStream &operator=(const TarStream &) = delete;
  ~TarStream() { inflateEnd(&inflater); }

  Bytes read(uint64_t length) {
    if (!isGzip(archive.str())) {
      require(length <= archive.size() - position, "it is cut short");
      return archive.slice(std::exchange(position, position + length), length);
    }
    Bytes result = Bytes::allocate(length);
    require(inflateInto(result) == length, "it is cut short");
    return result;
  }

  /// Reads on to the checksum at the end of a compressed file.
  void finish(Unpacked &unpacked) {
    Bytes scratch = Bytes::allocate(1 << 16);
    while (isGzip(archive.str()) && inflateInto(scratch) == scratch.size())
      unpacked.reserve(scratch.size());
  }

private:
  uint64_t inflateInto(const Bytes &target) {
    constexpr uint64_t step = 16 << 20;
    uint64_t filled = 0;
    while (filled < target.size() && !hasEnded) {
      throwIfCancelled();
      inflater.next_in = reinterpret_cast<Bytef *>(archive.mutableData() + position);
      inflater.next_out = reinterpret_cast<Bytef *>(target.mutableData() + filled);
      uInt offered = inflater.avail_in = std::min(step, archive.size() - position);
      uInt room = inflater.avail_out = std::min(step, target.size() - filled);
      int status = inflate(&inflater, Z_NO_FLUSH);
      require(status == Z_OK || status == Z_STREAM_END,
              offered == 0 ? "it is cut short" : "it is damaged");
      position += offered - inflater.avail_in;
      filled += room - inflater.avail_out;
      // Parallel compressors write several streams in a row.
      if (status == Z_STREAM_END)
        hasEnded = !isGzip(archive.str().drop_front(position)) || inflateReset(&inflater) != Z_OK;
    }
    return filled;
  }

  Bytes archive;
  uint64_t position = 0;
  z_stream inflater{};
  bool hasEnded = false;
};

/// The fields of a tar header that matter here.
struct TarHeader {
  StringRef block;

  StringRef field(size_t offset, size_t length) const {
    return block.substr(offset, length).split('\0').first;
  }
  char kind() const { return block[156]; }

  std::string name() const {
    StringRef prefix = field(257, 6) == "ustar" ? field(345, 155) : "";
    return text(prefix, prefix.empty() ? "" : "/", field(0, 100));
  }

  /// In octal, or from 8 GiB in binary behind a marker byte.
  uint64_t size() const {
    uint64_t size = 0;
    if (block[124] == '\x80')
      for (unsigned char byte : block.substr(128, 8))
        size = size << 8U | byte;
    else
      require(!field(124, 12).trim().getAsInteger(8, size), "it is no tar file, or is damaged");
    return size;
  }
};

/// Records have the form `LENGTH key=value\n`.
StringRef paxValue(StringRef records, StringRef key) {
  size_t length = 0;
  while (!records.split(' ').first.getAsInteger(10, length) && length > 0) {
    auto [name, value] = records.take_front(length).split(' ').second.split('=');
    if (name == key && value.consume_back("\n"))
      return value;
    records = records.substr(length);
  }
  return {};
}

void unpackTar(const Bytes &archive, Unpacked &unpacked) {
  TarStream stream(archive);
  std::string longName;
  std::optional<uint64_t> longSize;
  while (true) {
    unpacked.reserve(tarBlock);
    Bytes block = stream.read(tarBlock);
    TarHeader header{block.str()};
    if (header.name().empty())
      return stream.finish(unpacked);
    uint64_t size = std::exchange(longSize, std::nullopt).value_or(header.size());
    unpacked.reserve(size);
    Bytes content = stream.read(size);
    stream.read(llvm::alignTo(size, tarBlock) - size);

    if (header.kind() == 'L') {
      longName = content.str().split('\0').first;
    } else if (header.kind() == 'x') {
      longName = paxValue(content.str(), "path");
      if (!paxValue(content.str(), "size").getAsInteger(10, size))
        longSize = size;
    } else {
      if (header.kind() == '0' || header.kind() == '\0')
        unpacked.add(longName.empty() ? header.name() : longName, content);
      longName.clear();
    }
  }
}

void unpackZip(const Bytes &archive, Unpacked &unpacked) {
  for (const ZipMember &member : listZip(archive)) {
    unpacked.reserve(member.size);
    if (!member.name.ends_with('/'))
      unpacked.add(member.name, ZipStream(member).read(member.size));
  }
}

} // namespace

bool isArchive(StringRef content) { return isZip(content) || isGzip(content) || isTar(content); }

std::map<std::string, Bytes> unpackArchive(const Bytes &archive) {
  Phase phase("unpack");
  Unpacked unpacked(archive.size());
  if (isZip(archive.str()))
    unpackZip(archive, unpacked);
  else
    unpackTar(archive, unpacked);
  return std::move(unpacked.files);
}

} // namespace graphkiln::data
