#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// Each run of `run` elements is repeated `count` times where it stands.
struct Repeat {
  int64_t run, count;
};

/// The repeats of a TILE or BROADCAST_TO, innermost first, if it only stretches unit axes.
std::optional<SmallVector<Repeat>> repeatsOf(Operation *op) {
  if (!llvm::isa_and_present<TileOp, BroadcastToOp>(op) || !keepsElementType(op))
    return std::nullopt;
  Shape from = shapeOf(op->getOperand(0));
  Shape to = shapeOf(op->getResult(0));
  if (!from.hasRank() || !hasRank(op->getResult(0), from.rank()) || !broadcastsInto(from, to))
    return std::nullopt;
  SmallVector<Repeat> repeats;
  Dim run = 1;
  for (int64_t axis = to.rank() - 1; axis >= 0; run = run * to[axis--]) {
    if (from[axis] == to[axis])
      continue;
    if (!run.isStatic() || !to[axis].isStatic())
      return std::nullopt;
    repeats.push_back({run.size(), to[axis].size()});
  }
  return repeats;
}

/// The kernel finds a pixel's source in float32. From its centre, that is exact for such sizes.
Value enlarge(Builder &b, Value image, int64_t height, int64_t width) {
  return b.op<ResizeNearestNeighborOp>({image, b.ints({height, width})},
                                       {{"half_pixel_centers", true}});
}

bool isModestImage(ArrayRef<int64_t> sizes) {
  constexpr int64_t longestSide = 1 << 16;
  return sizes.size() == 4 && sizes[1] > 0 && sizes[1] <= longestSide && sizes[2] > 0 &&
         sizes[2] <= longestSide && sizes[3] > 0;
}

// reshape(tile(x))  ->  resize_nearest_neighbor(reshape(x))
// Holds when the result is an image, and the tile repeats whole pixels or whole rows of it.
LogicalResult tileAsResize(ReshapeOp op, Rewriter &rewriter) {
  Operation *tile = soleProducer(op.getInput());
  std::optional<SmallVector<Repeat>> repeats = repeatsOf(tile);
  std::optional<Ints> image = reshapeSizes(shapeOf(op.getOutput()));
  if (!repeats || !image || !isModestImage(*image) || !isFloat32(op.getOutput()))
    return rewriter.decline("no float image made by repeating");
  Ints source = *image;
  for (auto [run, count] : *repeats) {
    int64_t axis = run == (*image)[3] ? 2 : 1;
    if (run != product(ArrayRef(*image).drop_front(axis + 1)) || source[axis] != (*image)[axis] ||
        count == 0 || source[axis] % count != 0)
      return rewriter.decline("it repeats neither pixels nor rows");
    source[axis] /= count;
  }
  rewriter.absorb(tile);
  return rewriter.replaceWith(
      enlarge(rewriter, rewriter.reshape(tile->getOperand(0), source), (*image)[1], (*image)[2]));
}

/// Whether the op repeats each pixel a whole number of times.
bool repeatsPixels(ResizeNearestNeighborOp op) {
  if (!op || !op.getHalfPixelCenters() || op.getAlignCorners() || !keepsElementType(op) ||
      !hasRank(op.getInput(), 4))
    return false;
  Ints from = shapeOf(op.getInput()).sizesOrDynamic();
  Ints to = shapeOf(op.getOutput()).sizesOrDynamic();
  return isModestImage(from) && isModestImage(to) && to[1] % from[1] == 0 && to[2] % from[2] == 0;
}

// resize_nearest_neighbor(resize_nearest_neighbor(x))  ->  resize_nearest_neighbor(x)
// Holds when both enlarge by whole factors, from the pixels' centres.
LogicalResult mergeResizes(ResizeNearestNeighborOp op, Rewriter &rewriter) {
  auto inner = soleProducer<ResizeNearestNeighborOp>(op.getInput());
  if (!repeatsPixels(op) || !repeatsPixels(inner))
    return rewriter.decline("no two enlargements by whole factors");
  rewriter.absorb(inner.getOperation());
  return rewriter.replaceWith(rewriter.recreate(op, operandsWith(op, 0, inner.getInput())));
}

const Rewrite tileAsResizeRule(group::simplify, "tile-as-resize", tileAsResize);
const Rewrite mergeResizesRule(group::simplify, "tile-as-resize", mergeResizes);

} // namespace
} // namespace graphkiln::optimizer
