#pragma once

#include "builder/Builder.h"

namespace graphkiln::importer {

/// A setting of a node. One value is held as a list of one, and none stands for null.
struct Attribute {
  SmallVector<int64_t, 2> ints;
  SmallVector<float, 2> floats;
  SmallVector<StringRef, 1> strings;
  /// The items of a list of lists.
  std::vector<Attribute> lists;
  bool isList = false;
  /// The integers are truth values.
  bool isBool = false;
  /// It holds what only its front end can read, such as a graph.
  bool isOpaque = false;
};

/// A node of any source as its lowering sees it, with its inputs already in the `lite` dialect.
class Node {
public:
  virtual ~Node() = default;

  virtual StringRef op() const = 0;
  virtual size_t inputCount() const = 0;
  virtual bool hasInput(size_t index) const { return index < inputCount(); }
  /// Refuses one that is left out.
  virtual Value input(size_t index) const = 0;
  Value optionalInput(size_t index) const { return hasInput(index) ? input(index) : Value(); }
  // These refuse an input that is not known at conversion time.
  Tensor constantInput(size_t index) const;
  Ints intsInput(size_t index) const;
  int64_t intInput(size_t index) const;

  bool hasAttr(StringRef name) const { return lookUp(name) != nullptr; }
  // Sources leave defaults out, so the lowering states them. An attribute without one must be
  // there.
  int64_t intAttr(StringRef name, std::optional<int64_t> fallback = {}) const;
  bool boolAttr(StringRef name, bool fallback = false) const { return intAttr(name, fallback); }
  float floatAttr(StringRef name, std::optional<float> fallback = {}) const;
  StringRef stringAttr(StringRef name, std::optional<StringRef> fallback = {}) const;
  Ints intsAttr(StringRef name, std::optional<Ints> fallback = {}) const;
  /// For integers that are no sizes, axes or counts. All others are refused beyond 32 bits.
  int64_t wideIntAttr(StringRef name, std::optional<int64_t> fallback = {}) const;
  Ints wideIntsAttr(StringRef name) const;
  /// These two are empty if the attribute is left out.
  ArrayRef<float> floatsAttr(StringRef name) const;
  ArrayRef<StringRef> stringsAttr(StringRef name) const;
  /// The `axis` attribute, counted from the start.
  int64_t axisAttr(int64_t rank, std::optional<int64_t> fallback = {}) const {
    return normalizeAxis(intAttr("axis", fallback), rank);
  }
  /// The meaning of a string attribute. The first choice is the default.
  template <typename T>
  T choiceAttr(StringRef name, std::initializer_list<std::pair<StringRef, T>> choices) const {
    StringRef given = stringAttr(name, choices.begin()->first);
    for (const auto &[spelling, meaning] : choices)
      if (spelling == given)
        return meaning;
    unsupported(name, ' ', quote(given), " is not supported");
  }
  /// For attributes that cannot change the result.
  void ignoreAttrs(ArrayRef<StringRef> names) const;

  /// Refuses an attribute among `names` that the lowering never asked for.
  void refuseUnreadAttrs(ArrayRef<StringRef> names) const;
  /// These attributes as the options of a custom op: a FlexBuffer map.
  std::string customOptions(ArrayRef<StringRef> names) const;

protected:
  /// Null if it is left out. It lives as long as the node.
  virtual const Attribute *lookUp(StringRef name) const = 0;
  /// Refuses one that is left out.
  const Attribute &read(StringRef name) const;

private:
  mutable SmallVector<const Attribute *, 8> wereRead;
};

} // namespace graphkiln::importer
