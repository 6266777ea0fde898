#pragma once

#include "support/Error.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"

namespace graphkiln::decoder {

namespace json = llvm::json;

/// Refuses anything but one object.
json::Object parseObject(StringRef content);

/// One id, or a list of them. Anything else, or null, gives none.
Ints tokenIds(const json::Value *value);

/// The settings in a JSON object. A null counts as absent, and a value of another type is refused.
class Fields {
public:
  explicit Fields(const json::Object &object) : object(object) {}

  /// Even if it is null.
  bool mentions(StringRef key) const { return object.get(key) != nullptr; }
  const json::Value *find(StringRef key);
  /// Within 1 and `most`. Without a `fallback` it must be there.
  int64_t size(StringRef key, std::optional<int64_t> fallback = {}, int64_t most = 1 << 24);
  /// Above 0, and within float32.
  double positive(StringRef key, std::optional<double> fallback = {});
  bool flag(StringRef key, bool fallback = false);
  StringRef string(StringRef key, StringRef fallback = "");
  const json::Object *nested(StringRef key);
  /// It must have `length` items.
  const json::Array *list(StringRef key, int64_t length);

  /// The keys that nobody has asked for and that are neither null nor false, sorted.
  std::vector<std::string> unread() const;

private:
  const json::Object &object;
  llvm::StringSet<> asked;
};

} // namespace graphkiln::decoder
