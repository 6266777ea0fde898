#include "import/tf/format/Crc32c.h"

#include "llvm/Support/Endian.h"

#include <array>
#include <bit>

namespace graphkiln::tf {
namespace {

constexpr std::array<uint32_t, 256> byteTable = [] {
  constexpr uint32_t polynomial = 0x82f63b78;
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    uint32_t state = byte;
    for (int bit = 0; bit < 8; ++bit)
      state = (state >> 1U) ^ ((state & 1U) != 0 ? polynomial : 0);
    table[byte] = state;
  }
  return table;
}();

#if defined(__x86_64__)
#define GRAPHKILN_CRC_TARGET gnu::target("sse4.2")
#define GRAPHKILN_CRC_WORD __builtin_ia32_crc32di
bool hasInstruction() { return __builtin_cpu_supports("sse4.2"); }
#elif defined(__ARM_FEATURE_CRC32)
#define GRAPHKILN_CRC_TARGET gnu::target("crc")
#define GRAPHKILN_CRC_WORD __builtin_arm_crc32cd
bool hasInstruction() { return true; }
#endif

#ifdef GRAPHKILN_CRC_WORD
/// Leaves the last few bytes in `rest`.
[[GRAPHKILN_CRC_TARGET]] uint32_t takeWords(StringRef &rest, uint32_t state) {
  size_t whole = rest.size() - (rest.size() % sizeof(uint64_t));
  uint64_t wide = state;
  for (size_t at = 0; at < whole; at += sizeof(uint64_t))
    wide = GRAPHKILN_CRC_WORD(wide, llvm::support::endian::read64le(rest.data() + at));
  rest = rest.drop_front(whole);
  return static_cast<uint32_t>(wide);
}
#endif

} // namespace

uint32_t crc32c(StringRef content, uint32_t before) {
  uint32_t state = ~before;
#ifdef GRAPHKILN_CRC_WORD
  if (hasInstruction())
    state = takeWords(content, state);
#endif
  for (uint8_t byte : content.bytes())
    state = byteTable[(state ^ byte) & 0xffU] ^ (state >> 8U);
  return ~state;
}

uint32_t masked(uint32_t checksum) { return std::rotr(checksum, 15) + 0xa282ead8U; }

} // namespace graphkiln::tf
