#include "import/tf/Import.h"

#include "import/tf/lower/Lower.h"
#include "import/tf/passes/Passes.h"
#include "import/tf/read/Load.h"
#include "support/Job.h"

namespace graphkiln::tf {
namespace {

ImportOptions importOptionsFor(const SourceOptions &options) {
  return {.keepsOutputHints = options.allowCustomOps || options.allowFlex, .replacesStubs = true};
}

OwnedModule lowerGraph(ModuleOp graph, const ModelFiles &files, const SourceOptions &options) {
  Phase phase("lower");
  structureLoops(graph);
  structureBranches(graph);
  inlineCalls(graph);
  dropControlEdges(graph, isEffectFree);
  detachUnusedValues(graph);
  if (!options.tfInterface)
    mergeEqualSignatures(graph);
  return lowerToLite(graph, files, options);
}

} // namespace

OwnedModule importSavedModel(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                             const SourceOptions &options) {
  OwnedModule graph = loadSavedModel(context, files, mainFile, options, importOptionsFor(options));
  return lowerGraph(*graph, files, options);
}

OwnedModule importGraphDef(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                           const SourceOptions &options) {
  OwnedModule graph = loadGraphDef(context, files, mainFile, options, importOptionsFor(options));
  return lowerGraph(*graph, files, options);
}

} // namespace graphkiln::tf
