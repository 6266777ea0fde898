// Always writes the 64-bit form of sizes and offsets, so that there is one path for any size.

#include "data/Arrays.h"
#include "data/Zip.h"
#include "data/ZipFormat.h"
#include "support/OutputFile.h"

namespace graphkiln::data {
namespace {

constexpr uint16_t wideVersion = 45;

/// Little-endian fields, each as wide as its type.
template <std::unsigned_integral... Fields> std::string record(Fields... fields) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char *>(&fields), sizeof(fields)), ...);
  return bytes;
}

/// Returns its entry in the directory.
std::string writeMember(StringRef name, ArrayRef<StringRef> pieces, uint64_t position,
                        function_ref<void(StringRef)> emit) {
  require(std::in_range<uint16_t>(name.size()), "the name ", quote(name), " is too long");
  uint64_t size = 0;
  uint32_t checksum = 0;
  for (StringRef piece : pieces) {
    size += piece.size();
    if (!piece.empty())
      checksum = zipChecksum(piece, checksum);
  }
  constexpr uint16_t utf8Names = 0x800;
  constexpr uint16_t firstDay = 0x21;
  constexpr uint16_t none = 0;
  uint16_t flags = llvm::json::isUTF8(name) ? utf8Names : none;
  std::string shared = record(wideVersion, flags, none, none, firstDay, checksum, zip::overflowed,
                              zip::overflowed, static_cast<uint16_t>(name.size()));

  std::string extra = record(zip::wideTag, uint16_t{16}, size, size);
  emit(text(record(zip::memberMagic), shared, record(static_cast<uint16_t>(extra.size())), name,
            extra));
  for (StringRef piece : pieces)
    emit(piece);
  std::string entryExtra = record(zip::wideTag, uint16_t{24}, size, size, position);
  return text(record(zip::entryMagic, wideVersion), shared,
              record(static_cast<uint16_t>(entryExtra.size()), none, none, none, uint32_t{0},
                     zip::overflowed),
              name, entryExtra);
}

void writeEnd(StringRef directory, uint64_t memberCount, uint64_t start,
              function_ref<void(StringRef)> emit) {
  constexpr uint32_t firstDisk = 0;
  constexpr uint16_t noComment = 0;
  emit(directory);
  // NumPy recognises an archive without members only by the short record.
  if (memberCount == 0)
    return emit(record(zip::endMagic, firstDisk, uint32_t{0}, uint64_t{0}, noComment));
  uint64_t end = start + directory.size();
  constexpr uint64_t restOfRecord = zip::wideEndBytes - 12;
  emit(record(zip::wideEndMagic, restOfRecord, wideVersion, wideVersion, firstDisk, firstDisk,
              memberCount, memberCount, end - start, start));
  emit(record(zip::wideLocatorMagic, firstDisk, end, uint32_t{1}));
  emit(record(zip::endMagic, firstDisk, zip::overflowed, zip::overflowed, zip::overflowed,
              noComment));
}

} // namespace

void saveNpz(const std::string &path, const NamedTensors &arrays) {
  OutputFile file(path);
  uint64_t position = 0;
  auto emit = [&](StringRef content) {
    file.write(content);
    position += content.size();
  };
  std::string directory;
  for (const auto &[name, tensor] : arrays) {
    auto [header, elements] = encodeNpy(tensor);
    directory += writeMember(text(name, npySuffix), {header, elements.str()}, position, emit);
  }
  writeEnd(directory, arrays.size(), position, emit);
  file.commit();
}

} // namespace graphkiln::data
