// Ops that interpolate an image at positions given by another tensor.

#include "decompose/nn/Warping.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

using nn::Interpolation;
using nn::Outside;

Values gridSample(const Node &node, Builder &b) {
  nn::Sampler sampler{
      node.choiceAttr<Interpolation>("mode", {{"linear", Interpolation::Linear},
                                              {"bilinear", Interpolation::Linear},
                                              {"nearest", Interpolation::Nearest},
                                              {"cubic", Interpolation::Cubic},
                                              {"bicubic", Interpolation::Cubic}}),
      node.choiceAttr<Outside>("padding_mode", {{"zeros", Outside::Zeros},
                                                {"border", Outside::Border},
                                                {"reflection", Outside::Reflection}}),
      node.boolAttr("align_corners")};
  return {nn::gridSample(b, node.input(0), node.input(1), sampler)};
}

Values affineGrid(const Node &node, Builder &b) {
  Values sizes = elementsOfVector(b, node.sizesInput(1));
  return {nn::affineGrid(b, node.input(0), sizes, node.boolAttr("align_corners"))};
}

Values deformConv(const Node &node, Builder &b) {
  Value x = node.input(0);
  kernelOf(node, x, node.input(1));
  nn::Deformation how{node.input(2), node.optionalInput(4), groupsOf(node, "offset_group")};
  return {nn::deformableConvolution(b, x, node.input(1), node.optionalInput(3), how,
                                    windowOf(node, spatialRankOf(x)), groupsOf(node, "group"))};
}

const Lowerings samplingLowerings = {
    {"GridSample", gridSample, "One to three spatial axes."},
    {"AffineGrid", affineGrid},
    {"DeformConv", deformConv, "One to three spatial axes."},
};

} // namespace
} // namespace graphkiln::onnx
