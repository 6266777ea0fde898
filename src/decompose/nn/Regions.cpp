#include "decompose/nn/Regions.h"

#include "decompose/Scan.h"
#include "decompose/array/Axes.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Sampling.h"
#include "decompose/nn/Window.h"

namespace graphkiln::nn {

using namespace lite;

namespace {

/// Gives [rows, columns, channels] for one box (left, top, right, bottom) of image number `owner`.
using RegionPool = function_ref<Value(Builder &b, Value owner, Value box)>;

Value poolRegions(Builder &b, Value boxes, Value owners, RegionPool pool) {
  require(rankOf(boxes) == 2 && shapeOf(boxes)[1] == 4, "each region must have four edges");
  auto step = [&](Builder &inner, Value index, ArrayRef<Value>) {
    Value owner = inner.gather(owners, index);
    return StepResult{{}, {pool(inner, owner, inner.gather(boxes, index))}};
  };
  return toChannelsFirst(b, runSteps(b, {b.dim(boxes, 0)}, {}, step).outputs[0]);
}

Value regionImages(Builder &b, Value x, const Regions &regions) {
  require(rankOf(x) == 4, "the input must have rank 4, not shape ", shapeOf(x));
  require(regions.bins.size() == 2 && regions.bins[0] > 0 && regions.bins[1] > 0,
          "the output sizes ", regions.bins, " are out of range");
  return toChannelsLast(b, x);
}

struct RoiAxis {
  /// [bins * samples]: where each sample lies, and 1 if it counts or else 0.
  Value positions, counts;
  /// For each bin.
  Value samples;
};

RoiAxis roiAxis(Builder &b, Value start, Value binSize, int64_t bins, int64_t ratio, Value size) {
  Value wanted = ratio > 0 ? b.intScalar(ratio) : b.cast(b.op<CeilOp>(binSize), DType::Int32);
  Value samples = b.maximum(wanted, 1);
  Value steps = b.add(b.cast(b.range(b.mul(samples, b.intScalar(bins))), DType::Float32), 0.5);
  Value positions = b.add(b.mul(steps, b.div(binSize, b.cast(samples, DType::Float32))), start);
  // A sample within a pixel of the image moves onto its edge, and a farther one counts as 0.
  Value length = b.cast(size, DType::Float32);
  Value isNear = b.equal(positions, clamp(b, positions, -1, length));
  return {clamp(b, positions, 0, b.sub(length, 1)),
          b.cast(b.logicalAnd(isNear, b.greater(wanted, 0)), DType::Float32), samples};
}

/// [bins, size, 1, 1]: the pixels of each bin, for a region from `first` to `last`.
Value binMembers(Builder &b, Value first, Value last, Value size, int64_t binCount) {
  Value binSize = b.div(b.maximum(b.add(b.sub(last, first), 1), 1), binCount);
  Value bins = b.expandDims(b.cast(b.range(b.intScalar(binCount)), DType::Float32), 1);
  Value offsets = b.sub(b.cast(b.range(size), DType::Float32), first);
  Value hasBegun = b.greaterEqual(offsets, b.op<FloorOp>(b.mul(bins, binSize)));
  Value hasNotEnded = b.less(offsets, b.op<CeilOp>(b.mul(b.add(bins, 1), binSize)));
  return array::withUnitAxes(b, b.logicalAnd(hasBegun, hasNotEnded), 0, 2);
}

} // namespace

Regions regionsInRows(Builder &b, Value rows, float scale, const Ints &bins) {
  return {b.slice(rows, 1, 1, -1), b.cast(b.gather(rows, b.intScalar(0), 1), DType::Int32), scale,
          bins};
}

Value roiAlign(Builder &outer, Value x, const Regions &regions, const RoiSampling &how) {
  const Ints &bins = regions.bins;
  Images images(outer, regionImages(outer, x, regions));
  auto pool = [&](Builder &b, Value owner, Value box) {
    Values edges = b.unpack(b.sub(b.mul(box, regions.scale), how.isHalfPixel ? 0.5 : 0), 0);
    auto along = [&](size_t axis) {
      Value extent = b.sub(edges[3 - axis], edges[1 - axis]);
      Value binSize = b.div(how.isHalfPixel ? extent : b.maximum(extent, 1), bins[axis]);
      return roiAxis(b, edges[1 - axis], binSize, bins[axis], how.samples, images.sizes[axis]);
    };
    RoiAxis rows = along(0);
    RoiAxis columns = along(1);
    Value grid = sample(b, images, owner, {b.expandDims(rows.positions, 1), columns.positions},
                        {.outside = Outside::Unreached, .takesMaximum = how.takesMaximum});
    grid = b.mul(grid, b.expandDims(b.mul(b.expandDims(rows.counts, 1), columns.counts), 2));
    Value cells = b.reshapeTo(
        grid, b.vector({bins[0], rows.samples, bins[1], columns.samples, b.dim(grid, 2)}));
    return how.takesMaximum ? b.reduce<ReduceMaxOp>(cells, {1, 3})
                            : b.reduce<MeanOp>(cells, {1, 3});
  };
  return poolRegions(outer, regions.boxes, regions.owners, pool);
}

Value maxRoiPool(Builder &b, Value x, const Regions &regions) {
  const Ints &bins = regions.bins;
  Value corners = roundAwayFromZero(b, b.mul(regions.boxes, regions.scale));
  Value images = regionImages(b, x, regions);
  auto pool = [&](Builder &inner, Value owner, Value box) {
    Value image = inner.gather(images, owner);
    Values edges = inner.unpack(box, 0);
    Value rows = binMembers(inner, edges[1], edges[3], inner.dim(image, 0), bins[0]);
    Value columns = binMembers(inner, edges[0], edges[2], inner.dim(image, 1), bins[1]);
    constexpr float lowest = std::numeric_limits<float>::lowest();
    for (Value members : {rows, columns})
      image = inner.moveAxis(inner.reduce<ReduceMaxOp>(inner.select(members, image, lowest), {1}),
                             0, 1);
    // An empty bin gives 0.
    return inner.select(inner.equal(image, lowest), 0, image);
  };
  return poolRegions(b, corners, regions.owners, pool);
}

} // namespace graphkiln::nn
