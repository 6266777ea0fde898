#pragma once

#include "decompose/nn/LinearScale.h"
#include "import/Registry.h"
#include "import/onnx/format/Model.h"

namespace graphkiln::onnx {

using importer::asOp;
using importer::mapped;
using lite::Dim;
using lite::dtypeOf;
using lite::rankOf;
using lite::Shape;
using lite::shapeOf;
using nn::dequantizeLinear;
using nn::LinearScale;
using nn::quantizeLinear;
using nn::storedIntegers;

struct Session;
class Scope;

/// An ONNX node as its lowering sees it, with its inputs already in the `lite` dialect.
///
/// Inputs arrive in their `computeType`, or in float64 if all are constants. A node with an
/// attribute or an input that its lowering never asked for is refused.
class Node final : public importer::Node {
public:
  /// `inputs` has a null value for each one that is left out.
  Node(const NodeDef &def, Scope &scope, Builder &b, Values inputs);

  StringRef op() const override { return def.op; }
  const NodeDef &definition() const { return def; }
  /// The version of the op's domain.
  int64_t opset() const;
  size_t inputCount() const override { return operands.size(); }
  size_t outputCount() const { return def.outputs.size(); }
  bool hasInput(size_t index) const override { return index < operands.size() && operands[index]; }
  /// Whether anything reads the output.
  bool needsOutput(size_t index) const;

  /// A tensor, as plain integers if it is quantised. Refuses one that is left out.
  Value input(size_t index) const override;
  /// Refuses a node without inputs.
  Values inputs() const;
  /// As it was made: it may be quantised, 4-bit, a sequence, or an empty optional.
  Value rawInput(size_t index) const;
  /// A tensor of one element, as a scalar.
  Value scalarInput(size_t index) const;
  /// Sizes or positions, as int32. Refuses a constant that does not fit.
  Value sizesInput(size_t index) const;
  /// An attribute that became input `index` in opset `since`. Nothing if it is left out.
  std::optional<Ints> intsArgument(StringRef name, size_t index, int64_t since) const;
  void ignoreInput(size_t index) const;

  Tensor tensorAttr(StringRef name) const;
  DType typeAttr(StringRef name, std::optional<DType> fallback = {}) const;
  const Graph &graphAttr(StringRef name) const;
  SmallVector<StringRef> attributeNames() const;
  void refuseUnread() const;

  /// Lowers the node, with its own attributes, as another op on other inputs.
  Values lowerAs(StringRef op, Values inputs) const;
  /// Lowers a graph attribute at the insertion point of `inner`.
  Values lowerGraph(Builder &inner, StringRef attribute, ArrayRef<Value> arguments = {}) const;
  Session &session() const;
  /// What the node's graph says about one of its tensors, or null.
  const ValueInfo *declarationOf(StringRef name) const;
  /// The name, after those of the calls that lead to the node.
  std::string path() const;

private:
  const Attribute *lookUp(StringRef name) const override;
  const Attribute &get(StringRef name) const { return static_cast<const Attribute &>(read(name)); }

  const NodeDef &def;
  Scope &scope;
  Builder &b;
  Values operands;
  mutable SmallVector<bool, 8> inputWasRead;
};

/// Gives the node's outputs in order. One that nothing needs may be null or left off the end.
/// `unsupported(...)` refuses the node, and the caller adds its name and op to the message.
using Lowering = Values (*)(const Node &node, Builder &b);

enum class OnQuantized : uint8_t {
  /// The lowering sees the stored integers.
  ReadIntegers,
  /// The outputs, other than indices, hold elements of the first input and can keep their scale.
  KeepScale,
};

struct LoweringEntry {
  /// After their domain, if they have one.
  const char *ops;
  Lowering lower;
  const char *note = "";
  OnQuantized onQuantized = OnQuantized::ReadIntegers;
};

using Lowerings = importer::Registry<LoweringEntry>;

} // namespace graphkiln::onnx
