#include "data/Archive.h"

#include "data/Zip.h"
#include "support/Error.h"
#include "support/Job.h"
#include "support/Limits.h"

#include <archive.h>
#include <archive_entry.h>
#include <filesystem>
#include <utility>
#include <zlib.h>

namespace graphkiln::data {
namespace {

bool isZip(StringRef content) { return content.starts_with("PK\x03\x04"); }
bool isGzip(StringRef content) { return content.starts_with("\x1f\x8b"); }
bool isTar(StringRef content) { return content.substr(257, 5) == "ustar"; }

class UnpackLimit {
public:
  explicit UnpackLimit(uint64_t archiveBytes)
      : limit(std::clamp(archiveBytes * limits::unpackedRatio, limits::unpackedBytesOfSmallArchive,
                         limits::unpackedBytes)) {}

  /// Call before reading, so that nothing is allocated for a size that is only claimed.
  void reserve(uint64_t bytes) {
    require(bytes <= limit - used, "it unpacks to more than the limit of ", formatBytes(limit),
            "\nunpack it yourself, and convert the folder");
    used += bytes;
  }

private:
  uint64_t limit;
  uint64_t used = 0;
};

using UnpackedFiles = std::map<std::string, Bytes>;

std::string memberPath(std::string name) {
  std::ranges::replace(name, '\\', '/');
  std::filesystem::path path = std::filesystem::path(name).lexically_normal();
  require(!path.empty() && !path.is_absolute() && *path.begin() != "..", "the path ", quote(name),
          " leads outside the archive");
  return path.generic_string();
}

/// The bytes of a tar file in pieces. libarchive's own gzip filter would not check the checksum.
class TarStream {
public:
  explicit TarStream(StringRef file) : unread(file), isDeflated(isGzip(file)), limit(file.size()) {
    constexpr int gzipHeader = 16;
    require(inflateInit2(&inflater, MAX_WBITS + gzipHeader) == Z_OK, "not enough memory");
  }
  TarStream(const TarStream &) = delete;
  TarStream &operator=(const TarStream &) = delete;
  ~TarStream() { inflateEnd(&inflater); }

  /// Empty at the end.
  StringRef next() {
    if (!isDeflated)
      return std::exchange(unread, {});
    inflater.next_out = reinterpret_cast<Bytef *>(piece.mutableData());
    inflater.avail_out = piece.size();
    while (inflater.avail_out > 0 && !hasEnded) {
      throwIfCancelled();
      inflater.next_in = unread.bytes_begin();
      uInt offered = inflater.avail_in = std::min(piece.size(), unread.size());
      int status = inflate(&inflater, Z_NO_FLUSH);
      require(status == Z_OK || status == Z_STREAM_END,
              offered == 0 ? "it is cut short" : "it is damaged");
      unread = unread.drop_front(offered - inflater.avail_in);
      // Parallel compressors write several streams in a row.
      if (status == Z_STREAM_END)
        hasEnded = !isGzip(unread) || inflateReset(&inflater) != Z_OK;
    }
    limit.reserve(piece.size() - inflater.avail_out);
    return piece.str().drop_back(inflater.avail_out);
  }

private:
  StringRef unread;
  bool isDeflated;
  UnpackLimit limit;
  Bytes piece = Bytes::allocate(1 << 18);
  z_stream inflater{};
  bool hasEnded = false;
};

class TarReader {
public:
  explicit TarReader(const Bytes &file) : file(file), stream(file.str()) {
    if (!reader)
      throw std::bad_alloc();
    succeeds(archive_read_support_format_tar(reader.get()));
    succeeds(archive_read_open(reader.get(), this, nullptr, supply, nullptr));
  }

  /// Null after the last.
  archive_entry *nextEntry() {
    archive_entry *entry = nullptr;
    if (succeeds(archive_read_next_header(reader.get(), &entry)))
      return entry;
    // The last header must be the mark of the end, and a compressed file's checksum lies beyond.
    require(archive_filter_bytes(reader.get(), 0) > archive_read_header_position(reader.get()),
            "it is cut short");
    while (!stream.next().empty()) {
    }
    return nullptr;
  }

  Bytes content(uint64_t size) {
    const void *block = nullptr;
    size_t length = 0;
    la_int64_t offset = 0;
    auto nextBlock = [&] {
      return succeeds(archive_read_data_block(reader.get(), &block, &length, &offset));
    };
    bool hasBlock = nextBlock();
    // A member of an uncompressed file stays mapped.
    if (hasBlock && length == size && size > 0 && !isGzip(file.str()))
      return file.slice(static_cast<const char *>(block) - file.data(), size);
    Bytes result = Bytes::allocate(size);
    // A sparse member has gaps.
    std::memset(result.mutableData(), 0, size);
    for (; hasBlock; hasBlock = nextBlock())
      std::copy_n(static_cast<const char *>(block), length,
                  result.slice(offset, length).mutableData());
    return result;
  }

private:
  /// No exception may pass through libarchive.
  static la_ssize_t supply(archive *, void *client, const void **start) {
    auto &self = *static_cast<TarReader *>(client);
    try {
      StringRef piece = self.stream.next();
      *start = piece.data();
      self.isExhausted = piece.empty();
      return static_cast<la_ssize_t>(piece.size());
    } catch (...) {
      self.failure = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  /// False at the end. A warning is about a name that the locale cannot spell, which stays as it
  /// is.
  bool succeeds(int status) const {
    if (failure)
      std::rethrow_exception(failure);
    require(status == ARCHIVE_OK || status == ARCHIVE_WARN || status == ARCHIVE_EOF,
            isExhausted ? "it is cut short" : "it is no tar file, or is damaged");
    return status != ARCHIVE_EOF;
  }

  Bytes file;
  TarStream stream;
  std::exception_ptr failure;
  bool isExhausted = false;
  std::unique_ptr<archive, int (*)(archive *)> reader{archive_read_new(), archive_read_free};
};

UnpackedFiles unpackTar(const Bytes &archive) {
  UnpackedFiles files;
  UnpackLimit limit(archive.size());
  TarReader reader(archive);
  while (archive_entry *entry = reader.nextEntry()) {
    std::string name = StringRef(archive_entry_pathname(entry)).str();
    uint64_t size = archive_entry_size(entry);
    const char *target = archive_entry_hardlink(entry);
    if (target && size == 0) {
      if (auto linked = files.find(memberPath(target)); linked != files.end()) {
        limit.reserve(linked->second.size());
        files[memberPath(name)] = linked->second;
      }
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      limit.reserve(size);
      files[memberPath(name)] = reader.content(size);
    }
  }
  return files;
}

UnpackedFiles unpackZip(const Bytes &archive) {
  UnpackedFiles files;
  UnpackLimit limit(archive.size());
  for (const ZipMember &member : listZip(archive)) {
    limit.reserve(member.size);
    if (!member.name.ends_with('/'))
      files[memberPath(member.name)] = ZipStream(member).read(member.size);
  }
  return files;
}

} // namespace

bool isArchive(StringRef content) { return isZip(content) || isGzip(content) || isTar(content); }

std::map<std::string, Bytes> unpackArchive(const Bytes &archive) {
  Phase phase("unpack");
  return isZip(archive.str()) ? unpackZip(archive) : unpackTar(archive);
}

} // namespace graphkiln::data
