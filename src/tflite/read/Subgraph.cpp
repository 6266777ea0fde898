// The runtime works out shapes from the inputs whenever it allocates, so those that a file declares
// for other tensors may be stale. The reader does the same, and believes a declared size only where
// no shape rule gives one and the file's converter could have marked it as dynamic.

#include "builder/Builder.h"
#include "lite/Functions.h"
#include "lite/ShapeRules.h"
#include "lite/Versions.h"
#include "support/Limits.h"
#include "tflite/State.h"
#include "tflite/read/ModuleReader.h"

namespace graphkiln::tflite {
namespace {

template <typename Body> auto explained(function_ref<std::string()> where, Body body) {
  try {
    return body();
  } catch (const Error &error) {
    throw error.within(where());
  }
}

bool isUnranked(Value value) { return !lite::isAbsent(value) && !lite::shapeOf(value).hasRank(); }

class SubgraphReader {
public:
  SubgraphReader(ModuleReader &reader, FuncOp function, const Interface &interface)
      : reader(reader), file(reader.file), function(function), interface(interface),
        subgraph(file.subgraph(interface.subgraph)), context(function.getContext()),
        builder(mlir::OpBuilder::atBlockEnd(&function.front())) {}

  void read() {
    file.countCopied(interface.inputs.size() + interface.outputs.size());
    readInputs();
    for (const schema::Operator *op : operatorsOf(file, interface))
      readOperator(*op);
    readOutputs();
    refuseReadsOfState();
  }

private:
  const schema::Tensor &tensorAt(int64_t index) const { return tensorIn(subgraph, index); }
  std::string describe(int64_t tensor) const {
    StringRef name = textOf(tensorAt(tensor).name());
    return name.empty() ? text("tensor ", tensor) : text("tensor ", quote(name));
  }

  mlir::NamedAttrList portAttrs(const Port &port) {
    mlir::NamedAttrList attrs;
    if (!port.key.empty())
      attrs.append(lite::nameAttr, builder.getStringAttr(port.key));
    StringRef name = textOf(tensorAt(port.tensor).name());
    if (function.isPublic() && !name.empty() && name != port.key)
      attrs.append(lite::tensorNameAttr, builder.getStringAttr(name));
    return attrs;
  }

  void readInputs() {
    SmallVector<mlir::DictionaryAttr> allAttrs;
    for (const Port &port : interface.inputs)
      allAttrs.push_back(
          explained([&] { return describe(port.tensor); }, [&] { return readInput(port); }));
    function.setFunctionType(builder.getFunctionType(function.front().getArgumentTypes(), {}));
    function.setAllArgAttrs(allAttrs);
  }

  mlir::DictionaryAttr readInput(const Port &port) {
    const schema::Tensor &tensor = tensorAt(port.tensor);
    lite::Shape declared = declaredShapeOf(file, tensor);
    const lite::Shape &shape = port.shape;
    isResized |= text(shape) != text(declared);
    Type element = reader.tensors.elementType(subgraph, tensor);
    Value input =
        function.front().addArgument(lite::tensorType(lite::withNamedDims(context, shape), element),
                                     lite::namedLocation(context, textOf(tensor.name())));
    require(values.try_emplace(port.tensor, input).second, "it is listed as an input twice");

    mlir::NamedAttrList attrs = portAttrs(port);
    if (!shape.isStatic())
      attrs.append(initialShapeAttr, builder.getDenseI64ArrayAttr(initialShapeOf(tensor)));
    if (tensor.is_state())
      attrs.append(stateAttr, builder.getUnitAttr());
    if (reader.tensors.hasData(tensor) && !interface.isCut)
      unsupported("it is both an input and a constant");
    return attrs.getDictionary(context);
  }

  void readOutputs() {
    Values results;
    SmallVector<mlir::DictionaryAttr> allAttrs;
    for (const Port &port : interface.outputs) {
      results.push_back(valueOf(port.tensor));
      allAttrs.push_back(portAttrs(port).getDictionary(context));
    }
    lite::setOutputs(function, results);
    function.setAllResultAttrs(allAttrs);
  }

  Value valueOf(int64_t index) {
    const schema::Tensor &tensor = tensorAt(index);
    Value &value = values[index];
    if (!value)
      value = explained([&] { return describe(index); },
                        [&] { return reader.tensors.makeSource(builder, subgraph, tensor); });
    return value;
  }

  Value none() {
    if (!absent)
      absent = Builder(builder, builder.getUnknownLoc()).none();
    return absent;
  }

