#include "support/Printable.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Format.h"

namespace graphkiln {
namespace {

/// The C1 controls, the separators of lines, and the marks and overrides of direction.
bool isWideControl(llvm::UTF32 c) {
  return (c >= 0x7f && c <= 0x9f) || c == 0x61c || c == 0x200e || c == 0x200f ||
         (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x206f);
}

} // namespace

std::string printable(StringRef content) {
  std::string result;
  while (!content.empty()) {
    StringRef plain =
        content.take_while([](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; });
    const llvm::UTF8 *end = plain.bytes_end();
    llvm::UTF32 c = 0;
    if (!plain.empty()) {
      result += plain;
    } else if (llvm::convertUTF8Sequence(&end, content.bytes_end(), &c, llvm::strictConversion) !=
                   llvm::conversionOK ||
               c < ' ') {
      result += text(llvm::format("\\x%02x", *content.bytes_begin()));
      end = content.bytes_begin() + 1;
    } else if (isWideControl(c)) {
      result += text(llvm::format("\\u%04x", c));
    } else {
      result.append(content.bytes_begin(), end);
    }
    content = content.drop_front(end - content.bytes_begin());
  }
  return result;
}

} // namespace graphkiln
