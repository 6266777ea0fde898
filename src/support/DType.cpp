#include "support/DType.h"

#include "llvm/Support/MathExtras.h"

#include <array>
#include <cmath>

namespace graphkiln {
namespace {

enum class Category : uint8_t { Float, Signed, Unsigned, Complex, Other };

struct Description {
  const char *name;
  int bits;
  Category category;
};

using enum Category;
constexpr int stringBits = 8 * sizeof(StringRef);
constexpr std::array<Description, dtypeCount> descriptions{{
    {"float32", 32, Float},      {"float16", 16, Float},    {"int32", 32, Signed},
    {"uint8", 8, Unsigned},      {"int64", 64, Signed},     {"string", stringBits, Other},
    {"bool", 8, Other},          {"int16", 16, Signed},     {"complex64", 64, Complex},
    {"int8", 8, Signed},         {"float64", 64, Float},    {"complex128", 128, Complex},
    {"uint64", 64, Unsigned},    {"resource", 32, Other},   {"variant", 32, Other},
    {"uint32", 32, Unsigned},    {"uint16", 16, Unsigned},  {"int4", 4, Signed},
    {"bfloat16", 16, Float},     {"int2", 2, Signed},       {"uint4", 4, Unsigned},
    {"float8_e4m3fn", 8, Float}, {"float8_e5m2", 8, Float},
}};

const Description &describe(DType type) { return descriptions.at(static_cast<size_t>(type)); }

} // namespace

BFloat16::BFloat16(float value) {
  auto wide = std::bit_cast<uint32_t>(value);
  uint32_t roundedToEven = wide + 0x7fffU + ((wide >> 16U) & 1U);
  bits = std::isnan(value) ? 0x7fc0 : static_cast<uint16_t>(roundedToEven >> 16U);
}

StringRef nameOf(DType type) { return describe(type).name; }

std::optional<DType> dtypeNamed(StringRef name) {
  for (int i = 0; i < dtypeCount; ++i)
    if (name == descriptions.at(i).name)
      return static_cast<DType>(i);
  return std::nullopt;
}

llvm::raw_ostream &operator<<(llvm::raw_ostream &os, DType type) { return os << nameOf(type); }

size_t elementSize(DType type) { return (describe(type).bits + 7) / 8; }
int bitWidth(DType type) { return describe(type).bits; }

bool isFloat(DType type) { return describe(type).category == Float; }
bool isInteger(DType type) { return describe(type).category == Signed || isUnsigned(type); }
bool isUnsigned(DType type) { return describe(type).category == Unsigned; }
bool isComplex(DType type) { return describe(type).category == Complex; }

int64_t lowestOf(DType type) { return isUnsigned(type) ? 0 : llvm::minIntN(bitWidth(type)); }

int64_t highestOf(DType type) {
  return llvm::maxIntN(std::min(bitWidth(type) + (isUnsigned(type) ? 1 : 0), 64));
}

} // namespace graphkiln
