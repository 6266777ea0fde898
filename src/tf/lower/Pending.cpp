#include "tf/lower/Passthrough.h"
#include "tf/lower/Tables.h"
#include "tf/passes/Passes.h"
namespace graphkiln::tf {
void fillTable(Builder &, const Resource &) { unsupported("tables are not supported"); }
Items passThrough(const Step &, bool) { unsupported("the op is not supported"); }
void structureLoops(ModuleOp) {}
void structureBranches(ModuleOp) {}
} // namespace graphkiln::tf
