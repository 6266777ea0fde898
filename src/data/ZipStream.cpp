#include "data/Zip.h"
#include "support/Error.h"

#include <libdeflate.h>
#include <zlib.h>

namespace graphkiln::data {

class ZipStream::Inflater {
public:
  explicit Inflater(Bytes input) : unread(std::move(input)) {
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
      throw std::bad_alloc();
  }
  Inflater(const Inflater &) = delete;
  Inflater &operator=(const Inflater &) = delete;
  ~Inflater() { inflateEnd(&stream); }

  Bytes read(uint64_t length) {
    Bytes output = Bytes::allocate(length);
    for (uint64_t done = 0; done < length;) {
      if (stream.avail_in == 0)
        refill();
      uInt wanted = std::min(length - done, chunkBytes);
      stream.next_out = reinterpret_cast<Bytef *>(output.mutableData() + done);
      stream.avail_out = wanted;
      int status = inflate(&stream, Z_NO_FLUSH);
      done += wanted - stream.avail_out;
      require(status == Z_OK || (status == Z_STREAM_END && done == length),
              "its compressed data is damaged");
    }
    return output;
  }

private:
  void refill() {
    current.evict();
    current = unread.slice(0, std::min<uint64_t>(unread.size(), chunkBytes));
    unread = unread.slice(current.size(), unread.size() - current.size());
    stream.next_in = current.str().bytes_begin();
    stream.avail_in = current.size();
  }

  static constexpr uint64_t chunkBytes = 1 << 20;
  z_stream stream{};
  Bytes unread;
  Bytes current;
};

ZipStream::ZipStream(ZipMember source)
    : member(std::move(source)),
      inflater(member.isDeflated ? std::make_unique<Inflater>(member.stored) : nullptr) {}
ZipStream::ZipStream(ZipStream &&other) noexcept = default;
ZipStream::~ZipStream() = default;

Bytes ZipStream::read(uint64_t length) {
  require(length <= remaining(), "it is truncated");
  Bytes content;
  if (inflater) {
    content = inflater->read(length);
  } else {
    // A copy is aligned, and lets the pages of a large file go as they are read.
    content = Bytes::copyOf(member.stored.slice(position, length).str());
    constexpr uint64_t evictionStep = 1 << 20;
    uint64_t from = position / evictionStep * evictionStep;
    member.stored.slice(from, (position + length) / evictionStep * evictionStep - from).evict();
  }
  position += length;
  if (member.checksum && length > 0) {
    checksum = zipChecksum(content.str().take_front(length), checksum);
    require(remaining() > 0 || checksum == member.checksum, "its checksum is wrong");
  }
  return content;
}

uint32_t zipChecksum(StringRef content, uint32_t before) {
  // Ten times as fast as zlib's. A null pointer would start the sum anew.
  return content.empty() ? before : libdeflate_crc32(before, content.data(), content.size());
}

} // namespace graphkiln::data
