#pragma once

#include "import/tf/Lowering.h"
#include "import/tf/dialect/Graph.h"
#include "import/tf/lower/Item.h"

namespace graphkiln::tf {

class Interpreter;

/// A node at one point of the interpretation of its graph.
class Step final : public Node {
public:
  Step(Interpreter &interpreter, Builder &b, NodeOp node, ArrayRef<Item> items)
      : interpreter(interpreter), b(b), node(node), items(items) {}

  /// These refuse a missing input, and one of another kind. A reference variable is read.
  const Item &item(size_t index) const;
  Value tensor(size_t index) const;
  const List &list(size_t index) const;
  Resource &resource(size_t index) const;
  /// As an int32 scalar.
  Value integer(size_t index) const;

  void refuseUnreadAttrs() const;

  StringRef name() const override { return nodeName(node); }
  StringRef op() const override { return kindOf(node); }
  ArrayRef<Value> inputs() const override;
  StringRef producerOf(size_t index) const override;
  Float64Values &float64() const override;
  bool hasAttr(StringRef name) const override { return static_cast<bool>(settingOf(node, name)); }
  int64_t wideIntAttr(StringRef name, std::optional<int64_t> fallback = {}) const override;
  float floatAttr(StringRef name, std::optional<float> fallback = {}) const override;
  bool boolAttr(StringRef name, std::optional<bool> fallback = {}) const override;
  StringRef stringAttr(StringRef name, std::optional<StringRef> fallback = {}) const override;
  Ints intsAttr(StringRef name, std::optional<Ints> fallback = {}) const override;
  std::vector<float> floatsAttr(StringRef name) const override;
  SmallVector<StringRef> stringsAttr(StringRef name) const override;
  DType typeAttr(StringRef name, std::optional<DType> fallback = {}) const override;
  DType exactTypeAttr(StringRef name) const override;
  lite::Shape shapeAttr(StringRef name) const override;
  void ignoreAttrs(ArrayRef<StringRef> names) const override;

  Interpreter &interpreter;
  Builder &b;
  NodeOp node;
  ArrayRef<Item> items;

private:
  /// Null if it is absent and `isOptional`.
  template <typename Attr> Attr read(StringRef name, bool isOptional) const;

  mutable SmallVector<StringRef, 8> readAttrs;
  mutable Values tensors;
};

/// The lowering of an op that deals with more than tensors.
struct HandlerEntry {
  enum Kind : uint8_t {
    /// Fails if an input failed.
    Pure,
    /// Changes the resource that is its first input.
    Writes,
    /// Only passes its inputs on, so it takes failed ones too.
    Forwards,
  };

  /// TensorFlow op names, separated by spaces.
  const char *ops;
  /// Null for an op that a graph pass removes.
  Items (*handle)(const Step &step);
  Kind kind = Pure;
  const char *note = "";
};

/// Define one at namespace scope in each file of handlers.
struct Handlers {
  Handlers(std::initializer_list<HandlerEntry> entries);
};

/// How an op is lowered: by one of the two functions.
struct Rule {
  Lowering lower = nullptr;
  Items (*handle)(const Step &step) = nullptr;
  HandlerEntry::Kind kind = HandlerEntry::Pure;
  StringRef note;
  /// The source file of a lowering, by which the tests share out the ops.
  StringRef file;
};

/// Null for an unsupported op.
const Rule *ruleFor(StringRef kind);

} // namespace graphkiln::tf
