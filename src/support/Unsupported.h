#pragma once

#include "support/Error.h"

#include <map>

namespace graphkiln {

/// Collects every op that stops a conversion, so that the user learns of all at once.
class UnsupportedOps {
public:
  /// `reason` is for an op that is supported, but not in this form.
  void add(StringRef op, StringRef node, StringRef reason = "");
  bool empty() const { return entries.empty(); }
  /// `advice` becomes the last line.
  void throwIfAny(StringRef advice = "") const;

private:
  struct Entry {
    int64_t count = 0;
    std::string firstNode;
    std::string reason;
  };
  std::map<std::string, Entry> entries;
};

} // namespace graphkiln
