#include "decompose/nn/Sampling.h"

#include "decompose/array/Axes.h"
#include "decompose/nn/Elementary.h"

namespace graphkiln::nn {
namespace {

/// A neighbour along one axis. Its weight is null for 1, and `isInside` if nothing is filled in.
struct Neighbour {
  Value index, weight, isInside = {};
};

Value reflected(Builder &b, Value position, Value length, bool alignCorners) {
  double margin = alignCorners ? 0 : 0.5;
  Value span = b.maximum(b.add(length, 2 * margin - 1), 1);
  Value phase = b.floorMod(b.add(position, margin), b.mul(span, 2));
  return b.sub(b.sub(span, b.op<lite::AbsOp>(b.sub(phase, span))), margin);
}

/// At whole positions, as floats, which may lie outside the image.
SmallVector<Neighbour> neighboursOf(Builder &b, Value position, const Sampler &sampler) {
  if (sampler.interpolation == Interpolation::Nearest)
    return {{sampler.roundsAwayFromZero ? roundAwayFromZero(b, position)
                                        : b.op<lite::RoundOp>(position),
             {}}};
  Value below = b.op<lite::FloorOp>(position);
  Value fraction = b.sub(position, below);
  Value rest = b.sub(1, fraction);
  if (sampler.interpolation == Interpolation::Linear)
    return {{below, rest}, {b.op<lite::CeilOp>(position), fraction}};
  // Keys' kernel with a = -0.75, at a distance of at most 1 or of 1 to 2.
  constexpr std::array near{1.25, -2.25, 0.0, 1.0};
  constexpr std::array far{-0.75, 3.75, -6.0, 3.0};
  return {{b.sub(below, 1), polynomial(b, b.add(fraction, 1), far)},
          {below, polynomial(b, fraction, near)},
          {b.add(below, 1), polynomial(b, rest, near)},
          {b.add(below, 2), polynomial(b, b.add(rest, 1), far)}};
}

/// With int32 indices inside the image, and with an axis for the channels on the rest.
SmallVector<Neighbour> neighboursInside(Builder &b, Value position, Value size,
                                        const Sampler &sampler) {
  Value length = b.cast(size, DType::Float32);
  bool reflects = sampler.outside == Outside::Reflection;
  if (reflects)
    position = reflected(b, position, length, sampler.alignCorners);
  SmallVector<Neighbour> neighbours = neighboursOf(b, position, sampler);
  for (auto &[index, weight, isInside] : neighbours) {
    if (reflects && sampler.interpolation == Interpolation::Cubic)
      index = reflected(b, index, length, sampler.alignCorners);
    Value inside =
        sampler.outside == Outside::Unreached ? index : clamp(b, index, 0, b.sub(length, 1));
    if (sampler.outside == Outside::Zeros && sampler.fill) {
      isInside = b.expandDims(b.equal(inside, index), -1);
    } else if (sampler.outside == Outside::Zeros) {
      Value counts = b.cast(b.equal(inside, index), DType::Float32);
      weight = weight ? b.mul(weight, counts) : counts;
    }
    index = b.cast(inside, DType::Int32);
    weight = weight ? b.expandDims(weight, -1) : weight;
  }
  return neighbours;
}

/// `outer` numbers the part of the images that the axes before `axis` have chosen.
Value blend(Builder &b, const Images &images, ArrayRef<SmallVector<Neighbour>> neighbours,
            size_t axis, Value outer, const Sampler &sampler) {
  if (axis == neighbours.size())
    return b.gather(images.pixels, outer);
  Value first = b.mul(outer, images.sizes[axis]);
  Value total;
  for (const auto &[index, weight, isInside] : neighbours[axis]) {
    Value term = blend(b, images, neighbours, axis + 1, b.add(first, index), sampler);
    term = isInside ? b.select(isInside, term, sampler.fill) : term;
    term = weight ? b.mul(term, weight) : term;
    total = !total ? term : sampler.takesMaximum ? b.maximum(total, term) : b.add(total, term);
  }
  return total;
}

} // namespace

Images::Images(Builder &b, Value images) {
  for (int64_t axis = 1; axis < lite::rankOf(images) - 1; ++axis)
    sizes.push_back(b.dim(images, axis));
  pixels = array::mergeAxes(b, images, {std::ssize(sizes) + 1, 1});
}

Value sample(Builder &b, const Images &images, Value owners, ArrayRef<Value> positions,
             const Sampler &sampler) {
  constexpr size_t mostAxes = 3;
  if (positions.size() > mostAxes)
    unsupported("more than ", mostAxes, " spatial axes are not supported");
  require(positions.size() == images.sizes.size(), "the images must have rank ",
          positions.size() + 2);
  SmallVector<SmallVector<Neighbour>, mostAxes> neighbours;
  for (auto [position, size] : llvm::zip(positions, images.sizes))
    neighbours.push_back(neighboursInside(b, position, size, sampler));
  return blend(b, images, neighbours, 0, owners, sampler);
}

} // namespace graphkiln::nn
