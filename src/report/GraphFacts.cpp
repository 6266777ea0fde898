#include "report/GraphFacts.h"

#include "lite/Functions.h"
#include "lite/Values.h"
#include "lite/Versions.h"
#include "report/LongLists.h"
#include "runtime/Work.h"
#include "tflite/Encoding.h"

namespace graphkiln {
namespace {

/// What the file holds for a tensor; null unless it is a constant.
const Tensor *contentOf(Value value) {
  auto stored = value.getDefiningOp<lite::StoredOp>();
  if (stored && stored.getProperties().bytes)
    return &stored.getProperties().bytes;
  return lite::constantOf(value);
}

bool decodesConstant(Operation *op) {
  if (!llvm::isa_and_present<lite::DequantizeOp, lite::DensifyOp>(op))
    return false;
  Value input = op->getOperand(0);
  auto densify = input.getDefiningOp<lite::DensifyOp>();
  return contentOf(densify ? densify->getOperand(0) : input) != nullptr;
}

std::string tensorNameOf(Value value) {
  if (auto input = dyn_cast<mlir::BlockArgument>(value))
    return lite::inputName(cast<FuncOp>(input.getOwner()->getParentOp()), input.getArgNumber());
  return lite::sourceName(value.getLoc());
}

llvm::json::Object describeStoredTensor(Value value) {
  llvm::json::Object entry = describeTensor(tensorNameOf(value), value.getType());
  const Tensor *content = contentOf(value);
  entry["constant"] = content != nullptr;
  entry["bytes"] = content ? tflite::encodedSize(*content) : runtime::bytesOf(value);
  Type element = lite::elementTypeOf(value);
  if (lite::isQuantized(element))
    entry["quantized"] = isa<mlir::quant::UniformQuantizedType>(element)          ? "per_tensor"
                         : isa<mlir::quant::UniformQuantizedPerAxisType>(element) ? "per_axis"
                                                                                  : "blockwise";
  return entry;
}

llvm::json::Value describeOption(const lite::OptionInfo &option, mlir::Attribute attribute) {
  if (auto flag = dyn_cast<mlir::BoolAttr>(attribute))
    return flag.getValue();
  if (auto integer = dyn_cast<mlir::IntegerAttr>(attribute)) {
    SmallVector<StringRef> names;
    option.enumNames.split(names, ' ', -1, false);
    int64_t number = integer.getInt();
    return number >= 0 && number < std::ssize(names) ? llvm::json::Value(names[number]) : number;
  }
  if (auto real = dyn_cast<mlir::FloatAttr>(attribute); real && real.getValue().isFinite())
    return real.getValueAsDouble();
  if (auto list = dyn_cast<mlir::DenseI64ArrayAttr>(attribute))
    return llvm::json::Array(list.asArrayRef());
  auto string = dyn_cast<mlir::StringAttr>(attribute);
  return jsonText(string ? string.str() : text(attribute));
}

llvm::json::Object describeOptions(Operation *op) {
  llvm::json::Object options;
  if (auto composite = dyn_cast<lite::CompositeOp>(op))
    options["name"] = jsonText(composite.getCompositeName());
  if (const lite::OpInfo *info = lite::infoOf(op))
    for (const lite::OptionInfo &option : info->options)
      if (mlir::Attribute value = op->getAttr(option.name);
          value && option.kind != lite::OptionKind::Subgraph)
        options[option.name] = describeOption(option, value);
  return options;
}

} // namespace

GraphFacts::GraphFacts(ModuleOp module) : module(module), symbols(module) {
  auto number = [&](ValueRange values) {
    for (Value value : values)
      if (!lite::isAbsent(value))
        tensorNumbers.try_emplace(value, tensorNumbers.size());
  };
  llvm::DenseSet<std::pair<const char *, size_t>> countedBuffers;
  auto newBytesOf = [&](Value operand) -> int64_t {
    while (decodesConstant(operand.getDefiningOp()))
      operand = operand.getDefiningOp()->getOperand(0);
    const Tensor *content = contentOf(operand);
    bool isNew =
        content && countedBuffers.insert({content->bytes().data(), content->byteSize()}).second;
    return isNew ? static_cast<int64_t>(tflite::encodedSize(*content)) : 0;
  };
  for (auto function : module.getOps<FuncOp>()) {
    subgraphNumbers.try_emplace(function, subgraphNumbers.size());
    number(function.getArguments());
    for (Operation *op : runtime::operatorsOf(function)) {
      number(op->getOperands());
      number(op->getResults());
      layerNumbers[op] = layerList.size();
      Layer &layer = layerList.emplace_back(Layer{op, 0, runtime::multiplyAccumulates(op)});
      if (!decodesConstant(op))
        for (Value operand : op->getOperands())
          layer.constantBytes += newBytesOf(operand);
    }
    number(lite::outputsOf(function));
  }
}

int64_t GraphFacts::constantBytes() const {
  return llvm::sum_of(llvm::map_range(layerList, [](const Layer &l) { return l.constantBytes; }));
}

int64_t GraphFacts::multiplyAccumulates() const {
  int64_t total = 0;
  for (const Layer &layer : layerList)
    total = checkedAdd(total, layer.multiplyAccumulates);
  return total;
}

llvm::json::Array GraphFacts::numbersOf(ValueRange values) const {
  llvm::json::Array numbers;
  for (Value value : values)
    numbers.push_back(lite::isAbsent(value) ? llvm::json::Value(nullptr) : tensorNumber(value));
  return numbers;
}

llvm::json::Object GraphFacts::describeLayer(const Layer &layer) const {
  Operation *op = layer.op;
  llvm::json::Array calls;
  for (FuncOp callee : lite::calleesOf(op, symbols))
    calls.push_back(subgraphNumbers.at(callee));
  llvm::json::Array sources;
  llvm::StringSet<> seen;
  // TensorFlow's converter names a tensor by all the nodes that it has fused.
  for (const std::string &names : lite::sourceNames(op->getLoc()))
    for (StringRef name : llvm::split(names, ';'))
      if (!name.empty() && seen.insert(name).second)
        sources.push_back(jsonText(name));
  return llvm::json::Object{{"name", jsonText(lite::sourceName(op->getLoc()))},
                            {"op", jsonText(lite::displayName(op))},
                            {"version", lite::versionOf(op)},
                            {"min_runtime_version", lite::releaseOf(op).str()},
                            {"subgraph", subgraphNumbers.at(op->getParentOp())},
                            {"inputs", numbersOf(op->getOperands())},
                            {"outputs", numbersOf(op->getResults())},
                            {"calls", std::move(calls)},
                            {"options", describeOptions(op)},
                            {"sources", std::move(sources)},
                            {"constant_bytes", layer.constantBytes},
                            {"multiply_accumulates", layer.multiplyAccumulates}};
}

void GraphFacts::describeIn(llvm::json::Object &report, Amendment amend) const {
  auto addList = [&](const char *key, size_t count, function_ref<llvm::json::Object(size_t)> make) {
    report[key] = longList(count, [&](size_t number) {
      llvm::json::Object entry = make(number);
      if (amend)
        amend(key, number, entry);
      return entry;
    });
  };
  auto functions = llvm::to_vector(ModuleOp(module).getOps<FuncOp>());
  addList("subgraphs", functions.size(), [&](size_t number) {
    FuncOp function = functions[number];
    StringRef key = lite::signatureOf(function);
    return llvm::json::Object{{"signature", key.empty() ? nullptr : jsonText(key)},
                              {"inputs", numbersOf(function.getArguments())},
                              {"outputs", numbersOf(lite::outputsOf(function))}};
  });
  addList("tensors", tensorNumbers.size(),
          [&](size_t number) { return describeStoredTensor(tensorNumbers.begin()[number].first); });
  addList("layers", layerList.size(),
          [&](size_t number) { return describeLayer(layerList[number]); });
  report["constant_bytes"] = constantBytes();
  report["multiply_accumulates"] = multiplyAccumulates();
}

} // namespace graphkiln
