// Ops that cut a part out of a tensor, write to such a part, or pad.

#include "decompose/array/Indexing.h"
#include "decompose/array/Padding.h"
#include "import/tf/lowerings/array/Operands.h"
#include "support/Limits.h"

#include <bitset>

namespace graphkiln::tf {
namespace {

/// Beyond any size, and small enough for the kernel to add a size to.
constexpr int64_t farthestBound = int64_t{1} << 30;

/// The bounds of a slice as int32. "To the end" is often written as the largest int64.
Value narrowBounds(Builder &b, Value bounds) {
  std::optional<Dims> known = symbolicInts(bounds);
  if (!known || rankOf(bounds) != 1)
    unsupported("the bounds of a slice must be vectors of a static length");
  auto isNear = [&](const Dim &bound) {
    return bound.isAnonymous()
               ? dtypeOf(bounds) != DType::Int64
               : bound.factor() >= -farthestBound && bound.factor() <= farthestBound;
  };
  if (llvm::all_of(*known, isNear))
    return b.cast(bounds, DType::Int32);
  SmallVector<Operand> parts;
  for (auto [i, bound] : llvm::enumerate(*known)) {
    if (bound.isStatic()) {
      parts.push_back(std::clamp(bound.size(), -farthestBound, farthestBound));
      continue;
    }
    Value part = b.gather(bounds, b.intScalar(static_cast<int64_t>(i)));
    if (!isNear(bound))
      part = b.maximum(b.minimum(part, farthestBound), -farthestBound);
    parts.push_back(b.cast(part, DType::Int32));
  }
  return b.vector(parts);
}

/// A strided slice with one entry for each axis of its input, which every runtime gets right.
struct DenseSlice {
  /// For each axis, its entry in the node's bounds. One past the last stands for a whole axis.
  Ints entries;
  uint32_t beginMask = 0, endMask = 0, shrinkMask = 0;
  /// For each axis of the result, 1 if it comes from the input and 0 if it is new.
  Ints resultAxes;

