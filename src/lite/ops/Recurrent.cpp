#include "lite/ShapeRules.h"
#include "lite/Versions.h"

namespace graphkiln::lite::shapes {
namespace {

Shapes sequenceLstm(const ShapeQuery &q) {
  require(q.operandCount() == 20 || q.operandCount() == 24, "an LSTM takes 20 or 24 operands");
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
