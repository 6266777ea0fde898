// The files of `jax.export`, and the programs inside TensorFlow's graphs.

#include "import/Float16Weights.h"
#include "import/Ports.h"
#include "import/ReadingFile.h"
#include "import/TensorPorts.h"
#include "import/stablehlo/Lowering.h"
#include "import/stablehlo/format/Exported.h"
#include "lite/Functions.h"
#include "support/Job.h"

namespace graphkiln::stablehlo {
namespace {

struct Port {
  std::string key;
  lite::Shape shape;
  /// Among the inputs or the outputs of the export.
  size_t index;
};

struct Entry {
  std::vector<Port> inputs, outputs;
};

Format::Match recognizeExport(StringRef content) {
  if (isExported(content))
    return Format::Match::Certain;
  return startsLikeExported(content) ? Format::Match::Likely : Format::Match::No;
}

/// `batch['image'][0]` becomes `batch_image_0`.
std::string keyOf(const Program &program, mlir::BlockArgument parameter) {
  auto location = dyn_cast<mlir::NameLoc>(parameter.getLoc());
  // With open sizes or several platforms, the names are in the function that `main` calls.
  for (mlir::OpOperand &use : parameter.getUses()) {
    auto callee = use.getOwner()->getAttrOfType<mlir::StringAttr>("callee");
    if (location || !callee || !callee.getValue().starts_with("_wrapped_jax_export_main"))
      continue;
    if (mlir::Block &inner = program.function(callee);
        use.getOperandNumber() < inner.getNumArguments())
      location = dyn_cast<mlir::NameLoc>(inner.getArgument(use.getOperandNumber()).getLoc());
  }
  SmallVector<StringRef> words;
  llvm::SplitString(location ? location.getName().getValue() : "", words, "[]'\".");
  return llvm::join(words, "_");
}

void addPort(std::vector<Port> &ports, llvm::StringSet<> &taken, std::string key,
             const lite::Shape &shape) {
  while (key.empty() || !taken.insert(key).second)
    key += text('_', ports.size());
  ports.push_back({key, shape, ports.size()});
}

/// Sizes that JAX spells alike are equal. `unusedDims` loses the names that were met.
lite::Shape shapeFor(const Exported::Input &input, const SourceOptions &options,
                     std::map<std::string, int64_t> &unusedDims) {
  lite::Dims dims;
  for (StringRef size : input.sizes) {
    auto [factor, name] = size.contains('*') ? size.split('*') : std::pair(StringRef("1"), size);
    int64_t number = 0;
    if (!size.getAsInteger(10, number)) {
      dims.push_back(number);
    } else if (options.dims.contains(name.str()) && !factor.getAsInteger(10, number)) {
      dims.push_back(checkedMul(number, options.dims.at(name.str())));
      unusedDims.erase(name.str());
    } else {
      dims.push_back(lite::Dim::derived(text("jax ", size)));
    }
  }
  return dims;
}

Entry describeEntry(const Exported &exported, const Interpreter &interpreter) {
  Entry entry;
  llvm::StringSet<> inputKeys, outputKeys;
  std::map<std::string, int64_t> unusedDims = interpreter.options.dims;
  for (const Exported::Input &input : exported.inputs) {
    lite::Shape shape = shapeFor(input, interpreter.options, unusedDims);
    std::string key;
    if (input.position) {
      require(*input.position < interpreter.parameters().size(), "an input is missing");
      mlir::BlockArgument parameter = interpreter.parameters()[*input.position];
      key = keyOf(interpreter.program, parameter);
      // A random key has an axis more than JAX shows.
      lite::Shape declared = declaredShape(parameter.getType());
      shape = input.type ? merge(shape, declared) : declared;
    }
    addPort(entry.inputs, inputKeys, key.empty() ? input.path : key, shape);
  }
  if (!unusedDims.empty())
    refuse("no input has a size named ", quote(unusedDims.begin()->first));
  for (const std::string &path : exported.outputs)
    addPort(entry.outputs, outputKeys, path, {});
  return entry;
}

void lowerEntry(FuncOp function, const Entry &entry, const Exported &exported,
                Interpreter &interpreter) {
  auto inserter = mlir::OpBuilder::atBlockEnd(&function.front());
  Builder b(inserter, function.getLoc());
  Values inputs(interpreter.parameters().size());
  for (const Port &port : entry.inputs) {
    const Exported::Input &input = exported.inputs[port.index];
    std::optional<DType> type =
        input.position ? declaredType(interpreter.parameters()[*input.position].getType())
                       : input.type;
    if (!type)
      continue;
    DType declared = isComplex(*type) ? narrowed(*type) : *type;
    Value value =
        importer::addPort(b, function, {port.key, declared, port.shape}, interpreter.options);
    if (input.position)
      inputs[*input.position] = value;
  }
  if (llvm::is_contained(inputs, Value()))
    unsupported("the program has effects, such as printing, which a .tflite file cannot have");

  Arrays results = interpreter.runMain(b, inputs);
  require(results.size() == exported.outputs.size(), "the program gives ",
          counted(results.size(), "result"), " for ", counted(exported.outputs.size(), "output"));
  Values outputs;
  std::vector<importer::OutputPort> ports;
  for (const Port &port : entry.outputs) {
    if (!results[port.index])
      interpreter.refuseOps(/*inOneLine=*/false);
    b.setLocation(lite::namedLocation(b.context(), port.key));
    Type declared = returnedBy(interpreter.program.function("main"))[port.index].getType();
    outputs.push_back(results[port.index].dense(b));
    ports.push_back({port.key, declaredType(declared) == DType::Float16});
  }
  importer::returnPorts(b, function, ports, outputs, interpreter.options);
}

void dropUnreadInputs(FuncOp function) {
  llvm::BitVector unread(function.getNumArguments());
  for (mlir::BlockArgument input : function.getArguments())
    unread[input.getArgNumber()] = input.use_empty();
  require(mlir::succeeded(function.eraseArguments(unread)), "cannot remove an input");
}

OwnedModule importExport(MLIRContext &context, const Source &source, const SourceOptions &options) {
  Float64Values float64;
  Exported exported;
  std::optional<Interpreter> interpreter;
  readingFile(*source.files, source.mainFile, [&](const Bytes &content) {
    exported = readExported(content);
    interpreter.emplace(
        importer::EmbeddedProgram{exported.program, exported.platforms, options, float64});
  });
  importer::chooseSignatures({importer::defaultSignature.str()}, options);
  std::vector entries{describeEntry(exported, *interpreter)};
  if (entries.front().outputs.empty())
    unsupported("the program has no outputs");
  importer::PortChooser<Entry>{entries, [](auto &&...) { return false; },
                               [](auto &&...) { return std::optional<Port>(); }}
      .apply(options);

  Phase phase("lower");
  OwnedModule module = lite::makeModule(&context);
  FuncOp function = lite::addEntryFunction(*module, importer::defaultSignature);
  lowerEntry(function, entries.front(), exported, *interpreter);
  lite::removeDeadCode(*module);
  float64.requireFloat32Suffices(*module);
  if (interpreter->hasFloat16Weights)
    module->walk(importer::restoreFloat16Weights);
  if (!options.outputs.empty())
    dropUnreadInputs(function);
  return module;
}

Values lowerEmbedded(const importer::EmbeddedProgram &program, Builder &b, ArrayRef<Value> inputs) {
  Interpreter interpreter(program);
  Arrays results = interpreter.runMain(b, inputs);
  if (!allLowered(results))
    interpreter.refuseOps(/*inOneLine=*/true);
  return denseValues(b, results);
}

SmallVector<int64_t> inputsPassedOn(const Bytes &content, size_t platformCount) {
  Program program(content);
  SmallVector<int64_t> positions(program.argumentsReturnedBy(program.function("main")));
  for (int64_t &position : positions)
    position = std::max<int64_t>(position - (platformCount > 1 ? 1 : 0), -1);
  return positions;
}

const FrontEnd jaxExport({"jax", "a JAX export", ".jax", recognizeExport, importExport,
                          Format::NamesSizes, Lowerings::rows});
const importer::EmbeddedFormat embedded("stablehlo", {lowerEmbedded, inputsPassedOn});

} // namespace
} // namespace graphkiln::stablehlo
