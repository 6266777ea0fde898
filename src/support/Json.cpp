#include "support/Json.h"

#include "support/Error.h"

namespace graphkiln {
namespace {

void refuseDeepJson(StringRef content) {
  constexpr int deepest = 256;
  int64_t depth = 0;
  bool inString = false;
  for (size_t i = 0; i < content.size(); ++i) {
    char next = content[i];
    if (next == '\\')
      ++i;
    else if (next == '"')
      inString = !inString;
    else if (!inString && (next == '[' || next == '{'))
      require(++depth <= deepest, "its JSON nests too deep");
    else if (!inString && (next == ']' || next == '}'))
      --depth;
  }
}

} // namespace

llvm::json::Value parseJson(StringRef content) {
  refuseDeepJson(content);
  llvm::Expected<llvm::json::Value> root = llvm::json::parse(content);
  if (!root)
    refuse("its JSON is damaged: ", llvm::toString(root.takeError()));
  return std::move(*root);
}

} // namespace graphkiln
