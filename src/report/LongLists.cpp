#include "report/LongLists.h"

#include "llvm/ADT/StringExtras.h"

namespace graphkiln {
namespace {

/// The only key of the object that stands for a list. Its value has a line for each entry.
constexpr const char *longListKey = "entries as lines";

void writeMember(llvm::json::OStream &out, const llvm::json::Value &member) {
  const llvm::json::Object *object = member.getAsObject();
  std::optional<StringRef> lines = object ? object->getString(longListKey) : std::nullopt;
  if (!lines)
    return out.value(member);
  out.array([&] {
    for (StringRef line : llvm::split(*lines, '\n'))
      if (!line.empty())
        out.rawValue(line);
  });
}

} // namespace

llvm::json::Value longList(size_t count, function_ref<llvm::json::Object(size_t)> entryAt) {
  std::string lines;
  llvm::raw_string_ostream out(lines);
  for (size_t index = 0; index < count; ++index)
    out << llvm::json::Value(entryAt(index)) << '\n';
  llvm::json::Object list;
  list[longListKey] = std::move(lines);
  return list;
}

std::string formatReport(const llvm::json::Value &report, unsigned indent) {
  std::string result;
  llvm::raw_string_ostream stream(result);
  llvm::json::OStream out(stream, indent);
  if (const llvm::json::Object *members = report.getAsObject())
    out.object([&] {
      for (const auto *member : llvm::json::sortedElements(*members)) {
        out.attributeBegin(member->first);
        writeMember(out, member->second);
        out.attributeEnd();
      }
    });
  else
    out.value(report);
  return result;
}

} // namespace graphkiln