  void readOperator(const schema::Operator &op) {
    reader.countOperator();
    file.countCopied(sizeOf(op.inputs()) + sizeOf(op.outputs()) + sizeOf(op.intermediates()));
    int opcode = opcodeOf(file.kernelOf(op));
    const lite::OpInfo *info = reader.recordOf(opcode);
    const CarriedOp *carried = findCarriedOp(opcode);
    StringRef name =
        sizeOf(op.outputs()) > 0 ? textOf(tensorAt(*op.outputs()->begin()).name()) : "";
    auto where = [&] {
      std::string kind = info      ? info->builtinName.str()
                         : carried ? carried->name.str()
                                   : quote(textOf(file.kernelOf(op).custom_name()));
      return name.empty() ? kind : text(kind, ' ', quote(name));
    };

    mlir::OperationState state(lite::namedLocation(context, name), opNameFor(opcode, info));
    for (int32_t tensor : itemsOf(op.inputs()))
      state.addOperands(tensor == absentTensor ? none() : valueOf(tensor));
    OptionLayout layout = info ? layoutOf(*info) : carried ? carried->layout : OptionLayout();
    explained(where, [&] {
      state.attributes = readOptions(context, file, op, layout);
      if (info)
        completeBuiltin(state, op, *info);
      else
        completeUnrecorded(state, op, carried);
      addDeclaredTypes(state, op, info);
    });
    std::optional<lite::Shapes> calleeShapes = readCallees(reader, state, layout);
    Operation *made = builder.create(state);
    explained(where, [&] {
      setShapes(made, op, calleeShapes ? *calleeShapes : inferShapes(made));
      checkResultType(made);
      bindResults(made, op);
      noteVersion(made, file.kernelOf(op).version());
    });
  }

  /// What an unknown version stands for lies in the op's types and options, so it is only kept.
  void noteVersion(Operation *made, int stated) {
    const lite::OpInfo *info = lite::infoOf(made);
    if (stated == 1 || (info && stated <= lite::versionOf(made)))
      return;
    bool isKnown =
        info && llvm::any_of(info->versions, [&](const auto &v) { return v.version >= stated; });
    made->setAttr(isKnown ? StringRef(statedVersionAttr) : "version",
                  builder.getI64IntegerAttr(stated));
  }

  static StringRef opNameFor(int opcode, const lite::OpInfo *info) {
    if (info)
      return info->opName;
    if (opcode == customOpcode)
      return lite::CustomOp::getOperationName();
    return opcode == compositeOpcode ? lite::CompositeOp::getOperationName()
                                     : lite::OpaqueOp::getOperationName();
  }

  void completeBuiltin(mlir::OperationState &state, const schema::Operator &op,
                       const lite::OpInfo &info) {
    while (std::ssize(state.operands) < info.operandCount)
      state.addOperands(none());
    require(info.operandCount < 0 || std::ssize(state.operands) == info.operandCount, "it takes ",
            counted(info.operandCount, "input"), ", not ", state.operands.size());
    require(info.resultCount < 0 || std::cmp_equal(sizeOf(op.outputs()), info.resultCount),
            "it gives ", counted(info.resultCount, "output"), ", not ", sizeOf(op.outputs()));
    for (const lite::OptionInfo &option : info.options) {
      if (option.kind != lite::OptionKind::Byte)
        continue;
      int64_t number = cast<mlir::IntegerAttr>(state.attributes.get(option.name)).getInt();
      state.attributes.set(option.name,
                           lite::scalarOptionAttr(context, option, static_cast<double>(number)));
    }
    repairOperator(builder, file, op, info, state);
  }

  void completeUnrecorded(mlir::OperationState &state, const schema::Operator &op,
                          const CarriedOp *carried) {
    const schema::Kernel &kernel = file.kernelOf(op);
    if (carried && carried->opcode != compositeOpcode) {
      state.addAttribute("opcode", builder.getI64IntegerAttr(carried->opcode));
      state.addAttribute("builtin_name", builder.getStringAttr(carried->name));
      state.addAttribute("release", builder.getStringAttr(carried->release));
    } else if (!carried) {
      StringRef code = textOf(kernel.custom_name());
      StringRef options = file.customOptionsOf(op);
      file.countCopied(options.size());
      if (op.custom_options_format() != 0)
        unsupported("its options have the unknown format ", int{op.custom_options_format()});
      if (code == "DISPATCH_OP" && options.contains("bytecode_offset"))
        unsupported("it points to accelerator code by its place in the file",
                    "\nconvert the model from before it was compiled for the accelerator");
      state.addAttribute("code", builder.getStringAttr(code));
      state.addAttribute("options", builder.getStringAttr(options));
    }
  }

  void addDeclaredTypes(mlir::OperationState &state, const schema::Operator &op,
                        const lite::OpInfo *info) {
    require(std::cmp_less_equal(sizeOf(op.outputs()), limits::results), "it has more than ",
            limits::results, " outputs");
    for (int32_t index : itemsOf(op.outputs())) {
      const schema::Tensor &tensor = tensorAt(index);
      DType storage = storageOf(tensor);
      if (info)
        storage = actualStorage(*info, state.operands, storage);
      state.addTypes(lite::tensorType(lite::Shape::unranked(),
                                      reader.tensors.elementType(subgraph, tensor, storage)));
    }
    SmallVector<Type> intermediates;
    for (int32_t index : itemsOf(op.intermediates()))
      intermediates.push_back(
          lite::tensorType(lite::Shape::of(initialShapeOf(tensorAt(index))),
                           reader.tensors.elementType(subgraph, tensorAt(index))));
    if (!intermediates.empty())
      state.addAttribute(intermediatesAttr, builder.getTypeArrayAttr(intermediates));
  }

