#include "driver/Settings.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

namespace graphkiln {
namespace {

[[noreturn]] void badValue(StringRef name, StringRef value, const std::string &expected) {
  usageError("--", name, " takes ", expected, ", not ", quote(value));
}

} // namespace

void Settings::add(StringRef name, std::string value) {
  values[name.str()].push_back(std::move(value));
}

void Settings::check(ArrayRef<const FlagGroup *> groups) const {
  std::map<std::string, const Flag *> known;
  for (const FlagGroup *group : groups)
    for (const Flag &flag : group->flags)
      known[flag.name] = &flag;
  for (const auto &[name, given] : values) {
    auto found = known.find(name);
    if (found == known.end())
      usageError("there is no option ", quote(name), "; the nearest is ",
                 quote(nearestName(name, llvm::to_vector(llvm::make_first_range(known)))));
    if (given.size() > 1 && !found->second->is(Flag::Repeatable))
      usageError("--", name, " is given more than once");
  }
}

ArrayRef<std::string> Settings::all(StringRef name) const {
  auto found = values.find(std::string_view(name));
  return found == values.end() ? ArrayRef<std::string>() : ArrayRef(found->second);
}

std::optional<std::string> Settings::string(StringRef name) const {
  return has(name) ? std::optional(all(name).back()) : std::nullopt;
}

bool Settings::isOn(StringRef name) const { return choice(name, {"false", "true"}) == 1; }

std::optional<int64_t> Settings::integer(StringRef name, int64_t least, int64_t most) const {
  if (!has(name))
    return std::nullopt;
  StringRef value = all(name).back();
  int64_t result = 0;
  if (value.getAsInteger(10, result) || result < least || result > most)
    badValue(name, value, text("a whole number from ", least, " to ", most));
  return result;
}

std::optional<double> Settings::number(StringRef name) const {
  if (!has(name))
    return std::nullopt;
  StringRef value = all(name).back();
  double result = 0;
  if (value.getAsDouble(result) || !std::isfinite(result))
    badValue(name, value, "a number");
  return result;
}

std::optional<uint64_t> Settings::byteCount(StringRef name) const {
  if (!has(name))
    return std::nullopt;
  StringRef value = all(name).back();
  StringRef digits = value.take_until(llvm::isAlpha);
  double unit = llvm::StringSwitch<double>(value.drop_front(digits.size()).lower())
                    .Cases({"", "b"}, 1)
                    .Cases({"k", "kib"}, 0x1p10)
                    .Cases({"m", "mib"}, 0x1p20)
                    .Cases({"g", "gib"}, 0x1p30)
                    .Case("kb", 1e3)
                    .Case("mb", 1e6)
                    .Case("gb", 1e9)
                    .Default(0);
  double amount = 0;
  if (unit == 0 || digits.trim().getAsDouble(amount) || amount < 0 || amount * unit > 0x1p60)
    badValue(name, value, "a size such as 65536, 256k or 2GB");
  return static_cast<uint64_t>(amount * unit);
}

std::optional<size_t> Settings::choice(StringRef name, ArrayRef<StringRef> choices) const {
  if (!has(name))
    return std::nullopt;
  StringRef value = all(name).back();
  const StringRef *found = llvm::find(choices, value);
  if (found == choices.end())
    badValue(name, value, text(llvm::join(choices.drop_back(), ", "), " or ", choices.back()));
  return found - choices.begin();
}

std::string nearestName(StringRef name, ArrayRef<std::string> candidates) {
  // A name that was cut short, or made longer, is nearer than its edits say.
  auto distance = [&](StringRef other) {
    constexpr size_t leastShared = 5;
    bool isPart = std::min(name.size(), other.size()) >= leastShared &&
                  (other.starts_with(name) || name.starts_with(other));
    unsigned edits = name.edit_distance_insensitive(other);
    return std::pair(isPart ? std::min(edits, 2U) : edits, edits);
  };
  const std::string *nearest = llvm::min_element(
      candidates, [&](StringRef a, StringRef b) { return distance(a) < distance(b); });
  return nearest == candidates.end() ? std::string() : *nearest;
}

} // namespace graphkiln
