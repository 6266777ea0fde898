#include "import/stablehlo/format/Bounds.h"

#include "support/Error.h"
#include "support/Limits.h"

#include "mlir/Bytecode/Encoding.h"

#include <deque>

namespace graphkiln::stablehlo {
namespace {

namespace bytecode = mlir::bytecode;

void requireIntact(bool holds, StringRef part) {
  require(holds, "the program is damaged or cut short, in its ", part);
}

struct Cursor {
  StringRef take(uint64_t size) {
    requireIntact(size <= rest.size(), part);
    return std::exchange(rest, rest.drop_front(size)).take_front(size);
  }
  uint8_t byte() { return take(1).front(); }
  /// The trailing zeros of the first byte count the bytes that follow.
  uint64_t number() {
    uint8_t first = byte();
    int more = std::countr_zero(first);
    uint64_t value = 0;
    std::memcpy(&value, take(more).data(), more);
    return more == 8 ? value : (value << (7 - more)) | (first >> (more + 1));
  }
  uint64_t below(uint64_t end) {
    uint64_t value = number();
    requireIntact(value < end, part);
    return value;
  }
  /// Of items that take at least a byte each.
  uint64_t count() { return below(rest.size()); }
  std::pair<uint64_t, bool> flagged() {
    uint64_t value = number();
    return {value / 2, value % 2 == 1};
  }
  /// One that asks for alignment holds resources, which VHLO does not use.
  std::pair<uint8_t, StringRef> section() {
    uint8_t id = byte();
    requireIntact(id < bytecode::Section::kNumSections, part);
    return {id, take(number())};
  }

  StringRef rest;
  StringRef part;
};

class BoundsChecker {
public:
  std::vector<std::string> check(StringRef content) {
    require(content.consume_front(bytecodeMark), "the program is not MLIR bytecode");
    Cursor file{content, "sections"};
    version = file.number();
    if (version > bytecode::kVersion)
      unsupported("version ", version, " of MLIR's bytecode is too new");
    file.take(file.rest.find('\0') + 1);
    std::array<StringRef, bytecode::Section::kNumSections> sections;
    while (!file.rest.empty()) {
      auto [id, section] = file.section();
      requireIntact(!sections[id].data(), file.part);
      sections[id] = section;
    }
    using enum bytecode::Section::ID;
    requireIntact(sections[kResource].empty() && sections[kResourceOffset].size() <= 1 &&
                      sections[kResourceOffset].ltrim('\x01').empty(),
                  "resources");
    checkStrings({sections[kString], "strings"});
    checkNames({sections[kDialect], "names of ops"});
    checkEntries({sections[kAttrTypeOffset], "attributes"}, {sections[kAttrType], "attributes"});
    checkProperties({sections[kProperties], "properties"});
    Cursor ops{sections[kIR], "ops"};
    Scope scope;
    checkBlock(ops, scope, 0, 0);
    return names;
  }

private:
  struct Slot {
    bool isDefined = false;
    uint64_t uses = 0;
    /// The order of the uses: all of it, or pairs of a place and what goes there.
    SmallVector<uint64_t, 0> order;
    bool holdsPairs = false;
  };
  /// The values that an op can name.
  using Scope = std::deque<Slot>;

  void checkStrings(Cursor in) {
    SmallVector<uint64_t> sizes(in.count());
    for (uint64_t &size : llvm::reverse(sizes))
      requireIntact((size = in.number()) > 0, in.part);
    for (uint64_t size : sizes)
      strings.push_back(in.take(size).drop_back());
    requireIntact(in.rest.empty(), in.part);
  }

  std::pair<StringRef, bool> readName(Cursor &in, uint64_t flaggedFrom) {
    constexpr size_t longestName = 256;
    auto [index, flag] = version >= flaggedFrom ? in.flagged() : std::pair(in.number(), false);
    requireIntact(index < strings.size() && !strings[index].empty() &&
                      strings[index].size() <= longestName,
                  in.part);
    return {strings[index], flag};
  }

  void checkNames(Cursor in) {
    for (uint64_t left = in.count(); left > 0; --left) {
      auto [name, hasVersion] = readName(in, bytecode::kDialectVersioning);
      if (!llvm::is_contained({"builtin", "vhlo", "sdy"}, name))
        unsupported("the program uses the dialect ", quote(name),
                    ", and is not portable StableHLO");
      dialects.push_back(name);
      if (hasVersion)
        in.section();
    }
    if (version >= bytecode::kElideUnknownBlockArgLocation)
      in.count();
    while (!in.rest.empty()) {
      StringRef dialect = dialects[in.below(dialects.size())];
      for (uint64_t left = in.count(); left > 0; --left) {
        auto [name, wasRegistered] = readName(in, bytecode::kNativePropertiesEncoding);
        names.push_back(text(dialect, '.', name));
        mayHaveProperties.push_back(wasRegistered);
        requireIntact(std::ssize(names) <= limits::results, in.part);
      }
    }
  }

  /// Attributes and types. One in the form of text would go to MLIR's recursive parser.
  void checkEntries(Cursor in, Cursor content) {
    constexpr size_t longestText = 1024;
    uint64_t attributes = in.count();
    for (uint64_t total : {attributes, in.count()}) {
      while (total > 0) {
        in.below(dialects.size());
        for (uint64_t left = in.below(total + 1); left > 0; --left, --total) {
          auto [size, isBinary] = in.flagged();
          StringRef entry = content.take(size);
          requireIntact(isBinary || (entry.starts_with("#sdy") && size <= longestText &&
                                     entry.ends_with(StringRef(">\0", 2))),
                        in.part);
        }
      }
    }
  }

