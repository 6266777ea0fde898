// Resizing, warping, and torchvision's ops.

#include "decompose/nn/Regions.h"
#include "decompose/nn/Suppression.h"
#include "decompose/nn/Warping.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

using nn::Coordinates;
using nn::Interpolation;

/// The factors that the user gave, where PyTorch places the samples by them. May be empty.
SmallVector<double, 3> scaleFactors(const Node &node, int64_t rank) {
  SmallVector<double, 3> factors;
  if (node.has("scale_factors"))
    for (const Argument &item : node.argument("scale_factors").items)
      factors.push_back(item.number.real());
  for (StringRef key : {"scales", "scales_d", "scales_h", "scales_w"})
    if (node.has(key))
      factors.push_back(node.number(key));
  auto isPositive = [](double factor) { return factor > 0; };
  if ((!factors.empty() && std::ssize(factors) != rank) || !llvm::all_of(factors, isPositive))
    unsupported("it needs a positive scale for every axis, or for none");
  return factors;
}

/// `floor(length * factor)`, as float64 has it.
Value scaledLength(Builder &b, Value length, double factor) {
  if (std::optional<double> known = splatOf(length))
    return b.intScalar(static_cast<int64_t>(std::min(*known * factor, 0x1p32)));
  constexpr double finestStep = 64;
  if (factor == std::floor(factor))
    return b.mul(length, factor);
  if (factor * finestStep != std::floor(factor * finestStep))
    unsupported("float32 could round a size that is scaled by ", factor,
                " the wrong way\nfix the size with --input-tensor, or give the size to resize to");
  return b.floorDiv(b.mul(length, factor * finestStep), finestStep);
}

/// Whether PyTorch places the samples by the ratio of the lengths, although it was given a scale.
Value dropsScale(const Node &node, Builder &b, Value length, Value size, ArrayRef<Value> sizes) {
  if (node.op().contains("linear") && !node.op().ends_with("_aa"))
    return b.equal(size, length);
  if (node.op() != "upsample_nearest2d")
    return b.intScalar(0, DType::Bool);
  // Only its kernel for small images, and for those with their channels last, does so.
  const Declaration &image = node.declared(node.at(0));
  bool isLast =
      image.sizes.size() == 4 && image.strides[1].number == 1 && image.sizes[1].number > 3;
  Value isSmall = b.lessEqual(b.add(sizes[0], sizes[1]), isLast ? INT32_MAX : 128);
  return b.logicalAnd(isSmall, b.logicalOr(b.equal(size, length), b.equal(size, b.mul(length, 2))));
}

/// PyTorch multiplies by the inverse of the scale, and that decides where ties fall.
Value nearestAlong(Builder &b, Value x, const nn::ResizedAxis &axis, Value step,
                   const nn::Resize &how) {
  Value places = toFloat(b, b.range(axis.size));
  if (how.coordinates == Coordinates::HalfPixelUnshifted)
    places = b.add(places, 0.5);
  return nn::interpolate(b, x, axis.axis, b.mul(places, step), how);
}

nn::Resize resizeOf(const Node &node) {
  StringRef op = node.op();
  if (op.contains("nearest"))
    return {.coordinates =
                op.contains("exact") ? Coordinates::HalfPixelUnshifted : Coordinates::Asymmetric};
  bool isSmoothed = op.ends_with("_aa");
  bool alignsCorners = node.boolAttr("align_corners");
  if (isSmoothed && alignsCorners)
    unsupported("antialias is not supported with align_corners");
  return {.interpolation = op.contains("cubic") ? Interpolation::Cubic : Interpolation::Linear,
          .coordinates = alignsCorners ? Coordinates::AlignCorners : Coordinates::HalfPixel,
          .cubicCoefficient = isSmoothed ? -0.5 : -0.75,
          .excludeOutside = isSmoothed,
          .antialias = isSmoothed};
}

Values upsample(const Node &node, Builder &b) {
  Value x = node.self();
  int64_t rank = spatialRankOf(node);
  nn::Resize how = resizeOf(node);
  bool isNearest = how.interpolation == Interpolation::Nearest;
  if (!isNearest && !isFloat(dtypeOf(x)))
    unsupported("integers can be resized only by their nearest neighbours");
  SmallVector<double, 3> factors = scaleFactors(node, rank);
  Values sizes = node.has("output_size") ? node.sizes("output_size") : Values();
  require(rankOf(x) == rank + 2 &&
              std::ssize(sizes) == (sizes.empty() && !factors.empty() ? 0 : rank),
          "the sizes do not fit shape ", shapeOf(x));
  // The runtime's own ops take images.
  if (rank == 1)
    x = b.expandDims(x, 2);
  bool isScaled = sizes.empty();
  for (int64_t i = 0; isScaled && i < rank; ++i)
    sizes.push_back(scaledLength(b, b.dim(x, i - rank), factors[i]));
  SmallVector<nn::ResizedAxis, 3> axes;
  for (int64_t i = 0; i < rank; ++i) {
    nn::ResizedAxis axis{rankOf(x) - rank + i, sizes[i], {}};
    double factor =
        factors.empty() || how.coordinates == Coordinates::AlignCorners ? 0 : factors[i];
    Value length = b.dim(x, axis.axis);
    bool isRatio = factor == 0 ||
                   (constantOf(length) ? splatOf(axis.size) == factor * splatOf(length).value_or(0)
                                       : isScaled && factor == std::floor(factor));
    Value step = b.div(toFloat(b, length), toFloat(b, axis.size));
    if (!isRatio) {
      Value isDropped = dropsScale(node, b, length, axis.size, sizes);
      axis.scale = b.select(isDropped, b.div(1, step), factor);
      step = b.select(isDropped, step, 1 / factor);
    }
    if (isNearest && (!isRatio || rank == 3 || !isFloat(dtypeOf(x))))
      x = nearestAlong(b, x, axis, step, how);
    else
      axes.push_back(axis);
  }
  x = nn::resize(b, x, axes, how);
  return {rank == 1 ? b.squeeze(x, {2}) : x};
}

