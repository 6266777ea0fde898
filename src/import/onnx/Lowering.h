#pragma once

#include "builder/Builder.h"
#include "import/onnx/format/Model.h"

namespace graphkiln::onnx {

using lite::Dim;
using lite::dtypeOf;
using lite::rankOf;
using lite::Shape;
using lite::shapeOf;

struct Session;
class Scope;

/// An ONNX node as its lowering sees it, with its inputs already in the `lite` dialect.
///
/// Inputs arrive in their `computeType`, or in float64 if all are constants. A node with an
/// attribute or an input that its lowering never asked for is refused.
class Node {
public:
  /// `inputs` has a null value for each one that is left out.
  Node(const NodeDef &def, Scope &scope, Builder &b, Values inputs);

  StringRef op() const { return def.op; }
  /// The version of the op's domain.
  int64_t opset() const;
  size_t inputCount() const { return operands.size(); }
  size_t outputCount() const { return def.outputs.size(); }
  bool hasInput(size_t index) const { return index < operands.size() && operands[index]; }
  /// Whether anything reads the output.
  bool needsOutput(size_t index) const;

  /// A tensor, as plain integers if it is quantised. Refuses one that is left out.
  Value input(size_t index) const;
  Value optionalInput(size_t index) const { return hasInput(index) ? input(index) : Value(); }
  /// Refuses a node without inputs.
  Values inputs() const;
  /// As it was made: it may be quantised, 4-bit, a sequence, or an empty optional.
  Value rawInput(size_t index) const;
  /// A tensor of one element, as a scalar.
  Value scalarInput(size_t index) const;
  /// Sizes or positions, as int32. Refuses a constant that does not fit.
  Value sizesInput(size_t index) const;
  // These refuse an input that is not known at conversion time.
  Tensor constantInput(size_t index) const;
  Ints intsInput(size_t index) const;
  int64_t intInput(size_t index) const;
  /// An attribute that became input `index` in opset `since`. Nothing if it is left out.
  std::optional<Ints> intsArgument(StringRef name, size_t index, int64_t since) const;
  void ignoreInput(size_t index) const;

  /// Null if it is left out.
  const Attribute *findAttr(StringRef name) const;
  bool hasAttr(StringRef name) const { return findAttr(name) != nullptr; }
  // An attribute without a fallback must be there.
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
  Tensor tensorAttr(StringRef name) const;
  DType typeAttr(StringRef name, std::optional<DType> fallback = {}) const;
  const Graph &graphAttr(StringRef name) const;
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
  void refuseUnread() const;

  /// Lowers a graph attribute at the insertion point of `inner`.
  Values lowerGraph(Builder &inner, StringRef attribute, ArrayRef<Value> arguments = {}) const;
  Session &session() const;
  /// What the node's graph says about one of its tensors, or null.
  const ValueInfo *declarationOf(StringRef name) const;
  /// The name, after those of the calls that lead to the node.
  std::string path() const;

private:
  const Attribute &get(StringRef name) const;

  const NodeDef &def;
  Scope &scope;
  Builder &b;
  Values operands;
  mutable SmallVector<bool, 8> inputWasRead, attributeWasRead;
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
  /// Op names, after their domain if they have one, separated by spaces.
  const char *ops;
  Lowering lower;
  /// Limits, for the table in the manual.
  const char *note = "";
  OnQuantized onQuantized = OnQuantized::ReadIntegers;
};

/// Define one at namespace scope in each file of lowerings.
struct Lowerings {
  Lowerings(std::initializer_list<LoweringEntry> entries);
};

/// By op name.
const std::map<StringRef, LoweringEntry> &allLowerings();

} // namespace graphkiln::onnx
