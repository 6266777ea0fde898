// The backward ops of Core ATen. The first argument of each is the gradient of the result.

#include "decompose/array/Indexing.h"
#include "decompose/nn/Convolution.h"
#include "decompose/nn/Planar.h"
#include "decompose/nn/Products.h"
#include "import/torch/lowerings/nn/Layers.h"

namespace graphkiln::torch {
namespace {

/// [windows, length]: the share that each element of an axis has in each mean.
Value windowShares(const Node &node, Builder &b, const nn::WindowAxis &window, Value length,
                   Value count) {
  Value starts = b.expandDims(b.sub(b.mul(b.range(count), window.stride), window.before), 1);
  Value ends = b.minimum(b.add(starts, window.size), b.add(length, window.after));
  Value covers = toFloat(
      b, b.logicalAnd(b.greaterEqual(b.range(length), starts), b.less(b.range(length), ends)));
  if (node.has("divisor_override"))
    return covers;
  return b.div(covers, node.boolAttr("count_include_pad") ? toFloat(b, b.sub(ends, starts))
                                                          : b.reduce<SumOp>(covers, 1, true));
}

Values averagePoolGradient(const Node &node, Builder &b) {
  Value gradient = node.input(0);
  Values shares;
  for (int64_t axis : {-2, -1}) {
    Value length = b.dim(node.input(1), axis);
    if (node.has("kernel_size")) {
      nn::Pool pool = poolOf(node);
      shares.push_back(windowShares(node, b, nn::axesOf(pool.window, pool.sizes)[axis + 2], length,
                                    b.dim(gradient, axis)));
    } else {
      Value bins = toFloat(b, adaptiveBins(b, length, b.dim(gradient, axis)));
      shares.push_back(b.div(bins, b.reduce<SumOp>(bins, 1, true)));
    }
  }
  Value spread = nn::matMul(b, shares[0], nn::matMul(b, gradient, shares[1]), true);
  return {scaled(b, spread, 1 / node.number("divisor_override", 1))};
}

/// `wide` is what the filter slides over, and `narrow` has one pixel for each window.
Value filterGradient(Builder &b, Value wide, Value narrow, Value filter, const nn::Window &window,
                     int64_t groups) {
  Ints kernel = Shape(ArrayRef(shapeOf(filter).dims()).drop_front(2)).sizes();
  nn::WindowAxes axes = nn::axesOf(window, kernel);
  auto byGroups = [&](Value x) {
    return b.reshapeTo(x, b.vector({array::countOf(b, narrow, 0, rankOf(narrow) - 1), groups, -1}));
  };
  Value taps = b.pack(nn::windowTaps(b, nn::padForWindows(b, wide, axes), axes), -1);
  Value products = nn::einsum(b, "pgo,pgi->goi", {byGroups(narrow), byGroups(taps)});
  return b.reshapeTo(products, b.shape(filter));
}

Values convolutionGradients(const Node &node, Builder &b) {
  node.ignoreAttrs({"bias_sizes", "output_padding", "output_mask"});
  Value gradient = nn::toChannelsLast(b, node.input(0));
  Value x = nn::toChannelsLast(b, node.input(1));
  Value filter = node.tensor("weight");
  require(rankOf(x) > 2 && rankOf(x) == rankOf(filter), "the filter does not fit shape ",
          shapeOf(x));
  nn::Window window = windowOf(node, rankOf(x) - 2);
  int64_t groups = node.integer("groups");
  bool isTransposed = node.boolAttr("transposed");
  Values results(3);
  if (node.needsResult(0)) {
    Values sizes = b.dims(x);
    results[0] = nn::toChannelsFirst(
        b,
        isTransposed
            ? nn::convolution(b, gradient, nn::toChannelsLast(b, filter), {}, window, groups)
            : nn::transposedConvolution(b, gradient, nn::transposedFilter(b, filter, groups), {},
                                        window, ArrayRef(sizes).drop_front().drop_back(), groups));
  }
  if (node.needsResult(1))
    results[1] = filterGradient(b, isTransposed ? gradient : x, isTransposed ? x : gradient, filter,
                                window, groups);
  results[2] = b.reduce<SumOp>(gradient, sequence(0, rankOf(x) - 1));
  return results;
}

Values embeddingGradient(const Node &node, Builder &b) {
  if (node.boolAttr("scale_grad_by_freq"))
    unsupported("scale_grad_by_freq is not supported");
  Value ids = node.tensor("indices", DType::Int32);
  ids = b.select(b.equal(ids, node.size("padding_idx")), -1, ids);
  return {array::combineSegments(b, node.input(0), ids, node.size("num_weights"),
                                 array::Combiner::Add)};
}

/// For `standard = (x - mean) * inverseDeviation` over `axes`, whose own gradient is given.
Value throughStandardizing(Builder &b, Value gradient, Value standard, Value inverseDeviation,
                           ArrayRef<int64_t> axes) {
  Value centred = b.sub(gradient, b.reduce<MeanOp>(gradient, axes, true));
  Value along = b.mul(standard, b.reduce<MeanOp>(b.mul(gradient, standard), axes, true));
  return b.mul(b.sub(centred, along), inverseDeviation);
}

Values layerNormGradients(const Node &node, Builder &b) {
  node.ignoreAttrs({"bias", "output_mask"});
  Value gradient = node.input(0);
  int64_t first = rankOf(gradient) - std::ssize(node.argument("normalized_shape").items);
  require(first >= 0, "normalized_shape does not fit shape ", shapeOf(gradient));
  Value standard = b.mul(b.sub(node.input(1), node.tensor("mean")), node.tensor("rstd"));
  Value inner = node.has("weight") ? b.mul(gradient, node.tensor("weight")) : gradient;
  return {throughStandardizing(b, inner, standard, node.tensor("rstd"),
                               sequence(first, rankOf(gradient))),
          b.reduce<SumOp>(b.mul(gradient, standard), sequence(0, first)),
          b.reduce<SumOp>(gradient, sequence(0, first))};
}

Values groupNormGradients(const Node &node, Builder &b) {
  node.ignoreAttrs({"output_mask"});
  Value shape = b.vector({node.size("N"), node.size("group"),
                          b.floorDiv(node.size("C"), node.size("group")), node.size("HxW")});
  Value gradient = b.reshapeTo(node.input(0), shape);
  Value inverseDeviation = array::withUnitAxes(b, node.tensor("rstd"), 0, 2);
  Value centred =
      b.sub(b.reshapeTo(node.input(1), shape), array::withUnitAxes(b, node.tensor("mean"), 0, 2));
  Value standard = b.mul(centred, inverseDeviation);
  Value inner = node.has("weight")
                    ? b.mul(gradient, b.reshapeTo(node.tensor("weight"),
                                                  b.vector({node.size("group"), -1, 1})))
                    : gradient;
  auto perChannel = [&](Value terms) { return array::flatten(b, b.reduce<SumOp>(terms, {0, 3})); };
  return {b.reshapeTo(throughStandardizing(b, inner, standard, inverseDeviation, {2, 3}),
                      b.shape(node.input(1))),
          perChannel(b.mul(gradient, standard)), perChannel(gradient)};
}

const Lowerings gradientLowerings = {
    {"avg_pool2d_backward _adaptive_avg_pool2d_backward", averagePoolGradient},
    {"convolution_backward", convolutionGradients},
    {"embedding_dense_backward", embeddingGradient},
    {"native_layer_norm_backward", layerNormGradients},
    {"native_group_norm_backward", groupNormGradients},
};

} // namespace
} // namespace graphkiln::torch
