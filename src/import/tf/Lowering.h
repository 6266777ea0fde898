#pragma once

#include "decompose/Float64.h"

namespace graphkiln::tf {

/// A TensorFlow node as its lowering sees it, with its inputs already in the `lite` dialect.
///
/// float64 and bfloat16 arrive as float32, float16 too, complex128 as complex64, and `qint` types
/// as their integers. Only where all inputs are constants may they arrive in float64 or complex128.
/// A node with an attribute that its lowering never asked for is refused, unless
/// that attribute only names a type or a count (`T`, `N`) or starts with `_`.
class Node {
public:
  virtual ~Node() = default;

  virtual StringRef name() const = 0;
  virtual StringRef op() const = 0;
  virtual ArrayRef<Value> inputs() const = 0;
  /// The op of the node that gives an input; empty for an argument.
  virtual StringRef producerOf(size_t index) const = 0;
  virtual Float64Values &float64() const = 0;
  /// Refuses a node with too few inputs.
  Value input(size_t index) const;
  /// These refuse an input that is not known at conversion time.
  Tensor constantInput(size_t index) const;
  Ints intsInput(size_t index) const;
  int64_t intInput(size_t index) const;

  // SavedModels leave default attributes out, so the lowering states each default. An attribute
  // without one must be there.
  virtual bool hasAttr(StringRef name) const = 0;
  int64_t intAttr(StringRef name, std::optional<int64_t> fallback = {}) const;
  /// For an integer that is no size, axis or count. All others are refused beyond 32 bits.
  virtual int64_t wideIntAttr(StringRef name, std::optional<int64_t> fallback = {}) const = 0;
  virtual float floatAttr(StringRef name, std::optional<float> fallback = {}) const = 0;
  virtual bool boolAttr(StringRef name, std::optional<bool> fallback = {}) const = 0;
  virtual StringRef stringAttr(StringRef name, std::optional<StringRef> fallback = {}) const = 0;
  virtual Ints intsAttr(StringRef name, std::optional<Ints> fallback = {}) const = 0;
  virtual std::vector<float> floatsAttr(StringRef name) const = 0;
  virtual SmallVector<StringRef> stringsAttr(StringRef name) const = 0;
  /// Narrowed like the inputs.
  virtual DType typeAttr(StringRef name, std::optional<DType> fallback = {}) const = 0;
  /// As the model has it, for the few ops where narrowing would show (`Cast`, `Bitcast`).
  virtual DType exactTypeAttr(StringRef name) const = 0;
  /// Unranked if absent.
  virtual lite::Shape shapeAttr(StringRef name) const = 0;
  /// For attributes that cannot change the result, such as `use_cudnn_on_gpu`.
  virtual void ignoreAttrs(ArrayRef<StringRef> names) const = 0;
};

/// Gives the node's outputs in order. One that cannot be computed may be null or left off the end,
/// and is refused if something reads it. `unsupported(...)` refuses the node, and the caller adds
/// its name and op to the message.
using Lowering = Values (*)(const Node &node, Builder &b);

struct LoweringEntry {
  /// TensorFlow op names, separated by spaces.
  const char *ops;
  Lowering lower;
  /// Limits, for the table in the manual.
  const char *note = "";
};

/// Define one at namespace scope in each file of lowerings.
struct Lowerings {
  Lowerings(std::initializer_list<LoweringEntry> entries, const char *file = __builtin_FILE());
};

} // namespace graphkiln::tf