template <typename Choice>
Choice numberedChoice(const Node &node, StringRef key, std::array<Choice, 3> choices) {
  int64_t number = node.integer(key);
  require(number >= 0 && number < std::ssize(choices), key, ' ', number, " is out of range");
  return choices[number];
}

Values gridSample(const Node &node, Builder &b) {
  using enum nn::Outside;
  using enum Interpolation;
  nn::Sampler sampler{
      numberedChoice(node, "interpolation_mode", std::array{Linear, Nearest, Cubic}),
      numberedChoice(node, "padding_mode", std::array{Zeros, Border, Reflection}),
      node.boolAttr("align_corners")};
  return {nn::gridSample(b, node.self(), node.tensor("grid"), sampler)};
}

Values affineGrid(const Node &node, Builder &b) {
  Values sizes = node.sizes("size");
  bool alignsCorners = node.boolAttr("align_corners");
  if (alignsCorners &&
      llvm::any_of(ArrayRef(sizes).take_back(std::max<size_t>(sizes.size(), 2) - 2),
                   [](Value size) { return splatOf(size) == 1.0; }))
    unsupported("align_corners is not supported for an axis of size 1");
  return {nn::affineGrid(b, node.self(), sizes, alignsCorners)};
}

Values suppress(const Node &node, Builder &b) {
  Value boxes = node.input(0);
  nn::Suppression limits{b.dim(boxes, 0), node.tensor("iou_threshold", DType::Float32), {}, {}};
  // A box whose corners are the wrong way round overlaps nothing.
  Values corners = b.split(boxes, 1, 2);
  boxes = b.concat({corners[0], b.maximum(corners[0], corners[1])}, 1);
  nn::Selection chosen = nn::suppressBoxes(b, boxes, node.input(1), limits);
  return {b.slice(chosen.indices, 0, 0, chosen.count)};
}

nn::Regions regionsOf(const Node &node, Builder &b) {
  return nn::regionsInRows(b, node.tensor("rois"), static_cast<float>(node.number("spatial_scale")),
                           {node.integer("pooled_height"), node.integer("pooled_width")});
}

Values roiAlign(const Node &node, Builder &b) {
  nn::RoiSampling how{node.integer("sampling_ratio"), node.boolAttr("aligned")};
  return {nn::roiAlign(b, node.self(), regionsOf(node, b), how)};
}

Values roiPool(const Node &node, Builder &b) {
  return {nn::maxRoiPool(b, node.self(), regionsOf(node, b))};
}

Values deformableConvolution(const Node &node, Builder &b) {
  auto both = [&](StringRef stem) {
    return Ints{node.integer(text(stem, "_h")), node.integer(text(stem, "_w"))};
  };
  Ints pads = both("pad");
  nn::Window window{both("stride"),
                    both("dilation"),
                    nn::Padding::Explicit,
                    {pads[0], pads[0], pads[1], pads[1]}};
  Value mask = node.tensor("mask");
  nn::Deformation how{node.tensor("offset"), node.boolAttr("use_mask") ? mask : Value(),
                      node.integer("offset_groups")};
  return {nn::deformableConvolution(b, node.self(), node.tensor("weight"), node.tensor("bias"), how,
                                    window, node.integer("groups"))};
}

const Lowerings imageLowerings = {
    {"upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact1d "
     "_upsample_nearest_exact2d _upsample_nearest_exact3d upsample_linear1d upsample_bilinear2d "
     "upsample_trilinear3d upsample_bicubic2d",
     upsample},
    {"_upsample_bilinear2d_aa _upsample_bicubic2d_aa", upsample,
     "Of static sizes, without `align_corners`."},
    {"grid_sampler grid_sampler_2d grid_sampler_3d", gridSample},
    {"affine_grid_generator", affineGrid},
    {"torchvision.nms", suppress},
    {"torchvision.roi_align", roiAlign},
    {"torchvision.roi_pool", roiPool, "Only the first result."},
    {"torchvision.deform_conv2d", deformableConvolution},
};

} // namespace
} // namespace graphkiln::torch
