// An index counts the pixels of one channel.

#include "decompose/array/Indexing.h"
#include "decompose/nn/Products.h"
#include "import/torch/lowerings/nn/Layers.h"

namespace graphkiln::torch {
namespace {

/// The numbers of the elements in the axes from `begin` up to `end`, in the shape of those.
Value pixelNumbers(Builder &b, Value x, int64_t begin, int64_t end) {
  return b.reshapeTo(b.range(array::countOf(b, x, begin, end)), array::sizesOf(b, x, begin, end));
}

Values maxPool(const Node &node, Builder &b) {
  nn::Pool pool = poolOf(node);
  return onChannelsLast(b, node.self(), spatialRankOf(node), [&](Value x) -> Values {
    if (!node.needsResult(1))
      return {nn::maxPool(b, x, pool)};
    Value numbers = array::withUnitAxes(b, pixelNumbers(b, x, 1, rankOf(x) - 1), 1, 1);
    auto [maxima, positions] = nn::maxPoolWithPositions(b, x, numbers, pool);
    return {maxima, positions};
  });
}

Values averagePool(const Node &node, Builder &b) {
  nn::Pool pool = poolOf(node);
  return onChannelsLast(b, node.self(), spatialRankOf(node), [&](Value x) -> Values {
    if (node.has("divisor_override"))
      return {b.div(nn::sumPool(b, x, pool), node.integer("divisor_override"))};
    return {nn::averagePool(b, x, pool)};
  });
}

/// The plain pool that does the same, if the bins are all alike.
std::optional<nn::Pool> evenPool(Value x, ArrayRef<Value> outputs) {
  nn::Pool pool;
  Shape shape = shapeOf(x);
  for (auto [dim, count] :
       llvm::zip_equal(ArrayRef(shape.dims()).take_back(outputs.size()), outputs)) {
    std::optional<Dim> size =
        knownSize(count) == 0 ? std::nullopt : dim.dividedBy(knownSize(count));
    if (!size || !size->isStatic())
      return std::nullopt;
    pool.sizes.push_back(size->size());
  }
  pool.window.strides = pool.sizes;
  return pool;
}

template <bool IsMax> Values adaptivePool(const Node &node, Builder &b) {
  Value x = node.self();
  int64_t rank = spatialRankOf(node);
  Values outputs = node.sizes("output_size");
  if (outputs.size() == 1)
    outputs.assign(rank, outputs.front());
  require(std::ssize(outputs) == rank && rankOf(x) > rank, "the output sizes do not fit shape ",
          shapeOf(x));
  Ints axes = sequence(rankOf(x) - rank, rankOf(x));
  if (!node.needsResult(1)) {
    if (llvm::all_of(outputs, [](Value size) { return splatOf(size) == 1.0; }))
      return {b.reduce<std::conditional_t<IsMax, ReduceMaxOp, MeanOp>>(x, axes, true)};
    std::optional<nn::Pool> pool = evenPool(x, outputs);
    if (pool && product(pool->sizes) == 1)
      return {x};
    if (pool)
      return onChannelsLast(b, x, rank, [&](Value image) {
        return Values{(IsMax ? nn::maxPool : nn::averagePool)(b, image, *pool)};
      });
  }
  // The last axis goes first, so that the first of equal maxima is found.
  Value numbers = b.broadcastTo(pixelNumbers(b, x, axes.front(), rankOf(x)), b.shape(x));
  for (auto [axis, count] : llvm::reverse(llvm::zip_equal(axes, outputs))) {
    Value bins = adaptiveBins(b, b.dim(x, axis), count);
    Value rows = b.moveAxis(x, axis, -1);
    if constexpr (IsMax) {
      Value members = b.select(bins, b.expandDims(rows, -2), -infinity);
      Value best = b.op<ArgMaxOp>({members, b.intScalar(rankOf(x))});
      numbers =
          b.moveAxis(array::gatherAlongAxis(b, b.moveAxis(numbers, axis, -1), best, -1), -1, axis);
      rows = b.reduce<ReduceMaxOp>(members, rankOf(x));
    } else {
      Value weights = toFloat(b, bins);
      rows = nn::matMul(b, rows, b.div(weights, b.reduce<SumOp>(weights, 1, true)), false, true);
    }
    x = b.moveAxis(rows, -1, axis);
  }
  return {x, numbers};
}

/// `max_unpool`, and the gradient of `max_pool`, which adds where windows overlap.
Values unpool(const Node &node, Builder &b) {
  node.ignoreAttrs({"kernel_size", "stride", "padding", "dilation", "ceil_mode"});
  Value x = node.input(0);
  bool isGradient = node.op().ends_with("backward");
  int64_t rank = spatialRankOf(node);
  Ints groups{rankOf(x) - rank, rank};
  Value shape = isGradient ? b.shape(node.input(1))
                           : b.vector({array::sizesOf(b, x, 0, std::max<int64_t>(groups[0], 0)),
                                       vectorOf(b, node.sizes("output_size"))});
  Value planes = array::mergeAxes(b, b.fill(shape, b.scalarLike(x, 0)), groups);
  planes = array::scatterAlongAxis(b, planes, array::mergeAxes(b, node.tensor("indices"), groups),
                                   array::mergeAxes(b, x, groups), 1,
                                   isGradient ? array::Combiner::Add : array::Combiner::Replace);
  return {b.reshapeTo(planes, shape)};
}

const Lowerings poolLowerings = {
    {"max_pool1d max_pool2d max_pool3d max_pool1d_with_indices max_pool2d_with_indices "
     "max_pool3d_with_indices",
     maxPool},
    {"avg_pool1d avg_pool2d avg_pool3d", averagePool},
    {"adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d "
     "_adaptive_avg_pool3d",
     adaptivePool<false>},
    {"adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d", adaptivePool<true>},
    {"max_unpool2d max_unpool3d max_pool2d_with_indices_backward", unpool},
};

} // namespace

nn::Pool poolOf(const Node &node) {
  Ints sizes = node.perAxis("kernel_size", spatialRankOf(node));
  return {sizes, windowOf(node, std::ssize(sizes), sizes), node.boolAttr("ceil_mode"),
          node.boolAttr("count_include_pad", true)};
}

// Bin `i` reaches from `floor(i * length / outputs)` up to `ceil((i + 1) * length / outputs)`.
Value adaptiveBins(Builder &b, Value length, Value outputs) {
  Value starts = b.expandDims(b.mul(b.range(outputs), length), 1);
  Value places = b.mul(b.range(length), outputs);
  return b.logicalAnd(b.greater(b.add(places, outputs), starts),
                      b.less(places, b.add(starts, length)));
}

} // namespace graphkiln::torch
