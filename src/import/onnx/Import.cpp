// Reads an ONNX model and lowers it to one entry function.

#include "decompose/packed/BlockWeights.h"
#include "import/ReadingFile.h"
#include "import/onnx/DynamicRanges.h"
#include "import/onnx/Interface.h"
#include "import/onnx/Scope.h"
#include "import/onnx/Sequence.h"
#include "import/onnx/Session.h"
#include "import/onnx/SharedSizes.h"
#include "lite/Classes.h"
#include "lite/Functions.h"
#include "support/InlinedSize.h"

namespace graphkiln::onnx {
namespace {

void requireKnownOpset(const Opsets &opsets) {
  auto own = opsets.find("");
  if (own != opsets.end() && (own->second < oldestOpset || own->second > newestOpset))
    unsupported("the model has opset ", own->second, ", and only ", oldestOpset, " to ",
                newestOpset, " are supported\nexport it again, or use onnx.version_converter");
}

void nameClasses(FuncOp function, ArrayRef<Value> results, const Session &session) {
  for (auto [index, result] : llvm::enumerate(results)) {
    Tensor classes = session.classes.lookup(result);
    if (!classes || shapeOf(result)[-1] != classes.size())
      continue;
    SmallVector<mlir::Attribute> names;
    for (int64_t i = 0; i < classes.size(); ++i)
      names.push_back(
          mlir::StringAttr::get(function.getContext(), classes.dtype() == DType::String
                                                           ? classes.values<StringRef>()[i].str()
                                                           : text(classes.values<int64_t>()[i])));
    function.setResultAttr(index, lite::classesAttr,
                           mlir::ArrayAttr::get(function.getContext(), names));
  }
}

void requireModestInlining(const Model &model) {
  auto visit = [&](const Graph *graph, function_ref<void(const Graph *)> callee) {
    for (const NodeDef &node : graph->nodes) {
      if (const Function *function = model.functionFor(node))
        callee(&function->body);
      for (const Attribute &attribute : node.attributes)
        if (attribute.graph)
          callee(attribute.graph.get());
    }
    return std::ssize(graph->nodes);
  };
  require(InlinedSizes<const Graph *>().of(&model.graph, visit) <= limits::nodes,
          "the model expands to more than ", limits::nodes, " nodes");
}

OwnedModule lowerModel(MLIRContext &context, Session &session, const Interface &interface) {
  OwnedModule module = lite::makeModule(&context);
  FuncOp function = lite::addEntryFunction(*module, importer::defaultSignature);
  auto inserter = mlir::OpBuilder::atBlockEnd(&function.front());
  Builder b(inserter, function.getLoc());

  Frame frame{session.model.opsets, {}};
  Scope scope(session, frame);
  for (const InputPort &port : interface.inputs) {
    scope.bind(port.name, addPort(b, function, port, session.options));
    session.computesFloat64 |= port.type == DType::Float64;
  }
  Values results;
  try {
    results = scope.lower(b, session.model.graph, interface.outputNames());
  } catch (const DependsOnRefusal &) { // NOLINT(bugprone-empty-catch): reported next.
  }
  session.unsupportedOps.throwIfAny(session.advice);
  returnPorts(b, function, interface.outputs, results, session.options);
  nameClasses(function, results, session);

  if (session.hasDynamicRanges)
    (*module)->setAttr(packed::dynamicRangesAttr, mlir::UnitAttr::get(&context));
  eraseSequences(*module);
  lite::removeDeadCode(*module);
  session.float64.requireFloat32Suffices(*module);
  if (session.hasFloat16Weights)
    module->walk(restoreFloat16Weights);
  return module;
}

OwnedModule importParsed(MLIRContext &context, const Model &model, const ModelFiles &files,
                         const SourceOptions &options);

/// Lowers what leads to a tensor, to learn its type and shape.
InputPort inferPort(MLIRContext &context, const Model &model, const ModelFiles &files,
                    const SourceOptions &options, StringRef name) {
  SourceOptions upstream;
  upstream.dims = options.dims;
  upstream.outputs = {name.str()};
  try {
    OwnedModule module = importParsed(context, model, files, upstream);
    Value result = lite::outputsOf(lite::entryFunctions(*module).front()).front();
    return {name, dtypeOf(result), shapeOf(result)};
  } catch (const Error &error) {
    // Going round an op that cannot be lowered is the usual reason for a cut.
    if (error.kind() != ErrorKind::Unsupported)
      throw;
    if (std::optional<DType> type = typeRequiredOf(model.graph, name))
      return {name, *type, Shape::unranked()};
    unsupported("neither the model nor the nodes that read ", quote(name),
                " tell its type\ndeclare it in the graph's value_info, or cut elsewhere");
  }
}

OwnedModule importParsed(MLIRContext &context, const Model &model, const ModelFiles &files,
                         const SourceOptions &options) {
  Interface interface = interfaceOf(model.graph, options, [&](StringRef name) {
    return inferPort(context, model, files, options, name);
  });
  return lowerWithSharedSizes(interface, [&](const Interface &sized) {
    BranchGuesses guesses;
    return guesses.search([&] {
      Session session(model, files, options, guesses);
      return lowerModel(context, session, sized);
    });
  });
}

OwnedModule importModel(MLIRContext &context, const Source &source, const SourceOptions &options) {
  importer::chooseSignatures({importer::defaultSignature.str()}, options);
  Model model = readingFile(*source.files, source.mainFile, [&](const Bytes &) {
    return readModel(*source.files, source.mainFile);
  });
  requireKnownOpset(model.opsets);
  for (const auto &[name, function] : model.functions)
    requireKnownOpset(function.opsets);
  if (!model.functions.empty())
    requireModestInlining(model);
  restoreDynamicLayers(model, options);
  return importParsed(context, model, *source.files, options);
}

/// It starts with the field `ir_version`. A SavedModel starts alike, with a version of 1.
Format::Match recognizeOnnx(StringRef content) {
  return content.size() > 1 && content[0] == '\x08' && content[1] != 1 ? Format::Match::Likely
                                                                       : Format::Match::No;
}

const FrontEnd frontEnd({"onnx", "an ONNX model", ".onnx", recognizeOnnx, importModel,
                         Format::NamesSizes | Format::ChannelsFirst, Lowerings::rows});

} // namespace
} // namespace graphkiln::onnx
