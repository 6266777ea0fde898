#include "import/onnx/format/Model.h"

#include "import/onnx/format/ElementTypes.h"
#include "import/onnx/format/TensorLoader.h"

#include "llvm/ADT/StringSwitch.h"

namespace graphkiln::onnx {
namespace {

/// All inputs and the first output have one type.
constexpr StringRef uniformOps = "Add Clip Concat Conv ConvTranspose Div Einsum Gemm MatMul Max "
                                 "Mean Min Mod Mul PRelu Sub Sum";
/// The first input and the first output have one type.
constexpr StringRef keepingOps =
    "Abs DepthToSpace Expand Flatten Gather GatherElements GatherND Identity MaxPool Neg Pad Pow "
    "ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum Relu Reshape Resize Sign Slice "
    "SpaceToDepth Split Squeeze Tile TopK Transpose Unsqueeze";
/// Likewise, and it is a float.
constexpr StringRef floatOps =
    "AveragePool BatchNormalization Ceil Conv ConvTranspose Cos Dropout Elu Exp Floor Gelu "
    "GlobalAveragePool GlobalMaxPool HardSigmoid HardSwish InstanceNormalization "
    "LayerNormalization LeakyRelu Log LogSoftmax LRN Reciprocal Round Selu Sigmoid Sin Softmax "
    "Softplus Sqrt Tanh";

bool isAmong(const NodeDef &node, StringRef ops) {
  return node.domain.empty() && llvm::is_contained(llvm::split(ops, ' '), node.op);
}

} // namespace

std::optional<DType> resultOfOutsideStep(const NodeDef &node) {
  return llvm::StringSwitch<std::optional<DType>>(node.op)
      .Cases({"StringConcat", "StringSplit", "StringNormalizer", "Tokenizer"}, DType::String)
      .Case("RegexFullMatch", DType::Bool)
      .Cases({"DictVectorizer", "CastMap"}, DType::Float32)
      .Default(std::nullopt);
}

std::string adviceToFeed(const NodeDef &node) {
  return text("do this step outside the model, and feed its result with --input-tensor ",
              quote(text(node.outputs.empty() ? "" : node.outputs.front(), "=SIZES")));
}

std::optional<DType> typeRequiredOf(const Graph &graph, StringRef tensor) {
  for (const NodeDef &node : graph.nodes)
    if (!node.outputs.empty() && node.outputs.front() == tensor)
      if (std::optional<DType> type = resultOfOutsideStep(node))
        return type;
  llvm::DenseSet<StringRef> alike{tensor};
  bool isAnyFloat = false;
  for (const NodeDef &node : graph.nodes) {
    size_t count = isAmong(node, uniformOps) ? node.inputs.size()
                                             : isAmong(node, keepingOps) || isAmong(node, floatOps);
    ArrayRef<StringRef> inputs = ArrayRef(node.inputs).take_front(count);
    if (node.outputs.empty() ||
        llvm::none_of(inputs, [&](StringRef in) { return !in.empty() && alike.contains(in); }))
      continue;
    alike.insert_range(inputs);
    alike.insert(node.outputs.front());
    isAnyFloat |= isAmong(node, floatOps);
  }
  for (const StoredTensor &weight : graph.initializers)
    if (alike.contains(weight.name))
      return TensorLoader::typeAndShape(weight).first;
  for (const NodeDef &node : graph.nodes)
    if (isAmong(node, "Constant") && !node.outputs.empty() && alike.contains(node.outputs.front()))
      for (const Attribute &attribute : node.attributes)
        if (attribute.tensor)
          return TensorLoader::typeAndShape(*attribute.tensor).first;
  for (const auto &info :
       llvm::concat<const ValueInfo>(graph.inputs, graph.outputs, graph.annotations))
    if (info.elementType != 0 && alike.contains(info.name))
      return dtypeNumbered(info.elementType);
  // Every float is computed in float32.
  return isAnyFloat ? std::optional(DType::Float32) : std::nullopt;
}

} // namespace graphkiln::onnx
