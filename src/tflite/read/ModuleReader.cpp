#include "tflite/read/ModuleReader.h"

#include "import/ReadingFile.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "support/Job.h"
#include "support/Limits.h"
#include "support/Unsupported.h"
#include "tflite/Reader.h"

namespace graphkiln::tflite {
namespace {

void refuseUnknownOps(const ModuleReader &reader, ArrayRef<Interface> entries) {
  UnsupportedOps unknown;
  for (int64_t index = 0; index < reader.file.subgraphCount(); ++index) {
    // An op that is cut away does no harm.
    auto isHere = [&](const Interface &entry) { return entry.subgraph == index; };
    bool hasOneEntry = llvm::count_if(entries, isHere) == 1;
    for (const schema::Operator *op : operatorsOf(
             reader.file, hasOneEntry ? *llvm::find_if(entries, isHere) : Interface{index})) {
      int opcode = opcodeOf(reader.file.kernelOf(*op));
      if (opcode == customOpcode || reader.recordOf(opcode) || findCarriedOp(opcode))
        continue;
      const schema::Subgraph &subgraph = reader.file.subgraph(index);
      bool hasResult = sizeOf(op->outputs()) > 0;
      unknown.add(text("builtin ", opcode),
                  hasResult ? textOf(tensorIn(subgraph, op->outputs()->Get(0)).name()) : "");
    }
  }
  unknown.throwIfAny("the file may be newer than this version of graphkiln");
}

Format::Match recognizeFile(StringRef content) {
  return content.substr(4, 4) == "TFL3" ? Format::Match::Certain : Format::Match::No;
}

OwnedModule importModel(MLIRContext &context, const Source &source, const SourceOptions &options) {
  ModelFile file = readingFile(*source.files, source.mainFile,
                               [](const Bytes &content) { return ModelFile(content); });
  OwnedModule module = lite::makeModule(&context);
  ModuleReader reader(file, *module);
  std::vector<Interface> entries = chooseEntryPoints(file, options);
  refuseUnknownOps(reader, entries);
  reader.readEntryPoints(entries);
  if (options.signatures.empty() && options.outputs.empty() && !entries.front().isCut)
    reader.readRemainingSubgraphs();
  if (reader.hasUnusedFunctions)
    lite::removeDeadCode(*module);
  readMetadata(file, *module, entries.front().subgraph == 0 && !entries.front().isCut);
  file.content().evict();
  return module;
}

} // namespace

SmallVector<lite::Shape> anonymousShapes(mlir::TypeRange types) {
  return llvm::map_to_vector(types, [](Type type) {
    lite::Shape shape = isa<mlir::TensorType>(type) ? lite::shapeOf(type) : lite::Shape::unranked();
    return shape.hasRank() ? lite::Shape::of(shape.sizesOrDynamic()) : shape;
  });
}

ModuleReader::ModuleReader(ModelFile &file, ModuleOp module)
    : file(file), tensors(file, module), module(module) {
  for (const lite::OpInfo *info : lite::allBuiltins(module.getContext()))
    records[info->opcode] = info;
}

void ModuleReader::countOperator() {
  require(++operatorCount <= limits::nodes, "the model has more than ", limits::nodes,
          " operators");
  throwIfCancelled();
}

void ModuleReader::readEntryPoints(ArrayRef<Interface> entries) {
  // All are made first, so that they come before the functions that they call.
  SmallVector<std::pair<FuncOp, const Interface *>> functions;
  for (const Interface &entry : entries) {
    auto *twin = llvm::find_if(functions, [&](const auto &made) {
      const Interface &other = *made.second;
      return !entry.signature.empty() && !other.signature.empty() &&
             entry.subgraph == other.subgraph && entry.inputs == other.inputs &&
             entry.outputs == other.outputs;
    });
    if (twin != functions.end())
      lite::addSignature(twin->first, entry.signature);
    else
      functions.emplace_back(lite::addEntryFunction(module, entry.signature), &entry);
  }
  for (auto [function, entry] : functions)
    readBody(function, *entry);
}

void ModuleReader::readRemainingSubgraphs() {
  bool hasCustomOps =
      llvm::any_of(itemsOf(file.model().kernels()),
                   [](const schema::Kernel *kernel) { return opcodeOf(*kernel) == customOpcode; });
  for (int64_t index = 0; index < file.subgraphCount(); ++index) {
    if (subgraphsRead.contains(index))
      continue;
    if (hasCustomOps && std::cmp_not_equal(module.getBody()->getOperations().size(), index))
      module->setAttr(renumberedAttr, mlir::UnitAttr::get(module.getContext()));
    readEntryPoints(wholeSubgraph(file, index));
  }
}

void ModuleReader::readBody(FuncOp function, const Interface &interface) {
  require(!llvm::is_contained(callStack, interface.subgraph), "subgraph ", interface.subgraph,
          " calls itself");
  require(std::ssize(callStack) < limits::nesting, "subgraphs are nested more than ",
          limits::nesting, " deep");
  countOperator();
  subgraphsRead.insert(interface.subgraph);
  if (StringRef name = textOf(file.subgraph(interface.subgraph).name()); !name.empty())
    function->setAttr(subgraphNameAttr, mlir::StringAttr::get(module.getContext(), name));
  callStack.push_back(interface.subgraph);
  readSubgraph(*this, function, interface);
  callStack.pop_back();
}

FuncOp ModuleReader::readCallee(int64_t subgraph, ArrayRef<lite::Shape> shapes) {
  Interface interface = wholeSubgraph(file, subgraph);
  require(shapes.empty() || shapes.size() == interface.inputs.size(), "subgraph ", subgraph,
          " takes ", counted(interface.inputs.size(), "input"), ", not ", shapes.size());
  std::string key;
  for (auto [i, input] : llvm::enumerate(interface.inputs)) {
    lite::Shape declared = declaredShapeOf(file, tensorIn(file.subgraph(subgraph), input.tensor));
    input.shape = shapes.empty() ? declared : lite::join(declared, shapes[i]);
    key += text(input.shape);
  }
  FuncOp &function = callees[{subgraph, key}];
  if (!function) {
    FuncOp made = lite::addFunction(module, "subgraph");
    readBody(made, interface);
    function = made;
  }
  return function;
}

FuncOp ModuleReader::readLoopBody(int64_t subgraph, ArrayRef<lite::Shape> shapes) {
  FuncOp body = readCallee(subgraph, shapes);
  require(body.getNumArguments() == shapes.size() && body.getNumResults() == shapes.size(),
          "subgraph ", subgraph, " does not take and give the values of its loop");
  for (;;) {
    SmallVector<lite::Shape> taken = anonymousShapes(body.getArgumentTypes());
    for (auto [shape, returned] : llvm::zip(taken, anonymousShapes(body.getResultTypes())))
      shape = lite::join(shape, returned);
    FuncOp wider = readCallee(subgraph, taken);
    if (wider == std::exchange(body, wider))
      return body;
    hasUnusedFunctions = true;
  }
}

const FrontEnd frontEnd({"tflite", "a .tflite file", ".tflite", recognizeFile, importModel});

void restoreStatedVersions(ModuleOp module) {
  module.walk([](Operation *op) {
    if (mlir::Attribute version = op->removeAttr(statedVersionAttr))
      op->setAttr("version", version);
  });
}

} // namespace graphkiln::tflite
