#include "data/Zip.h"
#include "data/ZipFormat.h"
#include "support/Error.h"

#include "llvm/Support/JSON.h"

namespace graphkiln::data {
namespace {

constexpr uint16_t plainVersion = 20, wideVersion = 45;
constexpr uint16_t noField = 0;

/// Little-endian fields, each as wide as its type.
template <std::unsigned_integral... Fields> std::string record(Fields... fields) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char *>(&fields), sizeof(fields)), ...);
  return bytes;
}

uint16_t lengthOf(StringRef field) { return static_cast<uint16_t>(field.size()); }

} // namespace

void ZipWriter::emit(StringRef content) {
  sink(content);
  position += content.size();
}

void ZipWriter::add(StringRef name, ArrayRef<StringRef> pieces) {
  require(std::in_range<uint16_t>(name.size()), "the name ", quote(name), " is too long");
  uint64_t size = 0;
  uint32_t checksum = 0;
  for (StringRef piece : pieces) {
    size += piece.size();
    checksum = zipChecksum(piece, checksum);
  }
  constexpr uint16_t utf8Names = 0x800, firstDay = 0x21;
  bool isWide = std::max(size, position) >= zip::overflowed;
  auto narrow = [&](uint64_t number) { return isWide ? zip::overflowed : uint32_t(number); };
  uint16_t version = isWide ? wideVersion : plainVersion;
  std::string shared =
      record(version, llvm::json::isUTF8(name) ? utf8Names : noField, noField, noField, firstDay,
             checksum, narrow(size), narrow(size), lengthOf(name));

  std::string extra = isWide ? record(zip::wideTag, uint16_t{24}, size, size, position) : "";
  directory +=
      text(record(zip::entryMagic, version), shared,
           record(lengthOf(extra), noField, noField, noField, uint32_t{0}, narrow(position)), name,
           extra);
  ++members;
  extra = isWide ? record(zip::wideTag, uint16_t{16}, size, size) : "";
  emit(text(record(zip::memberMagic), shared, record(lengthOf(extra)), name, extra));
  for (StringRef piece : pieces)
    emit(piece);
}

void ZipWriter::finish() {
  constexpr uint32_t firstDisk = 0;
  uint64_t start = position;
  emit(directory);
  uint64_t end = position;
  if (end < zip::overflowed && members < UINT16_MAX)
    return emit(record(zip::endMagic, firstDisk, uint16_t(members), uint16_t(members),
                       uint32_t(end - start), uint32_t(start), noField));
  constexpr uint64_t restOfRecord = zip::wideEndBytes - 12;
  emit(record(zip::wideEndMagic, restOfRecord, wideVersion, wideVersion, firstDisk, firstDisk,
              members, members, end - start, start));
  emit(record(zip::wideLocatorMagic, firstDisk, end, uint32_t{1}));
  emit(
      record(zip::endMagic, firstDisk, zip::overflowed, zip::overflowed, zip::overflowed, noField));
}

} // namespace graphkiln::data
