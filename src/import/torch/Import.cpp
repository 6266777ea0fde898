// Reads a .pt2 archive, and lowers each of its programs to an entry function.

#include "decompose/ComputeType.h"
#include "import/Float16Weights.h"
#include "import/ReadingFile.h"
#include "import/TensorPorts.h"
#include "import/torch/Interface.h"
#include "import/torch/Scope.h"
#include "lite/Functions.h"
#include "support/Job.h"

namespace graphkiln::torch {
namespace {

constexpr const char *decompositionAdvice =
    "save program.run_decompositions() instead, or give the module to graphkiln.convert in Python";

/// Weights that are the same part of one file are one tensor, in every program.
std::string identityOf(const Weight &weight) {
  std::string identity =
      text(weight.file, ' ', weight.layout.typeNumber, ' ', weight.layout.offset.number);
  for (auto [size, stride] : llvm::zip_equal(weight.layout.sizes, weight.layout.strides))
    identity += text(' ', size.number, ':', stride.number);
  return identity;
}

/// The weights that a program changes, which keep their value from one call to the next.
class Variables {
public:
  void add(const Weight &weight) {
    std::string name = weight.attribute.str();
    while (!all.contains(identityOf(weight)) && !names.insert(name).second)
      name += '_';
    all.try_emplace(identityOf(weight), &weight, name);
  }
  size_t size() const { return all.size(); }

  /// Null for a weight that stays as it is.
  Value handleOf(Builder &b, const Weight &weight) const {
    auto found = all.empty() ? all.end() : all.find(identityOf(weight));
    if (found != all.end())
      return b.op<lite::VarHandleOp>(
          {}, {{"shared_name", b.opBuilder().getStringAttr(found->second.second)}});
    for (const auto &[identity, variable] : all)
      if (variable.first->file == weight.file)
        unsupported("the program changes ", quote(variable.first->attribute),
                    ", which shares memory with ", quote(weight.attribute), "\nclone one of them");
    return {};
  }

  /// Whichever signature is called first fills them.
  void addInitializer(ModuleOp module, Session &session) const {
    FuncOp function = lite::addFunction(module, "initialize");
    auto inserter = mlir::OpBuilder::atBlockEnd(&function.front());
    for (const auto &[weight, name] : llvm::make_second_range(all)) {
      Builder b(inserter, lite::namedLocation(module.getContext(), name));
      b.ops<lite::AssignVariableOp>({handleOf(b, *weight), session.load(b, *weight)});
    }
    lite::setOutputs(function, {});
    for (FuncOp entry : lite::entryFunctions(module)) {
      inserter.setInsertionPointToStart(&entry.front());
      Builder(inserter, entry.getLoc())
          .ops<lite::CallOnceOp>({}, {{"init", mlir::FlatSymbolRefAttr::get(function)}});
    }
  }

private:
  std::map<std::string, std::pair<const Weight *, std::string>> all;
  llvm::StringSet<> names;
};

class EntryLowering {
public:
  EntryLowering(ModuleOp module, const Signature &signature, Session &session, Variables &variables)
      : signature(signature), program(*signature.program), session(session), variables(variables),
        function(lite::addEntryFunction(module, signature.key)),
        inserter(mlir::OpBuilder::atBlockEnd(&function.front())), b(inserter, function.getLoc()),
        scope(session, program.graph, slots, inserter) {}

  void lower() {
    for (const Signature::End &input : signature.inputs) {
      importer::InputPort port{input.key, typeOf(input.value), input.shape};
      scope.bind(input.value.name, importer::addPort(b, function, port, session.options));
    }
    bindWeights();
    SmallVector<StringRef> wanted(llvm::make_second_range(program.updates));
    for (const Signature::End &output : signature.outputs) {
      wanted.push_back(output.value.name);
      if (output.isCut)
        scope.snapshotOf(output.value.name);
    }
    scope.run(wanted);
    for (const Signature::End &output : signature.outputs)
      addOutput(output.key, typeOf(output.value),
                output.isCut ? scope.read(b, scope.snapshotOf(output.value.name))
                             : scope.read(b, output.value));
    applyUpdates();
    assignVariables();
    if (!signature.isPart)
      returnChangedInputs();
    if (results.empty())
      unsupported("the program returns no tensor");
    importer::returnPorts(b, function, ports, results, session.options);
  }

private:
  DType typeOf(const Argument &value) const {
    bool isNamed = value.kind == Argument::Named;
    if (isNamed && !program.graph.declarationOf(value.name).isNumber)
      return program.graph.declarationOf(value.name).type();
    return computeType(isNamed ? program.graph.declarationOf(value.name).type() : value.numberType);
  }

  void bindWeights() {
    llvm::StringMap<Slot *> tied;
    for (const Weight &weight : program.weights) {
      Slot *&slot = tied[weight.isPickled ? weight.name.str() : identityOf(weight)];
      if (slot) {
        scope.bind(weight.name, *slot);
        continue;
      }
      b.setLocation(lite::namedLocation(b.context(), weight.attribute));
      if (Value handle = variables.handleOf(b, weight)) {
        Type type =
            lite::tensorType(weight.layout.shape(), b.type(computeType(weight.layout.type())));
        slot =
            &scope.bind(weight.name, b.create(lite::ReadVariableOp::info(), handle, {}, type)[0]);
      } else {
        slot = &scope.bind(weight.name, weight);
      }
      weights.emplace_back(&weight, slot);
    }
  }

