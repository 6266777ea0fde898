#include "import/tf/Import.h"

#include "import/tf/lower/Interpreter.h"
#include "import/tf/lower/Step.h"
#include "import/tf/passes/Passes.h"
#include "support/Job.h"

namespace graphkiln::tf {
namespace {

using Match = Format::Match;

/// Text of a protobuf message starts, after any comments, with the name of a field.
bool startsWithField(StringRef content, ArrayRef<StringRef> names) {
  content.consume_front("\xef\xbb\xbf");
  while ((content = content.ltrim()).starts_with("#"))
    content = content.split('\n').second;
  return llvm::is_contained(
      names, content.take_while([](char c) { return llvm::isLower(c) || c == '_'; }));
}

/// Binary messages differ in the tags of their first fields.
Match recognizeSavedModel(StringRef content) {
  bool isKerasZip =
      content.starts_with("PK\x03\x04") && content.take_back(4096).contains("model.weights.");
  if (isKerasZip || content.starts_with("\x89HDF\r\n"))
    unsupported("is a Keras file, whose layers only Keras can turn into a graph\n",
                "export it first: keras.models.load_model(FILE).export(FOLDER)");
  if (startsWithField(content, {"saved_model_schema_version", "meta_graphs"}))
    return Match::Certain;
  return content.starts_with("\x08\x01") || content.starts_with('\x12') ? Match::Likely : Match::No;
}

Match recognizeGraphDef(StringRef content) {
  if (startsWithField(content, {"node", "versions", "library"}))
    return Match::Certain;
  return content.starts_with('\x0a') || content.starts_with('\x22') ? Match::Likely : Match::No;
}

template <auto Load>
OwnedModule importGraph(MLIRContext &context, const Source &source, const SourceOptions &options) {
  OwnedModule loaded = Load(
      context, *source.files, source.mainFile, options,
      {.keepsOutputHints = options.allowCustomOps || options.allowFlex, .replacesStubs = true});
  ModuleOp graph = *loaded;
  Phase phase("lower");
  structureLoops(graph);
  structureBranches(graph);
  inlineCalls(graph);
  dropControlEdges(graph, isEffectFree);
  detachUnusedValues(graph);
  if (!options.tfInterface)
    mergeEqualSignatures(graph);
  return lowerToLite(graph, *source.files, options);
}

std::vector<OpRow> supportedOps() {
  std::vector<OpRow> rows = Lowerings::rows();
  llvm::append_range(rows, Handlers::rows());
  std::ranges::sort(rows, {}, &OpRow::op);
  return rows;
}

} // namespace

const FrontEnd savedModel({"saved_model", "a SavedModel",
                           "saved_model.pb saved_model.pbtxt saved_model.cpb .keras .h5",
                           recognizeSavedModel, importGraph<loadSavedModel>, Format::HasTags,
                           supportedOps});
const FrontEnd graphDef({"graph_def", "a GraphDef", ".pb .pbtxt", recognizeGraphDef,
                         importGraph<loadGraphDef>, 0, supportedOps});

} // namespace graphkiln::tf
