#include "import/decoder/Json.h"

#include "support/Json.h"

#include <cmath>

namespace graphkiln::decoder {
namespace {

template <typename T> T givenOr(std::optional<T> fallback, StringRef key) {
  require(fallback.has_value(), quote(key), " is missing");
  return *fallback;
}

} // namespace

json::Object parseObject(StringRef content) {
  content.consume_front("\xEF\xBB\xBF");
  json::Value root = parseJson(content);
  require(root.getAsObject() != nullptr, "it is not a JSON object");
  return std::move(*root.getAsObject());
}

Ints tokenIds(const json::Value *value) {
  Ints ids;
  if (const json::Array *list = value ? value->getAsArray() : nullptr)
    for (const json::Value &item : *list)
      ids.append(tokenIds(&item));
  else if (double id = value ? value->getAsNumber().value_or(-1) : -1; id >= 0 && id <= INT32_MAX)
    ids.push_back(static_cast<int64_t>(id));
  return ids;
}

const json::Value *Fields::find(StringRef key) {
  asked.insert(key);
  const json::Value *value = object.get(key);
  return value && !value->getAsNull() ? value : nullptr;
}

int64_t Fields::size(StringRef key, std::optional<int64_t> fallback, int64_t most) {
  const json::Value *value = find(key);
  if (!value)
    return givenOr(fallback, key);
  double number = value->getAsNumber().value_or(0);
  require(number >= 1 && number <= static_cast<double>(most) && number == std::floor(number),
          quote(key), " must be a whole number from 1 to ", most);
  return static_cast<int64_t>(number);
}

double Fields::positive(StringRef key, std::optional<double> fallback) {
  const json::Value *value = find(key);
  if (!value)
    return givenOr(fallback, key);
  double number = value->getAsNumber().value_or(0);
  require(number > 1e-30 && number < 1e30, quote(key), " must be a number above 0");
  return number;
}

bool Fields::flag(StringRef key, bool fallback) {
  const json::Value *value = find(key);
  require(!value || value->getAsBoolean().has_value(), quote(key), " must be true or false");
  return value ? *value->getAsBoolean() : fallback;
}

StringRef Fields::string(StringRef key, StringRef fallback) {
  const json::Value *value = find(key);
  require(!value || value->getAsString().has_value(), quote(key), " must be a string");
  return value ? *value->getAsString() : fallback;
}

const json::Object *Fields::nested(StringRef key) {
  const json::Value *value = find(key);
  require(!value || value->getAsObject(), quote(key), " must be an object");
  return value ? value->getAsObject() : nullptr;
}

const json::Array *Fields::list(StringRef key, int64_t length) {
  const json::Value *value = find(key);
  require(!value || (value->getAsArray() && std::ssize(*value->getAsArray()) == length), quote(key),
          " must be a list of ", length);
  return value ? value->getAsArray() : nullptr;
}

std::vector<std::string> Fields::unread() const {
  std::vector<std::string> keys;
  for (const auto &[key, value] : object)
    if (!asked.contains(StringRef(key)) && !value.getAsNull() && value.getAsBoolean() != false)
      keys.push_back(key.str());
  llvm::sort(keys);
  return keys;
}

} // namespace graphkiln::decoder
