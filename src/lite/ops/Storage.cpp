#include "lite/Ops.h"

#define GET_OP_CLASSES
#include "lite/Storage.cpp.inc"

void graphkiln::lite::LiteDialect::addStorageOps() {
  addOperations<
#define GET_OP_LIST
#include "lite/Storage.cpp.inc"
      >();
}
