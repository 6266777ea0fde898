#include "lite/ShapeRules.h"
#include "lite/Versions.h"

namespace graphkiln::lite::shapes {
namespace {

void requireSameType(const ShapeQuery &q, unsigned first, unsigned second) {
  DType a = dtypeOf(q.operation()->getOperand(first));
  DType b = dtypeOf(q.operation()->getOperand(second));
  require(a == b, "operands of ", a, " and ", b, " cannot be combined");
}

Shapes broadcastOperands(const ShapeQuery &q) {
  // The slopes of a 16-bit PRELU have 8 bits.
  if (!isa<PreluOp>(q.operation()) || !isQuantized(q.operation()->getOperand(0)))
    requireSameType(q, 0, 1);
  return {broadcast(q.shape(0), q.shape(1))};
}

Shapes equalOperands(const ShapeQuery &q) {
  Shape shape = q.shape(0);
  for (unsigned i = 1; i < q.operandCount(); ++i) {
    requireSameType(q, 0, i);
    shape = merge(shape, q.shape(i));
  }
  return {shape};
}

void checkSelectTypes(const ShapeQuery &q) {
  require(dtypeOf(q.operation()->getOperand(0)) == DType::Bool, "the condition must be bool");
  requireSameType(q, 1, 2);
}

Shapes select(const ShapeQuery &q) {
  checkSelectTypes(q);
  Shape condition = q.shape(0);
  if (condition.elementCount() == 1 && q.shape(1).elementCount() == 1 &&
      q.shape(2).elementCount() == 1)
    return {q.shape(1)};
  Shape values = merge(q.shape(1), q.shape(2));
  if (!condition.hasRank() || !values.hasRank() || condition.rank() == 0)
    return {values};
  if (condition.rank() == 1 && values.rank() > 1) {
    merge(condition[0], values[0]);
    return {values};
  }
  return {merge(values, condition)};
}

Shapes selectV2(const ShapeQuery &q) {
  checkSelectTypes(q);
  return {broadcast(q.shape(0), broadcast(q.shape(1), q.shape(2)))};
}

Shapes bitcast(const ShapeQuery &q) {
  Shape input = q.shape(0);
  auto from = static_cast<int64_t>(elementSize(dtypeOf(q.operation()->getOperand(0))));
  auto to = static_cast<int64_t>(elementSize(dtypeOf(q.operation()->getResult(0))));
  if (!input.hasRank() || from == to)
    return {input};
  Dims dims = input.dims();
  if (from > to) {
    dims.push_back(from / to);
  } else {
    merge(input[-1], Dim(to / from));
    dims.pop_back();
  }
  return {dims};
}

} // namespace
} // namespace graphkiln::lite::shapes

#define GET_OP_CLASSES
#include "lite/Elementwise.cpp.inc"

void graphkiln::lite::LiteDialect::addElementwiseOps() {
  addBuiltins<
#define GET_OP_LIST
#include "lite/Elementwise.cpp.inc"
      >();
}