  void addAxis(int64_t entry, bool fromStart, bool toEnd, bool shrinks) {
    require(std::ssize(entries) < limits::rank - 1, "the slice has too many axes");
    uint32_t bit = 1U << entries.size();
    entries.push_back(entry);
    if (shrinks) {
      shrinkMask |= bit;
      return;
    }
    beginMask |= fromStart ? bit : 0;
    endMask |= toEnd ? bit : 0;
    resultAxes.push_back(1);
  }
};

DenseSlice spellOut(const Node &node, int64_t entryCount, int64_t rank) {
  require(entryCount <= limits::rank, "the slice has too many axes");
  auto mask = [&](StringRef name) { return std::bitset<limits::rank>(node.wideIntAttr(name, 0)); };
  auto fromStart = mask("begin_mask");
  auto toEnd = mask("end_mask");
  auto shrinks = mask("shrink_axis_mask");
  auto ellipsis = mask("ellipsis_mask");
  auto isNew = mask("new_axis_mask");
  require(ellipsis.count() <= 1, "a slice can have only one ellipsis");
  int64_t unnamed = rank - llvm::count_if(sequence(0, entryCount),
                                          [&](int64_t i) { return !ellipsis[i] && !isNew[i]; });
  require(unnamed >= 0, "the slice has more axes than its input of rank ", rank);

  DenseSlice slice;
  auto addUnnamedAxes = [&] {
    for (; unnamed > 0; --unnamed)
      slice.addAxis(entryCount, true, true, false);
  };
  for (int64_t i = 0; i < entryCount; ++i) {
    if (ellipsis[i])
      addUnnamedAxes();
    else if (isNew[i])
      slice.resultAxes.push_back(0);
    else
      slice.addAxis(i, fromStart[i], toEnd[i], shrinks[i]);
  }
  addUnnamedAxes();
  return slice;
}

/// Applies the slice that inputs 1 to 3 and the masks of `node` describe.
Value stridedSlice(const Node &node, Builder &b, Value input) {
  int64_t rank = rankOf(input);
  Values bounds;
  for (size_t index : {1, 2, 3})
    bounds.push_back(narrowBounds(b, node.input(index)));
  int64_t entryCount = shapeOf(bounds[0])[0].size();
  DenseSlice slice = spellOut(node, entryCount, rank);
  if (slice.entries != sequence(0, entryCount))
    for (auto [bound, whole] : llvm::zip(bounds, Ints{0, 0, 1}))
      bound = b.gather(b.concat({bound, b.ints(whole)}, 0), b.ints(slice.entries));

  bool isWhole = std::popcount(slice.beginMask & slice.endMask) == rank && splatOf(bounds[2]) == 1;
  if (rank > 0 && !isWhole)
    input = b.op<StridedSliceOp>({input, bounds[0], bounds[1], bounds[2]},
                                 {{"begin_mask", slice.beginMask},
                                  {"end_mask", slice.endMask},
                                  {"shrink_axis_mask", slice.shrinkMask}});
  return array::mergeAxes(b, input, slice.resultAxes);
}

Values lowerStridedSlice(const Node &node, Builder &b) {
  return {stridedSlice(node, b, node.input(0))};
}

/// Slices the positions of the elements, and scatters input 4 to those.
Value updateSlice(const Node &node, Builder &b, Value target) {
  Value shape = b.shape(target);
  Value positions = stridedSlice(node, b, b.reshapeTo(b.range(array::countOf(b, target)), shape));
  Value updates = b.broadcastTo(node.input(4), b.shape(positions));
  Value flat = array::flatten(b, target);
  return b.reshapeTo(array::scatterRows(b, flat, positions, updates, array::Combiner::Replace),
                     shape);
}

Values lowerSliceUpdate(const Node &node, Builder &b) {
  return {updateSlice(node, b, node.input(0))};
}

Values lowerSliceGradient(const Node &node, Builder &b) {
  Value zero = array::zeroScalar(b, dtypeOf(node.input(4)));
  return {updateSlice(node, b, b.fill(int32Input(node, b, 0), zero))};
}

Values lowerSlice(const Node &node, Builder &b) {
  Value input = node.input(0);
  if (shapeOf(input) == Shape())
    return {input};
  return {b.op<SliceOp>({input, int32Input(node, b, 1), int32Input(node, b, 2)})};
}

// The block is moved so that it lies inside the input.
Values lowerBlockSlice(const Node &node, Builder &b) {
  Value sizes = int32Input(node, b, 2);
  Value lastStart = b.sub(b.shape(node.input(0)), sizes);
  Value start = b.minimum(b.maximum(node.input(1), 0), b.cast(lastStart, dtypeOf(node.input(1))));
  return {b.op<SliceOp>({node.input(0), b.cast(start, DType::Int32), sizes})};
}

Values lowerBlockUpdate(const Node &node, Builder &b) {
  return {b.op<DynamicUpdateSliceOp>({node.input(0), node.input(1), int32Input(node, b, 2)})};
}

Value paddingsInput(const Node &node, Builder &b) {
  Value amounts = int32Input(node, b, 1);
  for (int64_t amount : constantInts(amounts).value_or(Ints{}))
    require(amount >= 0, "a padding cannot be ", amount);
  return amounts;
}

Values lowerPad(const Node &node, Builder &b) {
  Value input = node.input(0);
  Value amounts = paddingsInput(node, b);
  Value value = node.op() == "PadV2" ? b.reshape(node.input(2), {}) : Value();
  if (constantOf(amounts) || shapeOf(input) == Shape())
    return {array::pad(b, input, amounts, array::PadMode::Constant, value)};
  return {value ? b.op<PadV2Op>({input, amounts, value}) : b.op<PadOp>({input, amounts})};
}

// TensorFlow allows no more than one reflection, so the kernel serves dynamic sizes too.
Values lowerMirrorPad(const Node &node, Builder &b) {
  StringRef name = node.stringAttr("mode");
  require(name == "REFLECT" || name == "SYMMETRIC", "the mode ", quote(name), " is unknown");
  Value input = node.input(0);
  Value amounts = paddingsInput(node, b);
  if (shapeOf(input) == Shape() || splatOf(amounts) == 0)
    return {input};
  MirrorMode mode = name == "REFLECT" ? MirrorMode::Reflect : MirrorMode::Symmetric;
  return {b.op<MirrorPadOp>({input, amounts}, {{"mode", mode}})};
}

const Lowerings slicingLowerings{
    {"Slice", lowerSlice},
    {"StridedSlice", lowerStridedSlice},
    {"TensorStridedSliceUpdate", lowerSliceUpdate},
    {"StridedSliceGrad", lowerSliceGradient},
    {"XlaDynamicSlice", lowerBlockSlice},
    {"XlaDynamicUpdateSlice", lowerBlockUpdate},
    {"Pad PadV2", lowerPad},
    {"MirrorPad", lowerMirrorPad},
};

} // namespace
} // namespace graphkiln::tf
