#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

// gather(image, [0, 0, 1, 1, ...], axis)  ->  resize_nearest_neighbor(image)
// Holds when every row, or every column, of a float image is repeated equally often.
LogicalResult gatherAsResize(GatherOp op, Rewriter &rewriter) {
  // The kernel finds a pixel's source in float32, which is exact up to here.
  constexpr int64_t longestSide = 1 << 16;
  Value image = op.getInput();
  int64_t axis = intOption(op, "axis");
  if (!isFloat32(image) || !hasRank(image, 4) || !hasRank(op.getIndices(), 1) ||
      (axis != 1 && axis != 2) || intOption(op, "batch_dims") != 0)
    return rewriter.decline("it takes no rows or columns of a float image");
  Ints sizes = shapeOf(image).sizesOrDynamic();
  std::optional<Ints> indices = constantInts(op.getIndices());
  if (!indices || *std::min_element(sizes.begin() + 1, sizes.end()) < 1 ||
      std::max({sizes[1], sizes[2], std::ssize(*indices)}) > longestSide)
    return rewriter.decline("the indices or the image's sizes are not known, or too large");
  int64_t factor = std::ssize(*indices) / sizes[axis];
  auto isRepeat = [&](int64_t i) { return (*indices)[i] == i / factor; };
  sizes[axis] *= factor;
  if (factor < 2 || sizes[axis] != std::ssize(*indices) ||
      !llvm::all_of(llvm::seq(sizes[axis]), isRepeat))
    return rewriter.decline("the indices do not repeat each position equally often");
  return rewriter.replaceWith(rewriter.op<ResizeNearestNeighborOp>(
      {image, rewriter.ints({sizes[1], sizes[2]})}, {{"half_pixel_centers", true}}));
}

const Rewrite gatherAsResizeRule(group::simplify, "gather-as-resize", gatherAsResize);

} // namespace
} // namespace graphkiln::optimizer
