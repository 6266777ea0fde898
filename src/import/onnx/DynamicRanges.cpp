#include "import/onnx/DynamicRanges.h"

#include "decompose/packed/BlockWeights.h"
#include "import/onnx/format/TensorLoader.h"

namespace graphkiln::onnx {
namespace {

struct DynamicLayer {
  /// The integer product, which has the layer's name and attributes.
  const NodeDef *product;
  StringRef input, weights, scales, zeroPoints, bias;
};

StringRef inputOf(const NodeDef &node, size_t index) {
  return index < node.inputs.size() ? node.inputs[index] : "";
}

using Weights = llvm::DenseMap<StringRef, const StoredTensor *>;

class DynamicLayerFinder {
public:
  DynamicLayerFinder(const Graph &graph, const Weights &weights,
                     const llvm::DenseSet<StringRef> &cuts)
      : weights(weights), cuts(cuts) {
    for (const NodeDef &node : graph.nodes)
      for (StringRef name : node.outputs)
        producers[name] = &node;
  }

  /// The layer that ends in `node`.
  std::optional<DynamicLayer> find(const NodeDef &node) const {
    std::optional<DynamicLayer> layer;
    if (node.outputs.size() != 1 || !node.attributes.empty())
      return layer;
    auto in = [&](size_t index) { return inputOf(node, index); };
    if (node.qualifiedOp() == "com.microsoft.DynamicQuantizeMatMul")
      layer = {&node, in(0), in(1), in(2), in(3), in(4)};
    else if (node.qualifiedOp() == "com.microsoft.MatMulIntegerToFloat")
      layer = {&node, floatBehind(in(0), in(2), in(4)), in(1), in(3), in(5), in(6)};
    else if (node.qualifiedOp() == "Mul")
      for (size_t side = 0; side < 2 && !layer; ++side)
        layer = scaledSums(in(side), in(1 - side));
    return layer && !layer->input.empty() && hasStoredWeights(*layer) ? layer : std::nullopt;
  }

private:
  const NodeDef *madeBy(StringRef name, StringRef op) const {
    const NodeDef *node = name.empty() || cuts.contains(name) ? nullptr : producers.lookup(name);
    return node && node->domain.empty() && node->op == op ? node : nullptr;
  }

  /// What one `DynamicQuantizeLinear` made these three from, or nothing.
  StringRef floatBehind(StringRef integers, StringRef scale, StringRef zeroPoint) const {
    const NodeDef *node = madeBy(integers, "DynamicQuantizeLinear");
    bool isWhole = node && node->outputs == Names{integers, scale, zeroPoint} &&
                   !cuts.contains(scale) && !cuts.contains(zeroPoint);
    return isWhole ? inputOf(*node, 0) : "";
  }

  std::optional<DynamicLayer> scaledSums(StringRef sums, StringRef scale) const {
    constexpr int64_t float32 = 1;
    const NodeDef *cast = madeBy(sums, "Cast"), *scales = madeBy(scale, "Mul");
    if (!cast || !scales || llvm::none_of(cast->attributes, [&](const Attribute &attribute) {
          return attribute.name == "to" && llvm::is_contained(attribute.ints, float32);
        }))
      return std::nullopt;
    const NodeDef *product = madeBy(inputOf(*cast, 0), "MatMulInteger");
    product = product ? product : madeBy(inputOf(*cast, 0), "ConvInteger");
    for (size_t side = 0; product && side < 2; ++side)
      if (StringRef x =
              floatBehind(inputOf(*product, 0), inputOf(*scales, side), inputOf(*product, 2));
          !x.empty())
        return DynamicLayer{
            product, x, inputOf(*product, 1), inputOf(*scales, 1 - side), inputOf(*product, 3), ""};
    return std::nullopt;
  }

  std::optional<Ints> storedShape(StringRef name) const {
    const StoredTensor *stored = cuts.contains(name) ? nullptr : weights.lookup(name);
    return stored ? std::optional(Ints(TensorLoader::typeAndShape(*stored).second)) : std::nullopt;
  }

  bool hasStoredWeights(const DynamicLayer &layer) const {
    std::optional<Ints> shape = storedShape(layer.weights), scales = storedShape(layer.scales);
    std::optional<Ints> points = layer.zeroPoints.empty() ? Ints() : storedShape(layer.zeroPoints);
    if (!shape || !scales || !points || scales->size() > 1 ||
        product(*shape) < packed::fewestWeights)
      return false;
    if (layer.product->op == "ConvInteger")
      return product(*scales) == 1 && product(*points) == 1;
    return shape->size() == 2 && (product(*points) == 1 || *points == *scales);
  }

  const Weights &weights;
  const llvm::DenseSet<StringRef> &cuts;
  llvm::DenseMap<StringRef, const NodeDef *> producers;
};

void appendFloatLayer(Model &model, const DynamicLayer &layer, StringRef result,
                      std::vector<NodeDef> &nodes) {
  auto append = [&](StringRef op, Names inputs, StringRef suffix) {
    NodeDef &node = nodes.emplace_back();
    node.name = layer.product->label();
    node.op = op;
    node.inputs = std::move(inputs);
    node.outputs = {suffix.empty() ? result : model.madeNames.emplace_back(text(result, suffix))};
    return node.outputs.front();
  };
  StringRef reals = append("DequantizeLinear", {layer.weights, layer.scales, layer.zeroPoints},
                           "/dequantized weights");
  StringRef sums = append(layer.product->op == "ConvInteger" ? "Conv" : "MatMul",
                          {layer.input, reals}, layer.bias.empty() ? "" : "/before the bias");
  nodes.back().attributes = layer.product->attributes;
  if (!layer.bias.empty())
    append("Add", {sums, layer.bias}, "");
  model.hasDynamicRanges = true;
}

bool quantizesInputs(const Graph &graph) {
  return llvm::any_of(graph.nodes, [](const NodeDef &node) {
    return node.op.starts_with("DynamicQuantize") ||
           llvm::any_of(node.attributes, [](const Attribute &attribute) {
             return attribute.graph && quantizesInputs(*attribute.graph);
           });
  });
}

void restoreLayersOf(Model &model, Graph &graph, Weights weights,
                     const llvm::DenseSet<StringRef> &cuts) {
  for (const ValueInfo &input : graph.inputs)
    weights.erase(input.name);
  for (const StoredTensor &initializer : graph.initializers)
    weights[initializer.name] = &initializer;
  DynamicLayerFinder finder(graph, weights, cuts);
  std::vector<NodeDef> nodes;
  for (const NodeDef &node : graph.nodes) {
    if (std::optional<DynamicLayer> layer = finder.find(node)) {
      appendFloatLayer(model, *layer, node.outputs.front(), nodes);
      continue;
    }
    for (Attribute &attribute : nodes.emplace_back(node).attributes)
      if (attribute.graph && quantizesInputs(*attribute.graph)) {
        auto inner = std::make_shared<Graph>(*attribute.graph);
        restoreLayersOf(model, *inner, weights, cuts);
        attribute.graph = inner;
      }
  }
  graph.nodes = std::move(nodes);
}

} // namespace

void restoreDynamicLayers(Model &model, const SourceOptions &options) {
  llvm::DenseSet<StringRef> cuts;
  for (const InputTensor &input : options.inputs)
    cuts.insert(input.name);
  if (quantizesInputs(model.graph) && model.opsets.contains(""))
    restoreLayersOf(model, model.graph, Weights(), cuts);
}

} // namespace graphkiln::onnx
