#include "report/Page.h"

namespace graphkiln::report {
namespace {

constexpr llvm::StringLiteral pageTemplate =
#include "report/Page.html.inc"
    ;

} // namespace

std::string renderPage(const llvm::json::Value &facts) {
  auto [before, after] = pageTemplate.split("{{facts}}");
  std::string page = before.str();
  // Only a `<` can end the script element or start a comment in it, and JSON has those in strings.
  for (char character : text(facts))
    page += character == '<' ? StringRef("\\u003c") : StringRef(&character, 1);
  return page += after;
}

} // namespace graphkiln::report