  static lite::Shapes inferShapes(Operation *op) {
    try {
      return lite::inferShapes(lite::ShapeQuery(op));
    } catch (const Error &error) {
      // Many rules need ranks, and the runtime will have them.
      if (error.kind() != ErrorKind::Unsupported || llvm::none_of(op->getOperands(), isUnranked))
        throw;
      return lite::shapes::unknown(lite::ShapeQuery(op));
    }
  }

  /// Rewrites count on an op that keeps the type of its elements to do so.
  static void checkResultType(Operation *op) {
    const lite::OpInfo *info = lite::infoOf(op);
    if (!info || info->role == lite::Role::Other || info->quantRule == lite::QuantRule::Weighted ||
        !info->resultTypes.starts_with("same") || op->getNumResults() == 0 ||
        std::cmp_less_equal(op->getNumOperands(), info->typedOperand))
      return;
    Value operand = op->getOperand(info->typedOperand);
    Value result = op->getResult(0);
    if (!lite::isAbsent(operand) && !lite::isQuantized(operand) && !lite::isQuantized(result))
      require(lite::dtypeOf(operand) == lite::dtypeOf(result), "it takes ", lite::dtypeOf(operand),
              " but gives ", lite::dtypeOf(result));
  }

  /// What may be believed about a result that no rule describes.
  lite::Shape believedShape(Operation *op, const schema::Tensor &tensor) const {
    lite::Shape declared = declaredShapeOf(file, tensor);
    if (!declared.hasRank() || (declared.rank() == 0 && !file.marksRanks()))
      return lite::Shape::unranked();
    const lite::OpInfo *info = lite::infoOf(op);
    bool lacksRule = !info || info->shapeRule == lite::shapes::unknown;
    if (lacksRule && file.marksDynamicSizes() && !isResized)
      return declared;
    return lite::Shape::anonymous(declared.rank());
  }

  void setShapes(Operation *made, const schema::Operator &op, ArrayRef<lite::Shape> inferred) {
    require(inferred.size() == made->getNumResults(), "it gives ",
            counted(inferred.size(), "output"), ", not ", made->getNumResults());
    SmallVector<mlir::Attribute> initialShapes;
    bool isStatic = true;
    for (auto [i, result, ruled] : llvm::enumerate(made->getResults(), inferred)) {
      const schema::Tensor &tensor = tensorAt(op.outputs()->Get(i));
      lite::Shape shape = ruled.hasRank() ? ruled : believedShape(made, tensor);
      result.setType(
          lite::tensorType(lite::withNamedDims(context, shape), lite::elementTypeOf(result)));
      initialShapes.push_back(builder.getDenseI64ArrayAttr(initialShapeOf(tensor)));
      isStatic &= shape.isStatic();
    }
    if (!isStatic)
      made->setAttr(initialShapeAttr, builder.getArrayAttr(initialShapes));
  }

  void bindResults(Operation *made, const schema::Operator &op) {
    for (auto [i, result] : llvm::enumerate(made->getResults())) {
      int32_t index = op.outputs()->Get(i);
      Value &value = values[index];
      if (value && interface.isCut && isa<mlir::BlockArgument>(value))
        continue;
      // Its earlier value would last from one call to the next, or be seen by the caller.
      bool wasSource =
          value && (!value.getDefiningOp() || !lite::isOperator(value.getDefiningOp()));
      if (wasSource || (tensorAt(index).is_state() && !keepsItsResult(made)) ||
          reader.tensors.hasData(tensorAt(index)))
        unsupported("it overwrites ", describe(index),
                    ", which is an input, a constant, state, or was read before");
      value = result;
    }
  }

  /// Rewrites move and merge pure ops, which is wrong for one that watches a tensor change.
  void refuseReadsOfState() {
    for (auto state : function.getOps<lite::VariableOp>()) {
      auto users = llvm::make_filter_range(state->getUsers(), lite::isOperator);
      auto watcher = llvm::find_if(users, mlir::isMemoryEffectFree);
      if (watcher != users.end() && !llvm::all_of(users, mlir::isMemoryEffectFree))
        unsupported(lite::displayName(*watcher), " reads the variable tensor ",
                    quote(lite::sourceName(state.getLoc())), ", which another op updates");
    }
  }

  ModuleReader &reader;
  ModelFile &file;
  FuncOp function;
  const Interface &interface;
  const schema::Subgraph &subgraph;
  MLIRContext *context;
  mlir::OpBuilder builder;
  llvm::DenseMap<int64_t, Value> values;
  Value absent;
  /// Whether an input has another shape than the file declares.
  bool isResized = false;
};

} // namespace

void readSubgraph(ModuleReader &reader, FuncOp function, const Interface &interface) {
  SubgraphReader(reader, function, interface).read();
}

} // namespace graphkiln::tflite