  void addOutput(StringRef key, DType type, Value value) {
    ports.push_back({key, importer::portType(key, type) == DType::Float16});
    results.push_back(lite::isQuantized(value) ? value : b.cast(value, computeType(type)));
  }

  void applyUpdates() {
    Values values;
    for (StringRef name : llvm::make_second_range(program.updates))
      values.push_back(scope.read(b, scope.slotOf(name)));
    for (auto [name, value] : llvm::zip_equal(llvm::make_first_range(program.updates), values))
      scope.write(b, scope.slotOf(name), value);
  }

  void assignVariables() {
    for (auto [weight, slot] : weights) {
      if (slot->version == 0)
        continue;
      variables.add(*weight);
      b.setLocation(lite::namedLocation(b.context(), weight->attribute));
      Value value = scope.read(b, *slot);
      require(lite::shapeOf(value) == weight->layout.shape() &&
                  lite::dtypeOf(value) == computeType(weight->layout.type()),
              "the program changes the shape or type of ", quote(weight->attribute));
      b.ops<lite::AssignVariableOp>({variables.handleOf(b, *weight), value});
    }
  }

  /// A .tflite file cannot write to its inputs.
  void returnChangedInputs() {
    for (const Signature::End &input : signature.inputs) {
      Slot &slot = scope.slotOf(input.value.name);
      if (slot.version == 0 || llvm::is_contained(results, scope.read(b, slot)))
        continue;
      std::string &key = addedKeys.emplace_back(text(input.key, "_updated"));
      while (llvm::any_of(ports, [&](const importer::OutputPort &own) { return own.name == key; }))
        key += '_';
      addOutput(key, typeOf(input.value), scope.read(b, slot));
    }
  }

  const Signature &signature;
  const Program &program;
  Session &session;
  Variables &variables;
  FuncOp function;
  mlir::OpBuilder inserter;
  Builder b;
  std::deque<Slot> slots;
  Scope scope;
  std::vector<std::pair<const Weight *, Slot *>> weights;
  std::deque<std::string> addedKeys;
  std::vector<importer::OutputPort> ports;
  Values results;
};

/// An input that a cut leaves without a reader goes, unless the user names it.
void dropUnreadInputs(FuncOp function, const SourceOptions &options) {
  llvm::BitVector unread(function.getNumArguments());
  for (mlir::BlockArgument argument : function.getArguments()) {
    std::string key = lite::inputName(function, argument.getArgNumber());
    unread[argument.getArgNumber()] =
        argument.use_empty() &&
        !llvm::is_contained(llvm::map_range(options.inputs, std::mem_fn(&InputTensor::name)), key);
  }
  (void)function.eraseArguments(unread);
}

bool has16BitFloats(const Program &program) {
  auto isNarrow = [](const Declaration &tensor) {
    return tensor.typeNumber == Declaration::float16 || tensor.typeNumber == Declaration::bfloat16;
  };
  return llvm::any_of(program.weights, [&](const Weight &own) { return isNarrow(own.layout); });
}

OwnedModule lowerSignatures(MLIRContext &context, Session &session, Variables &variables,
                            ArrayRef<Signature> signatures) {
  OwnedModule module = lite::makeModule(&context);
  bool isRefused = false;
  for (const Signature &signature : signatures) {
    session.computesIn16Bits = has16BitFloats(*signature.program);
    try {
      EntryLowering(*module, signature, session, variables).lower();
    } catch (const DependsOnRefusal &) {
      isRefused = true;
    }
  }
  if (isRefused) {
    session.unsupportedOps.throwIfAny(session.advice.empty() ? decompositionAdvice
                                                             : session.advice);
    unsupported("the program writes to memory in a way that cannot be followed");
  }
  return module;
}

OwnedModule importArchive(MLIRContext &context, const Source &source,
                          const SourceOptions &options) {
  SmallVector<Program, 0> programs;
  Archive archive = readingFile(*source.files, source.mainFile, [&](const Bytes &content) {
    Archive opened(content);
    std::map<std::string, std::string> byKey;
    for (const std::string &name : opened.programs())
      require(byKey.emplace(signatureKeyOf(name), name).second, "two programs are the default");
    auto keys = llvm::to_vector_of<std::string>(llvm::make_first_range(byKey));
    // The default signature becomes subgraph 0.
    std::ranges::stable_partition(keys,
                                  [](StringRef key) { return key == importer::defaultSignature; });
    for (const std::string &key : importer::chooseSignatures(keys, options))
      programs.push_back(readProgram(opened, byKey.at(key)));
    return opened;
  });
  std::vector<Signature> signatures = signaturesOf(programs, options);

  // Which weights change shows only in lowering, which then starts again with them as variables.
  for (Variables variables;;) {
    Session session(archive, options);
    size_t known = variables.size();
    OwnedModule module = lowerSignatures(context, session, variables, signatures);
    if (variables.size() > known)
      continue;
    if (known > 0)
      variables.addInitializer(*module, session);
    lite::removeDeadCode(*module);
    for (auto [signature, function] : llvm::zip_equal(signatures, lite::entryFunctions(*module)))
      if (signature.isPart)
        dropUnreadInputs(function, options);
    session.float64.requireFloat32Suffices(*module);
    if (session.hasFloat16Weights)
      module->walk(importer::restoreFloat16Weights);
    return module;
  }
}

const FrontEnd frontEnd({"pt2", "a PyTorch .pt2 file", ".pt2", recognizeArchive, importArchive,
                         Format::ChannelsFirst, Lowerings::rows});

} // namespace
} // namespace graphkiln::torch
