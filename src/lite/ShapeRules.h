#pragma once

#include "lite/Values.h"

namespace graphkiln::lite {

/// What a shape rule may ask about an op's operands: their types while compiling, or the tensors
/// themselves while evaluating. Rules refuse operands that do not fit, so kernels can trust them.
class ShapeQuery {
public:
  explicit ShapeQuery(Operation *op) : op(op) {}
  ShapeQuery(Operation *op, ArrayRef<Tensor> tensors) : op(op), tensors(tensors) {}

  Operation *operation() const { return op; }
  int64_t option(StringRef name) const { return intOption(op, name); }
  unsigned operandCount() const { return op->getNumOperands(); }
  bool has(unsigned operand) const;

  Shape shape(unsigned operand) const;
  /// Refuses another rank; an unknown one is taken to be `rank`.
  Shape shape(unsigned operand, int64_t rank) const;
  /// Null when the value is not known yet.
  const Tensor *tensor(unsigned operand) const;
  /// The elements of an integer operand, anonymous where unknown, if at least their count is known.
  std::optional<Dims> dims(unsigned operand) const;
  /// The elements of an integer operand, if all are known.
  std::optional<Ints> ints(unsigned operand) const;
  /// The value of an integer operand with one element.
  Dim scalar(unsigned operand) const;
  /// The shape that an integer vector spells.
  Shape shapeIn(unsigned operand) const;

private:
  Operation *op;
  ArrayRef<Tensor> tensors;
};

/// Checks a builtin op's operands and gives the shape of each result. A size that depends on the
/// data, or on a subgraph, is anonymous.
Shapes inferShapes(const ShapeQuery &query);

/// Rules that ops of several families share.
namespace shapes {
Shapes sameAsInput(const ShapeQuery &query);
/// Nothing is known; the result types stay as they were declared.
Shapes unknown(const ShapeQuery &query);
} // namespace shapes

} // namespace graphkiln::lite
