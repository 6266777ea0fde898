#include "support/Unsupported.h"

namespace graphkiln {

void UnsupportedOps::add(StringRef op, StringRef node, StringRef reason) {
  Entry &entry = entries[op.str()];
  if (entry.count++ > 0)
    return;
  entry.firstNode = node;
  entry.reason = reason.split('\n').first;
}

void UnsupportedOps::throwIfAny(StringRef advice) const {
  if (entries.empty())
    return;
  std::vector<std::string> names;
  std::string details;
  for (const auto &[op, entry] : entries) {
    names.push_back(op);
    details += text('\n', quote(op), ": ", counted(entry.count, "node"),
                    entry.count > 1 ? ", such as " : ", ", quote(entry.firstNode),
                    entry.reason.empty() ? "" : ": ", entry.reason);
  }
  unsupported("unsupported ", names.size() == 1 ? "op " : "ops ", quoteList(names), details,
              advice.empty() ? "" : "\n", advice);
}

} // namespace graphkiln
