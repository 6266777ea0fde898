#include "lite/ShapeRules.h"
#include "lite/Versions.h"

namespace graphkiln::lite::shapes {
namespace {

Shapes hashtableFind(const ShapeQuery &q) { return {q.shape(1)}; }
Shapes oneElement(const ShapeQuery &q) { return {Shape{1}}; }
Shapes handle(const ShapeQuery &q) { return {Shape()}; }
Shapes random(const ShapeQuery &q) { return {q.shapeIn(0)}; }
Shapes multinomial(const ShapeQuery &q) { return {{q.shape(0, 2)[0], q.scalar(1)}}; }

} // namespace
} // namespace graphkiln::lite::shapes

#define GET_OP_CLASSES
#include "lite/Control.cpp.inc"

void graphkiln::lite::LiteDialect::addControlOps() {
  addBuiltins<
#define GET_OP_LIST
#include "lite/Control.cpp.inc"
      >();
}
