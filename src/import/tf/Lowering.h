#pragma once

#include "decompose/Float64.h"
#include "decompose/array/Axes.h"
#include "import/Node.h"
#include "import/Registry.h"

namespace graphkiln::tf {

using array::bitsAs;
using importer::asOp;
using importer::mapped;
using lite::dtypeOf;
using lite::rankOf;
using lite::shapeOf;

/// A TensorFlow node as its lowering sees it, with its inputs already in the `lite` dialect.
///
/// float64 and bfloat16 arrive as float32, float16 too, complex128 as complex64, and `qint` types
/// as their integers. Only where all inputs are constants may they arrive in float64 or complex128.
/// A node with an attribute that its lowering never asked for is refused, unless
/// that attribute only names a type or a count (`T`, `N`) or starts with `_`.
class Node : public importer::Node {
public:
  virtual StringRef name() const = 0;
  virtual ArrayRef<Value> inputs() const = 0;
  /// The op of the node that gives an input; empty for an argument.
  virtual StringRef producerOf(size_t index) const = 0;
  virtual Float64Values &float64() const = 0;
  virtual bool unrollsLoops() const = 0;

  /// Narrowed like the inputs.
  virtual DType typeAttr(StringRef name, std::optional<DType> fallback = {}) const = 0;
  /// As the model has it, for the few ops where narrowing would show (`Cast`, `Bitcast`).
  virtual DType exactTypeAttr(StringRef name) const = 0;
  /// Unranked if absent.
  virtual lite::Shape shapeAttr(StringRef name) const = 0;
};

/// Gives the node's outputs in order. One that cannot be computed may be null or left off the end,
/// and is refused if something reads it. `unsupported(...)` refuses the node, and the caller adds
/// its name and op to the message.
using Lowering = Values (*)(const Node &node, Builder &b);

struct LoweringEntry {
  const char *ops;
  Lowering lower;
  const char *note = "";
};

using Lowerings = importer::Registry<LoweringEntry>;

} // namespace graphkiln::tf
