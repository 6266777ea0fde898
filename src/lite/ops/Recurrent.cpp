#include "lite/ShapeRules.h"
#include "lite/Versions.h"

namespace graphkiln::lite::shapes {
namespace {

void requireLstmOperands(const ShapeQuery &q) {
  require(q.operandCount() == 20 || q.operandCount() == 24, "an LSTM takes 20 or 24 operands");
}

/// Checks the counts, and leaves the shapes as they are declared.
Shapes declaredResults(const ShapeQuery &q, unsigned operands, unsigned results) {
  require(q.operandCount() == operands, "there must be ", operands, " operands, not ",
          q.operandCount());
  return Shapes(results, Shape::unranked());
}

Shapes recurrentCell(const ShapeQuery &q) { return declaredResults(q, 5, 1); }

Shapes bidirectional(const ShapeQuery &q) {
  return declaredResults(q, isa<BidirectionalSequenceLstmOp>(q.operation()) ? 48 : 12,
                         q.option("merge_outputs") != 0 ? 1 : 2);
}

Shapes lstmCell(const ShapeQuery &q) {
  if (q.option("kernel_type") != 0)
    return declaredResults(q, 5, 4);
  requireLstmOperands(q);
  return {Shape::unranked()};
}

Shapes sequenceLstm(const ShapeQuery &q) {
  requireLstmOperands(q);
  constexpr unsigned recurrentOutputWeights = 8;
  Shape input = q.shape(0, 3);
  return {{input[0], input[1], q.shape(recurrentOutputWeights, 2)[1]}};
}

} // namespace
} // namespace graphkiln::lite::shapes

#define GET_OP_CLASSES
#include "lite/Recurrent.cpp.inc"

void graphkiln::lite::LiteDialect::addRecurrentOps() {
  addBuiltins<
#define GET_OP_LIST
#include "lite/Recurrent.cpp.inc"
      >();
}
