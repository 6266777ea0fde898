// Making, typing and folding single ops.

#include "builder/Builder.h"

#include "eval/CustomKernels.h"
#include "lite/ShapeRules.h"
#include "support/Limits.h"

#include "llvm/ADT/ScopeExit.h"

namespace graphkiln {
using namespace lite;

namespace {

mlir::Attribute attributeFor(MLIRContext *context, const OptionInfo &info, const Option &option) {
  if (const auto *attribute = std::get_if<mlir::Attribute>(&option.value))
    return *attribute;
  if (const auto *real = std::get_if<double>(&option.value))
    return scalarOptionAttr(context, info, *real);
  int64_t number = std::get<int64_t>(option.value);
  if (info.kind == OptionKind::Long)
    return mlir::Builder(context).getI64IntegerAttr(number);
  return scalarOptionAttr(context, info, static_cast<double>(number));
}

void setOptions(mlir::NamedAttrList &attrs, MLIRContext *context, const OpInfo &info,
                ArrayRef<Option> options) {
  for (const Option &option : options) {
    auto found =
        llvm::find_if(info.options, [&](const OptionInfo &o) { return o.name == option.name; });
    require(found != info.options.end(), info.builtinName, " has no option ", option.name);
    attrs.set(option.name, attributeFor(context, *found, option));
  }
}

Type resultElementType(const OpInfo &info, const mlir::OperationState &state, int64_t result) {
  auto words = llvm::to_vector<3>(llvm::split(info.resultTypes, ' '));
  StringRef word = words[std::min(result, std::ssize(words) - 1)];
  if (word == "same") {
    require(info.typedOperand < std::ssize(state.operands), info.builtinName, " lacks operands");
    Value typed = state.operands[info.typedOperand];
    require(!isAbsent(typed), info.builtinName, " lacks operand ", info.typedOperand);
    return elementTypeOf(typed);
  }
  std::optional<DType> dtype = dtypeNamed(word);
  if (word.consume_front("@"))
    dtype = static_cast<DType>(cast<mlir::IntegerAttr>(state.attributes.get(word)).getInt());
  if (!dtype)
    refuse(info.builtinName, " needs its result type");
  return elementTypeFor(state.getContext(), *dtype);
}

int64_t resultCountOf(const OpInfo &info, int64_t count, ArrayRef<Type> resultTypes) {
  if (info.resultCount >= 0)
    return info.resultCount;
  count = count >= 0 ? count : std::ssize(resultTypes);
  require(count <= limits::results, count, " results are over the limit of ", limits::results);
  return count;
}

} // namespace

Builder::Builder(mlir::OpBuilder &inserter, Location location)
    : inserter(inserter), location(location) {}

ModuleOp Builder::module() const {
  return inserter.getInsertionBlock()->getParentOp()->getParentOfType<ModuleOp>();
}

Values Builder::create(const OpInfo &info, ArrayRef<Value> operands, ArrayRef<Option> options,
                       ArrayRef<Type> resultTypes, int64_t count) {
  mlir::OperationState state(location, info.opName);
  for (Value operand : operands)
    state.addOperands(operand ? operand : none());
  while (std::ssize(state.operands) < info.operandCount)
    state.addOperands(none());
  for (const OptionInfo &option : info.options)
    if (mlir::Attribute value = defaultOptionAttr(context(), option))
      state.addAttribute(option.name, value);
  setOptions(state.attributes, context(), info, options);
  for (int64_t i = 0, n = resultCountOf(info, count, resultTypes); i < n; ++i) {
    bool isGiven = i < std::ssize(resultTypes) && resultTypes[i];
    Type element = isGiven ? elementTypeOf(resultTypes[i]) : resultElementType(info, state, i);
    state.addTypes(mlir::UnrankedTensorType::get(element));
  }
  return finish(Operation::create(state), resultTypes);
}

Values Builder::recreate(Operation *original, ArrayRef<Value> operands, ArrayRef<Option> changes,
                         ArrayRef<Type> resultTypes) {
  const OpInfo *info = infoOf(original);
  if (!info)
    unsupported(quote(displayName(original)), " cannot be rebuilt");
  mlir::OperationState state(location, original->getName());
  for (Value operand : operands)
    state.addOperands(operand ? operand : none());
  while (std::ssize(state.operands) < info->operandCount)
    state.addOperands(none());
  state.addAttributes(original->getAttrs());
  setOptions(state.attributes, context(), *info, changes);
  for (auto [i, type] : llvm::enumerate(original->getResultTypes())) {
    Type chosen = i < resultTypes.size() && resultTypes[i] ? resultTypes[i] : type;
    state.addTypes(mlir::UnrankedTensorType::get(elementTypeOf(chosen)));
  }
  return finish(Operation::create(state), resultTypes);
}

Values Builder::finish(Operation *detached, ArrayRef<Type> declared) {
  llvm::scope_exit discard([&] { detached->destroy(); });
  Shapes shapes = inferShapes(ShapeQuery(detached));
  for (auto [i, result] : llvm::enumerate(detached->getResults())) {
    Shape shape = shapes[i];
    if (i < declared.size() && llvm::isa_and_present<mlir::TensorType>(declared[i]))
      shape = merge(shape, shapeOf(declared[i]));
    result.setType(tensorType(withNamedDims(context(), shape), elementTypeOf(result)));
  }

  SmallVector<Tensor, 1> folded = foldResults(detached);
  if (folded.empty()) {
    discard.release();
    return Values(inserter.insert(detached)->getResults());
  }
  Values constants;
  for (auto [tensor, result] : llvm::zip(folded, detached->getResults()))
    constants.push_back(constant(std::move(tensor), elementTypeOf(result)));
  return constants;
}

bool Builder::knowsCustomOp(StringRef code) { return eval::customOpFor(code) != nullptr; }

Values Builder::custom(StringRef code, StringRef options, ArrayRef<Value> operands,
                       ArrayRef<Type> resultTypes) {
  mlir::OperationState state(location, CustomOp::getOperationName());
  for (Value operand : operands)
    state.addOperands(operand ? operand : none());
  state.addAttribute("code", inserter.getStringAttr(code));
  state.addAttribute("options", inserter.getStringAttr(options));
  SmallVector<Type> types(resultTypes);
  if (const eval::CustomOpDefinition *definition = eval::customOpFor(code))
    types = definition->inferTypes(context(), options, operands);
  state.addTypes(types);
  return finish(Operation::create(state), types);
}

Value Builder::constant(Tensor tensor, Type elementType) {
  if (!elementType)
    elementType = type(tensor.dtype());
  require(dtypeOf(elementType) == tensor.dtype(), "a constant of ", tensor.dtype(),
          " is given the type ", dtypeOf(elementType));
  mlir::OperationState state(location, ConstOp::getOperationName());
  state.addTypes(mlir::RankedTensorType::get(tensor.shape(), elementType));
  Operation *op = Operation::create(state);
  llvm::cast<ConstOp>(op).getProperties().value = std::move(tensor);
  recentConstants.push_back(inserter.insert(op));
  return op->getResult(0);
}

Value Builder::scalar(double number, DType dtype) {
  if (dtype == DType::Complex64)
    return constant(
        Tensor::from<std::complex<float>>({}, std::complex(static_cast<float>(number))));
  return constant(Tensor::fromDoubles(dtype, {}, number));
}

Value Builder::intScalar(int64_t number, DType dtype) {
  require(dtype != DType::Int32 || std::in_range<int32_t>(number), number,
          " does not fit in int32");
  return constant(Tensor::fromInts(dtype, {}, number));
}

Value Builder::ints(ArrayRef<int64_t> numbers) {
  for (int64_t number : numbers)
    require(std::in_range<int32_t>(number), number, " does not fit in int32");
  return constant(Tensor::fromInts(DType::Int32, std::ssize(numbers), numbers));
}

Value Builder::none() {
  mlir::OperationState state(location, NoneOp::getOperationName());
  state.addTypes(inserter.getNoneType());
  return inserter.create(state)->getResult(0);
}

Value Builder::variable(const Shape &shape, Type elementType) {
  mlir::OperationState state(location, VariableOp::getOperationName());
  state.addTypes(tensorType(shape, elementType));
  return inserter.create(state)->getResult(0);
}

Value Builder::asValue(Operand operand, DType dtype) {
  return operand.value ? operand.value : scalar(operand.number, dtype);
}

Values Builder::alike(ArrayRef<Operand> operands, DType fallback) {
  const Operand *typed = llvm::find_if(operands, [](const Operand &o) { return bool(o.value); });
  DType dtype = typed == operands.end() ? fallback : dtypeOf(typed->value);
  return llvm::map_to_vector<4>(operands, [&](const Operand &o) { return asValue(o, dtype); });
}

Value Builder::select(Value condition, Operand onTrue, Operand onFalse) {
  Values choices = alike({onTrue, onFalse});
  return op<SelectV2Op>({condition, choices[0], choices[1]});
}

Value Builder::cast(Value input, DType dtype) {
  return elementTypeOf(input) == type(dtype) ? input : typedOp<CastOp>(type(dtype), input);
}

void Builder::dropUnusedConstants(ArrayRef<Value> keep) {
  llvm::SmallDenseSet<Value, 8> kept(keep.begin(), keep.end());
  for (Operation *op : recentConstants)
    if (op->use_empty() && !kept.contains(op->getResult(0)))
      op->erase();
  recentConstants.clear();
}

void Builder::dropIfUnusedConstant(Value value) {
  if (!constantOf(value) || !value.use_empty())
    return;
  llvm::erase(recentConstants, value.getDefiningOp());
  value.getDefiningOp()->erase();
}

} // namespace graphkiln
