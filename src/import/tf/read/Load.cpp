#include "import/tf/Import.h"

#include "import/ReadingFile.h"
#include "import/tf/format/Messages.h"
#include "import/tf/format/graph.pb.h"
#include "import/tf/passes/Passes.h"
#include "import/tf/read/Selection.h"
#include "support/Job.h"

namespace graphkiln::tf {
namespace {

void addEntry(Importer &importer, const Slice &slice) {
  FuncOp function = importer.importSlice(slice, "main");
  function.setPublic();
  function->setAttr(lite::signatureAttr,
                    mlir::StringAttr::get(function.getContext(), slice.signature));
}

void addInitializer(Importer &importer, const Slice &slice) {
  FuncOp function = importer.importSlice(slice, "initializer");
  function->setAttr(initializerAttr, mlir::UnitAttr::get(function.getContext()));
}

SavedState savedStateOf(MLIRContext &context, GraphFile &graph, const MetaGraph &meta) {
  if (meta.restoreNode.empty())
    return {};
  OwnedModule scratch = lite::makeModule(&context);
  Importer importer(*scratch, graph, OpOutputs(meta.opList), {.variablesByNode = meta.hasObjects});
  Slice slice{.targets = {meta.restoreNode}};
  if (meta.hasObjects)
    for (const RawNode &node : graph.nodes().all())
      if (node.op == "AssignVariableOp")
        slice.targets.push_back(node.name.str());
  FuncOp restore = importer.importSlice(slice, "restore");
  inlineCalls(*scratch);
  SavedState saved = traceRestore(restore);
  if (meta.hasObjects)
    addOriginalsOfCopies(restore, saved);
  return saved;
}

} // namespace

OwnedModule loadSavedModel(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                           const SourceOptions &options, ImportOptions importOptions) {
  Phase phase("load");
  if (mainFile.ends_with(".cpb"))
    unsupported(quote(files.describe(mainFile)),
                " is a SavedModel in chunks, which is not supported");
  MetaGraph meta = readingFile(
      files, mainFile, [&](const Bytes &file) { return readMetaGraph(file, options.tags); });
  GraphFile graph =
      readingFile(files, mainFile, [&](const Bytes &) { return GraphFile(meta.graph); });
  OwnedModule module = lite::makeModule(&context);
  importOptions.variablesByNode = meta.hasObjects;
  Importer importer(*module, graph, OpOutputs(meta.opList), importOptions);
  for (Slice &slice : selectSignatures(importer, meta, options)) {
    slice.strings = meta.assets;
    addEntry(importer, slice);
  }
  Slice initializer{.strings = meta.assets};
  if (!meta.initNode.empty())
    initializer.targets = {meta.initNode};
  addInitializer(importer, initializer);
  if (meta.hasObjects)
    orderInputsAsCalled(*module);

  inlineCalls(*module);
  prune(*module);
  freezeVariables(*module, savedStateOf(context, graph, meta), [&](ArrayRef<CheckpointKey> keys) {
    Phase reading("read checkpoint");
    return readCheckpoint(files, "variables/variables", keys);
  });
  prune(*module);
  return module;
}

OwnedModule loadGraphDef(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                         const SourceOptions &options, ImportOptions importOptions) {
  Phase phase("load");
  GraphFile graph = readingFile(files, mainFile, [](const Bytes &file) {
    pb::GraphDef scratch;
    return GraphFile(asBinary(file, scratch));
  });
  require(!graph.nodes().all().empty(), quote(files.describe(mainFile)), " holds no nodes");
  chooseSignatures({defaultSignature.str()}, options);
  OwnedModule module = lite::makeModule(&context);
  Importer importer(*module, graph, OpOutputs(), importOptions);
  addEntry(importer, selectTensors(importer, options));
  addInitializer(importer, {.targets = tableInitializersOf(graph)});
  graph.bytes().evict();
  inlineCalls(*module);
  prune(*module);
  return module;
}

} // namespace graphkiln::tf
