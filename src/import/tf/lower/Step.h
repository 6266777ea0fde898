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

  void refuseUnread() const;

  StringRef name() const override { return nodeName(node); }
  StringRef op() const override { return kindOf(node); }
  size_t inputCount() const override { return items.size(); }
  Value input(size_t index) const override;
  ArrayRef<Value> inputs() const override;
  StringRef producerOf(size_t index) const override;
  Float64Values &float64() const override;
  bool unrollsLoops() const override;
  DType typeAttr(StringRef name, std::optional<DType> fallback = {}) const override;
  DType exactTypeAttr(StringRef name) const override;
  lite::Shape shapeAttr(StringRef name) const override;

  Interpreter &interpreter;
  Builder &b;
  NodeOp node;
  ArrayRef<Item> items;

private:
  const importer::Attribute *lookUp(StringRef name) const override;

  mutable llvm::StringMap<importer::Attribute> attributes;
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

  const char *ops;
  /// Null for an op that a graph pass removes.
  Items (*handle)(const Step &step);
  Kind kind = Pure;
  const char *note = "";
};

using Handlers = importer::Registry<HandlerEntry>;

} // namespace graphkiln::tf
