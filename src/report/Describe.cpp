#include "report/Describe.h"

#include "lite/Classes.h"
#include "lite/Functions.h"
#include "lite/Values.h"

namespace graphkiln {
namespace {

struct Port {
  std::string name;
  Type type;
  bool isMovedToChannelsLast;
  std::vector<std::string> classes{};
};

std::vector<std::string> classesOf(FuncOp function, unsigned output) {
  std::vector<std::string> classes;
  if (auto names = function.getResultAttrOfType<mlir::ArrayAttr>(output, lite::classesAttr))
    for (StringRef name : names.getAsValueRange<mlir::StringAttr>())
      classes.push_back(name.str());
  return classes;
}

std::vector<Port> inputPorts(FuncOp function) {
  std::vector<Port> ports;
  for (auto [i, value] : llvm::enumerate(function.getArguments()))
    ports.push_back({lite::inputName(function, i), value.getType(),
                     bool(function.getArgAttr(i, lite::channelsLastAttr))});
  return ports;
}

std::vector<Port> outputPorts(FuncOp function) {
  std::vector<Port> ports;
  for (auto [i, value] : llvm::enumerate(lite::outputsOf(function)))
    ports.push_back({lite::outputName(function, i), value.getType(),
                     bool(function.getResultAttr(i, lite::channelsLastAttr)),
                     classesOf(function, i)});
  return ports;
}

llvm::json::Array describePorts(ArrayRef<Port> ports) {
  llvm::json::Array described;
  for (const Port &port : ports) {
    llvm::json::Object entry = describeTensor(port.name, port.type);
    if (port.isMovedToChannelsLast)
      entry["channels_last"] = true;
    if (!port.classes.empty())
      entry["classes"] = llvm::json::Array(llvm::map_range(port.classes, jsonText));
    described.push_back(std::move(entry));
  }
  return described;
}

void summarizePorts(SummaryLines &lines, const char *label, ArrayRef<Port> ports) {
  constexpr size_t mostShown = 8;
  for (const Port &port : ports.take_front(mostShown))
    lines.emplace_back(
        label, text(quote(port.name), ' ', formatType(port.type),
                    port.isMovedToChannelsLast ? ", moved to channels last" : "",
                    port.classes.empty() ? "" : ", of the classes " + quoteList(port.classes)));
  if (ports.size() > mostShown)
    lines.emplace_back("", text("and ", ports.size() - mostShown, " more"));
}

} // namespace

llvm::json::Value jsonText(StringRef name) {
  return llvm::json::isUTF8(name) ? name.str() : llvm::json::fixUTF8(name);
}

llvm::json::Object describeTensor(StringRef name, Type type) {
  lite::Shape shape = lite::shapeOf(type);
  llvm::json::Object entry{
      {"name", jsonText(name)}, {"dtype", nameOf(lite::dtypeOf(type))}, {"shape", nullptr}};
  if (shape.hasRank())
    entry["shape"] = llvm::json::Array(shape.sizesOrDynamic());
  if (auto quantized = dyn_cast<mlir::quant::UniformQuantizedType>(lite::elementTypeOf(type))) {
    entry["scale"] = quantized.getScale();
    entry["zero_point"] = quantized.getZeroPoint();
  }
  return entry;
}

llvm::json::Array describeSignatures(ModuleOp module) {
  llvm::json::Array signatures;
  for (FuncOp function : lite::entryFunctions(module)) {
    SmallVector<StringRef, 1> keys = lite::signaturesOf(function);
    keys.resize(std::max<size_t>(keys.size(), 1));
    for (StringRef key : keys)
      signatures.push_back(llvm::json::Object{{"name", key.empty() ? nullptr : jsonText(key)},
                                              {"inputs", describePorts(inputPorts(function))},
                                              {"outputs", describePorts(outputPorts(function))}});
  }
  return signatures;
}

llvm::json::Object describeOps(ModuleOp module) {
  std::map<std::string, int64_t> counts;
  module.walk([&](Operation *op) {
    if (lite::isOperator(op))
      ++counts[lite::displayName(op)];
  });
  llvm::json::Object described;
  for (const auto &[name, count] : counts)
    described[jsonText(name).getAsString()->str()] = count;
  return described;
}

std::string formatType(Type type) {
  std::string result = text(lite::dtypeOf(type), lite::shapeOf(type));
  if (auto quantized = dyn_cast<mlir::quant::UniformQuantizedType>(lite::elementTypeOf(type)))
    result += text(", scale ", quantized.getScale(), ", zero point ", quantized.getZeroPoint());
  return result;
}

SummaryLines summarizeSignatures(ModuleOp module) {
  SummaryLines lines;
  SmallVector<FuncOp> functions = lite::entryFunctions(module);
  for (FuncOp function : functions) {
    SmallVector<StringRef, 1> own = lite::signaturesOf(function);
    std::vector<std::string> keys(own.begin(), own.end());
    if (functions.size() > 1 ||
        llvm::any_of(own, [](StringRef k) { return k != "serving_default"; }))
      lines.emplace_back("signature", quoteList(keys));
    summarizePorts(lines, "input", inputPorts(function));
    summarizePorts(lines, "output", outputPorts(function));
  }
  return lines;
}

std::string formatSummary(const SummaryLines &lines) {
  size_t width = 0;
  for (const auto &[label, content] : lines)
    width = std::max(width, label.size());
  std::string result;
  for (const auto &[label, content] : lines)
    result += text(label, std::string(width + 2 - label.size(), ' '), content, '\n');
  return result;
}

} // namespace graphkiln
