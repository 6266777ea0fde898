#include "support/Text.h"

#include "support/Printable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"

namespace graphkiln {

void detail::printInts(llvm::raw_ostream &os, ArrayRef<int64_t> values) {
  os << '[';
  llvm::interleave(values, os, ",");
  os << ']';
}

void detail::printReal(llvm::raw_ostream &os, double value) { os << llvm::format("%g", value); }

std::string quote(StringRef name) {
  constexpr size_t longest = 160;
  std::string result = "'";
  for (unsigned char c : name.take_front(longest)) {
    if (c < 0x20 || c == 0x7f)
      result += text(llvm::format("\\x%02x", c));
    else
      result += static_cast<char>(c);
  }
  return printable(result) + (name.size() > longest ? "...'" : "'");
}

std::string quoteList(ArrayRef<std::string> names, size_t most) {
  if (names.empty())
    return "none";
  std::string result;
  for (const std::string &name : names.take_front(most))
    result += (result.empty() ? "" : ", ") + quote(name);
  return names.size() > most ? text(result, " and ", names.size() - most, " more") : result;
}

std::string formatBytes(uint64_t bytes) {
  if (bytes < 1000)
    return text(bytes, " B");
  auto amount = static_cast<double>(bytes);
  for (const char *unit : {"kB", "MB", "GB"}) {
    amount /= 1000;
    if (amount < 999.95)
      return text(llvm::format("%.1f %s", amount, unit));
  }
  return text(llvm::format("%.1f TB", amount / 1000));
}

std::string counted(uint64_t count, StringRef noun) {
  return text(count, ' ', noun, count == 1 ? "" : "s");
}

} // namespace graphkiln
