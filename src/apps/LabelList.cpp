#include "apps/LabelList.h"

#include "support/Bytes.h"
#include "support/Error.h"
#include "support/Json.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

namespace graphkiln::apps {
namespace {

using Names = std::vector<std::string>;
using NumberedNames = std::map<int64_t, std::string>;

/// Stands for a class that has no name.
constexpr const char *nameless = "???";

/// Nothing if the gaps would outnumber the names by far.
std::optional<Names> inOrder(const NumberedNames &numbered, int64_t first) {
  if (numbered.empty() || numbered.begin()->first < first ||
      numbered.rbegin()->first > 2 * std::ssize(numbered))
    return std::nullopt;
  Names names(numbered.rbegin()->first + 1 - first, nameless);
  for (const auto &[number, name] : numbered)
    names[number - first] = name;
  return names;
}

/// Numbers may start at 1. A model with one class more then has a background, as class 0.
Names fromNumbers(const NumberedNames &numbered, ArrayRef<int64_t> expected) {
  std::optional<Names> fromZero = inOrder(numbered, 0), fromOne = inOrder(numbered, 1);
  if (fromOne && llvm::is_contained(expected, std::ssize(*fromOne)))
    return *fromOne;
  return fromZero.value_or(Names());
}

/// A list; an object from numbers to names or back; or a `config.json` that holds one.
Names namesInJson(const llvm::json::Value &root, ArrayRef<int64_t> expected) {
  constexpr const char *otherForm =
      "its JSON is neither a list of names nor a map of numbered ones";
  auto nameIn = [&](const llvm::json::Value &value) {
    // Keras lists ImageNet's classes with their WordNet ids first.
    const llvm::json::Array *pair = value.getAsArray();
    std::optional<StringRef> name =
        (pair && pair->size() == 2 ? pair->back() : value).getAsString();
    require(name.has_value(), otherForm);
    return name->str();
  };
  if (const llvm::json::Array *list = root.getAsArray()) {
    auto names = llvm::map_range(*list, nameIn);
    return {names.begin(), names.end()};
  }
  const llvm::json::Object *map = root.getAsObject();
  if (const llvm::json::Object *inner = map->getObject("id2label"))
    map = inner;
  NumberedNames numbered;
  for (const auto &[key, value] : *map) {
    int64_t number = value.getAsInteger().value_or(0);
    require(value.getAsInteger() || !StringRef(key).getAsInteger(10, number), otherForm);
    require(numbered.emplace(number, value.getAsInteger() ? key.str() : nameIn(value)).second,
            "class ", number, " has two names");
  }
  return fromNumbers(numbered, expected);
}

/// Without the quotes that a spreadsheet or a script puts around it.
std::string unquoted(StringRef name) {
  name = name.trim();
  if (name.size() < 2 || name.front() != name.back() || !StringRef("\"'").contains(name.front()))
    return name.str();
  SmallVector<StringRef> parts;
  name.drop_front().drop_back().split(parts, "\"\"");
  return llvm::join(parts, "\"");
}

/// Empty unless each line is like `3 cat`, `3: cat` or `3,cat`, with a number of its own.
NumberedNames numberedLines(ArrayRef<StringRef> lines) {
  constexpr const char *separators = " \t,;:";
  NumberedNames numbered;
  for (StringRef line : lines) {
    int64_t number = 0;
    line.consume_front("\"");
    if (line.consumeInteger(10, number))
      return {};
    line.consume_front(".0");
    line.consume_front("\"");
    if (line.find_first_of(separators) != 0 ||
        !numbered.emplace(number, unquoted(line.ltrim(separators))).second)
      return {};
  }
  return numbered;
}

Names namesInLines(StringRef content, ArrayRef<int64_t> expected) {
  auto fits = [&](const auto &list) { return llvm::is_contained(expected, std::ssize(list)); };
  // A spreadsheet ends its rows with the separators of empty cells.
  auto split = [](StringRef whole, char separator) {
    return llvm::map_to_vector(llvm::split(whole, separator),
                               [](StringRef part) { return part.trim().rtrim(",;"); });
  };
  SmallVector<StringRef> all = split(content.rtrim(), content.contains('\n') ? '\n' : '\r');
  SmallVector<StringRef> lines = llvm::filter_to_vector(all, std::not_fn(&StringRef::empty));
  if (lines.size() == 1 && !fits(lines))
    lines = split(lines.front(), ',');

  NumberedNames numbered = numberedLines(lines);
  Names byNumber = fromNumbers(numbered, expected);
  // Names such as `20 km/h` have numbers too, but not all of them in turn.
  bool hasGaps =
      std::ssize(byNumber) > std::ssize(numbered) + 1 ||
      (!numbered.empty() && numbered.begin()->first == 0 && byNumber.size() != numbered.size());
  if (!byNumber.empty() && !(hasGaps && fits(lines)))
    return byNumber;
  // An empty line may keep a class's place.
  Names names;
  for (StringRef line : fits(lines) || !fits(all) ? lines : all)
    names.push_back(line.empty() ? nameless : unquoted(line));
  return names;
}

Names namesIn(StringRef content, ArrayRef<int64_t> expected) {
  require(llvm::json::isUTF8(content) && !content.contains('\0'),
          "it is not UTF-8 text\nsave it as that");
  content.consume_front("\xef\xbb\xbf");
  StringRef whole = content.trim();
  bool isJson = whole.starts_with("{") || (whole.consume_front("[") && whole.ends_with("]") &&
                                           whole.ltrim().find_first_of("\"[") == 0);
  Names names =
      isJson ? namesInJson(parseJson(content), expected) : namesInLines(content, expected);
  require(!names.empty(), "it names no classes, or numbers them with wide gaps");
  for (StringRef name : names)
    require(name.find_first_of("\r\n") == StringRef::npos, quote(name), " has several lines");
  return names;
}

} // namespace

std::vector<std::string> readLabels(const std::string &path, ArrayRef<int64_t> expected) {
  constexpr size_t mostBytes = 64 << 20;
  Bytes content = Bytes::mapFile(path);
  try {
    require(content.size() <= mostBytes, "it is too large for a list of labels");
    return namesIn(content.str(), expected);
  } catch (const Error &error) {
    throw error.within(quote(path));
  }
}

} // namespace graphkiln::apps