  void checkProperties(Cursor in) {
    propertyCount = in.rest.empty() ? 0 : in.count();
    for (uint64_t left = propertyCount; left > 0; --left)
      in.take(in.number());
  }

  static void readUseOrders(Cursor &in, Scope &scope, size_t first, uint64_t values) {
    requireIntact(values > 0, in.part);
    for (uint64_t left = values > 1 ? in.count() : 1; left > 0; --left) {
      Slot &slot = scope[first + (values > 1 ? in.below(values) : 0)];
      auto [length, holdsPairs] = in.flagged();
      requireIntact(slot.order.empty() && length > 0, in.part);
      slot.holdsPairs = holdsPairs;
      while (slot.order.size() < length)
        slot.order.push_back(in.number());
    }
  }

  static void checkUseOrder(const Slot &slot) {
    if (slot.order.empty() || slot.uses < 2)
      return;
    auto places = llvm::to_vector(llvm::seq(slot.uses));
    SmallVector<uint64_t> order(slot.holdsPairs ? ArrayRef(places) : ArrayRef(slot.order));
    for (size_t i = 0; slot.holdsPairs && i < slot.order.size(); i += 2) {
      requireIntact(i + 1 < slot.order.size() && slot.order[i] < slot.uses, "order of uses");
      order[slot.order[i]] = slot.order[i + 1];
    }
    llvm::sort(order);
    requireIntact(order == places, "order of uses");
  }

  /// Takes `count` of the region's values, from `next` on.
  static void reserve(const Scope &scope, size_t &next, uint64_t count) {
    requireIntact(count <= scope.size() - next, "values");
    next += count;
  }

  static void define(Scope &scope, size_t first, size_t end) {
    for (size_t index = first; index < end; ++index)
      scope[index].isDefined = true;
  }

  void checkOp(Cursor &in, Scope &scope, size_t &next, int64_t depth) {
    using namespace bytecode::OpEncodingMask;
    require(++opCount <= limits::nodes, "the program has over ", limits::nodes, " ops");
    uint64_t name = in.below(names.size());
    uint8_t mask = in.byte();
    requireIntact(!(mask & kHasSuccessors) && (!(mask & kHasProperties) || mayHaveProperties[name]),
                  in.part);
    in.number();
    if (mask & kHasAttrs)
      in.number();
    if (mask & kHasProperties)
      in.below(propertyCount);
    size_t first = next;
    reserve(scope, next, mask & kHasResults ? in.below(limits::results + 1) : 0);
    for (size_t left = next - first; left > 0; --left)
      in.number();
    for (uint64_t left = mask & kHasOperands ? in.count() : 0; left > 0; --left) {
      Slot &slot = scope[in.below(scope.size())];
      requireIntact(slot.isDefined, "values");
      ++slot.uses;
    }
    if (version >= bytecode::kUseListOrdering && (mask & kHasUseListOrders))
      readUseOrders(in, scope, first, next - first);
    if (mask & kHasInlineRegions)
      checkRegions(in, scope, depth + 1);
    define(scope, first, next);
  }

  void checkRegions(Cursor &outer, Scope &outerScope, int64_t depth) {
    require(depth <= limits::nesting, "loops and branches are nested over ", limits::nesting,
            " deep");
    auto [count, isIsolated] = outer.flagged();
    bool hasSection = isIsolated && version >= bytecode::kLazyLoading;
    requireIntact(count > 0 && count <= limits::results, outer.part);
    Cursor own{hasSection ? outer.section().second : "", outer.part};
    Cursor &in = hasSection ? own : outer;
    Scope ownScope;
    Scope &scope = isIsolated ? ownScope : outerScope;
    for (; count > 0; --count) {
      requireIntact(in.number() == 1, in.part);
      size_t first = scope.size();
      uint64_t values = in.count();
      require((valueCount += values) <= 2 * limits::nodes, "the program has too many values");
      scope.resize(first + values);
      checkBlock(in, scope, first, depth);
      llvm::for_each(llvm::drop_begin(scope, first), checkUseOrder);
      scope.resize(first);
    }
  }

  void checkBlock(Cursor &in, Scope &scope, size_t first, int64_t depth) {
    auto [ops, hasArguments] = in.flagged();
    size_t next = first;
    if (hasArguments) {
      reserve(scope, next, in.number());
      for (size_t left = next - first; left > 0; --left)
        if (in.flagged().second || version < bytecode::kElideUnknownBlockArgLocation)
          in.number();
      define(scope, first, next);
      if (version >= bytecode::kUseListOrdering && in.byte() != 0)
        readUseOrders(in, scope, first, next - first);
    }
    for (; ops > 0; --ops)
      checkOp(in, scope, next, depth);
    requireIntact(next == scope.size(), "values");
  }

  uint64_t version = 0;
  std::vector<StringRef> strings, dialects;
  std::vector<std::string> names;
  std::vector<bool> mayHaveProperties;
  uint64_t propertyCount = 0, valueCount = 0;
  int64_t opCount = 0;
};

} // namespace

std::vector<std::string> checkBounds(StringRef bytecode) { return BoundsChecker().check(bytecode); }

} // namespace graphkiln::stablehlo
