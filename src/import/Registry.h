#pragma once

#include "builder/Builder.h"
#include "import/FrontEnd.h"

namespace graphkiln::importer {

/// The lowerings of a front end, by op. Define one at namespace scope in each file of them. An
/// `Entry` has `ops`, names separated by spaces, and a `note` of limits for the manual.
template <typename Entry> class Registry {
public:
  Registry(std::initializer_list<Entry> entries, const char *file = __builtin_FILE()) {
    for (const Entry &entry : entries)
      for (StringRef op : llvm::split(entry.ops, ' '))
        if (!all().try_emplace(op, entry, file).second)
          llvm::report_fatal_error("two lowerings for " + op);
  }

  /// Null for an unsupported op.
  static const Entry *find(StringRef op) {
    auto found = all().find(op);
    return found == all().end() ? nullptr : &found->second.first;
  }

  static std::vector<OpRow> rows() {
    std::vector<OpRow> rows;
    for (const auto &[op, entry] : all())
      rows.push_back({op, entry.first.note, entry.second});
    return rows;
  }

private:
  static auto &all() {
    static std::map<StringRef, std::pair<Entry, const char *>> entries;
    return entries;
  }
};

// Lowerings that only hand the node's first inputs to an op or a function.
template <typename Op> Values asOp(const auto &node, Builder &b) {
  auto input = [&](int index) { return node.input(index); };
  return {b.op<Op>(llvm::map_to_vector(llvm::seq(Op::info().operandCount), input))};
}

template <Value (*Function)(Builder &, Value)> Values mapped(const auto &node, Builder &b) {
  return {Function(b, node.input(0))};
}

} // namespace graphkiln::importer
