// Layers that ONNX Runtime's optimiser fuses, and that models saved by it hold.

#include "decompose/nn/Activations.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

Values fusedConv(const Node &node, Builder &b) {
  Value x = convolve(node, b, node.input(0), node.input(1), node.optionalInput(2));
  x = plusOptional(b, x, node.optionalInput(3));
  StringRef name = node.stringAttr("activation", "");
  ArrayRef<float> given = node.floatsAttr("activation_params");
  if (name.empty())
    return {x};
  if (name == "Clip") {
    require(given.size() == 2, "Clip needs two activation_params");
    return {nn::clip(b, x, b.scalarLike(x, given[0]), b.scalarLike(x, given[1]))};
  }
  const ActivationKind &kind = activationNamed(name);
  return {kind.apply(b, x, given.empty() ? kind.alpha.value_or(0) : given[0],
                     given.size() < 2 ? kind.beta.value_or(0) : given[1])};
}

Values fusedGemm(const Node &node, Builder &b) {
  Value x = gemm(node, b, node.input(0), node.input(1), node.optionalInput(2));
  const ActivationKind &kind = activationNamed(node.stringAttr("activation"));
  return {kind.apply(b, x, node.floatAttr("activation_alpha", kind.alpha.value_or(0)),
                     node.floatAttr("activation_beta", kind.beta.value_or(0)))};
}

const Lowerings fusedLayerLowerings = {
    {"com.microsoft.FusedConv", fusedConv},
    {"com.microsoft.FusedGemm", fusedGemm},
};

} // namespace
} // namespace graphkiln::onnx
