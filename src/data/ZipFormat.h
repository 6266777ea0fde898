#pragma once

#include <cstdint>

namespace graphkiln::data::zip {

constexpr uint32_t memberMagic = 0x04034b50;
constexpr uint32_t entryMagic = 0x02014b50;
constexpr uint32_t endMagic = 0x06054b50;
constexpr uint32_t wideEndMagic = 0x06064b50;
constexpr uint32_t wideLocatorMagic = 0x07064b50;

constexpr uint64_t memberBytes = 30;
constexpr uint64_t entryBytes = 46;
constexpr uint64_t endBytes = 22;
constexpr uint64_t wideEndBytes = 56;
constexpr uint64_t wideLocatorBytes = 20;

/// In a 32-bit field: the value is in the extra field with the tag `wideTag`.
constexpr uint32_t overflowed = 0xffffffff;
constexpr uint16_t wideTag = 1;

} // namespace graphkiln::data::zip
