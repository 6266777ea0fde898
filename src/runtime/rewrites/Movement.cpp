// Other ways to move the same elements. All need fixed shapes.

#include "lite/SliceSpec.h"
#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// The elements from `begin` along one axis.
Value partAlong(Builder &b, Value input, int64_t axis, int64_t begin, int64_t size) {
  Ints begins(loadedRank(input), 0);
  Ints sizes = loadedSizes(input);
  begins[axis] = begin;
  sizes[axis] = size;
  return b.op<SliceOp>({input, b.ints(begins), b.ints(sizes)});
}

// squeeze(x),  expand_dims(x),  reshape(x, [-1])  ->  reshape(x, sizes)
LogicalResult spellOutShape(Operation *op, Rewriter &rewriter) {
  if (!isa<ReshapeOp, SqueezeOp, ExpandDimsOp>(op) || !hasPlainTensors(op))
    return rewriter.decline("no reshape between fixed shapes");
  Ints sizes = loadedSizes(op->getResult(0));
  if (isa<ReshapeOp>(op) && constantInts(op->getOperand(1)) == sizes)
    return rewriter.decline("the sizes are spelled out");
  return rewriter.replaceWith(rewriter.op<ReshapeOp>({op->getOperand(0), rewriter.ints(sizes)}));
}

// strided_slice(x) with masks or open bounds  ->  reshape(slice(x)),  or a plain strided slice
// Holds when it runs forward.
LogicalResult spellOutBounds(Operation *op, Rewriter &rewriter) {
  if (!isa<SliceOp, StridedSliceOp>(op) || !hasPlainTensors(op))
    return rewriter.decline("no slice of a fixed shape");
  std::optional<SmallVector<AxisRange>> ranges = staticRanges(op);
  if (!ranges || llvm::any_of(*ranges, [](AxisRange r) { return r.step < 0 && r.count > 1; }))
    return rewriter.decline("its bounds are computed, or it runs backward");
  Ints begins;
  Ints counts;
  Ints ends;
  Ints steps;
  for (auto [start, step, count] : *ranges) {
    begins.push_back(start);
    counts.push_back(count);
    steps.push_back(count > 1 ? step : 1);
    ends.push_back(start + (count - 1) * step + 1);
  }
  bool isDense = llvm::all_of(steps, [](int64_t step) { return step == 1; });
  if (isa<SliceOp>(op) == isDense && dtypeOf(op->getOperand(1)) == DType::Int32 &&
      constantInts(op->getOperand(1)) == begins &&
      constantInts(op->getOperand(2)) == (isDense ? counts : ends) &&
      loadedSizes(op->getResult(0)) == counts)
    return rewriter.decline("its bounds are spelled out");
  Value input = op->getOperand(0);
  return replaceReshaped(
      op, rewriter,
      {isDense ? rewriter.op<SliceOp>({input, rewriter.ints(begins), rewriter.ints(counts)})
               : rewriter.op<StridedSliceOp>(
                     {input, rewriter.ints(begins), rewriter.ints(ends), rewriter.ints(steps)})});
}

// transpose(x, [0, -1, 1])  ->  transpose(x, [0, 2, 1])
LogicalResult spellOutPermutation(TransposeOp op, Rewriter &rewriter) {
  std::optional<Ints> order = constantInts(op.getPerm());
  if (!order || llvm::none_of(*order, [](int64_t axis) { return axis < 0; }))
    return rewriter.decline("no axis is counted from the end");
  return rewriter.replaceWith(rewriter.transpose(op.getInput(), *order));
}

// split(x),  split_v(x),  unpack(x)  ->  a slice for each result
LogicalResult splitAsSlices(Operation *op, Rewriter &rewriter) {
  if (!isa<SplitOp, SplitVOp, UnpackOp>(op) || !hasPlainTensors(op))
    return rewriter.decline("no split of a fixed shape");
  std::optional<double> given = isa<UnpackOp>(op)
                                    ? static_cast<double>(intOption(op, "axis"))
                                    : splatOf(op->getOperand(isa<SplitOp>(op) ? 0 : 2));
  if (!given)
    return rewriter.decline("its axis is computed");
  Value input = op->getOperand(infoOf(op)->typedOperand);
  int64_t axis = normalizeAxis(static_cast<int64_t>(*given), loadedRank(input));
  Values parts;
  int64_t begin = 0;
  for (Value result : op->getResults()) {
    int64_t size = isa<UnpackOp>(op) ? 1 : loadedSizes(result)[axis];
    parts.push_back(partAlong(rewriter, input, axis, begin, size));
    begin += size;
  }
  return replaceReshaped(op, rewriter, parts);
}

// pack(a, b)  ->  reshape(concatenation(a, b)),  with an axis of size 1 added to each if it is last
LogicalResult packAsConcatenation(PackOp op, Rewriter &rewriter) {
  if (!hasPlainTensors(op))
    return rewriter.decline("a shape is not fixed");
  int64_t axis = normalizeAxis(op.getAxis(), loadedRank(op.getOutput()));
  Values parts(op->getOperands());
  for (Value &part : parts)
    if (axis == loadedRank(part))
      part = rewriter.expandDims(part, axis);
  return replaceReshaped(op, rewriter, {rewriter.concat(parts, axis)});
}

// concatenation(many)  ->  a tree of concatenations of five
LogicalResult nestConcatenation(ConcatenationOp op, Rewriter &rewriter) {
  constexpr size_t mostParts = 5;
  Values parts(op->getOperands());
  if (parts.size() <= mostParts)
    return rewriter.decline("it joins few tensors");
  while (parts.size() > mostParts) {
    Values joined;
    ArrayRef<Value> rest = parts;
    for (; rest.size() > 1 && joined.size() + rest.size() > mostParts;
         rest = rest.drop_front(std::min(mostParts, rest.size())))
      joined.push_back(rewriter.recreate(op, rest.take_front(mostParts))[0]);
    llvm::append_range(joined, rest);
    parts = joined;
  }
  return rewriter.replaceWith(rewriter.recreate(op, parts));
}

// broadcast_to(x)  ->  tile(reshape(x))
LogicalResult broadcastAsTile(BroadcastToOp op, Rewriter &rewriter) {
  if (!hasPlainTensors(op))
    return rewriter.decline("a shape is not fixed");
  Ints copies = loadedSizes(op.getOutput());
  Ints sizes = withRank(loadedSizes(op.getInput()), std::ssize(copies));
  for (auto [count, size] : llvm::zip(copies, sizes))
    count /= size;
  Value input = rewriter.reshape(op.getInput(), sizes);
  return rewriter.replaceWith(
      product(copies) == 1 ? input : rewriter.op<TileOp>({input, rewriter.ints(copies)}));
}

// tile(x)  ->  for each axis that grows, a broadcast_to of [outer, 1, inner]
LogicalResult tileAsBroadcasts(TileOp op, Rewriter &rewriter) {
  if (!hasPlainTensors(op))
    return rewriter.decline("a shape is not fixed");
  Ints sizes = loadedSizes(op.getInput());
  Ints wanted = loadedSizes(op.getOutput());
  Value result = op.getInput();
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    int64_t outer = product(ArrayRef<int64_t>(wanted).take_front(axis));
    int64_t inner = product(ArrayRef<int64_t>(sizes).drop_front(axis));
    if (int64_t copies = wanted[axis] / sizes[axis]; copies > 1)
      result = rewriter.broadcastTo(rewriter.reshape(result, {outer, 1, inner}),
                                    rewriter.ints({outer, copies, inner}));
  }
  return replaceReshaped(op, rewriter, {result});
}

// reverse_v2(x, [1, 2])  ->  reverse_v2(reverse_v2(x, [1]), [2])
LogicalResult reverseAxisByAxis(ReverseV2Op op, Rewriter &rewriter) {
  std::optional<Ints> axes = constantInts(op.getAxes());
  if (!axes || axes->size() < 2)
    return rewriter.decline("there are not several constant axes");
  Value result = op.getInput();
  for (int64_t axis : *axes)
    result = rewriter.recreate(op, {result, rewriter.ints(axis)})[0];
  return rewriter.replaceWith(result);
}

// space_to_batch_nd(x, block, paddings)  ->  space_to_batch_nd(pad(x), block, zeros)
LogicalResult padBeforeBlocks(SpaceToBatchNdOp op, Rewriter &rewriter) {
  const Tensor *paddings = constantOf(op.getPaddings());
  if (!paddings || paddings->splatValue() == 0 || !hasPlainTensors(op))
    return rewriter.decline("it pads by no constant amount, or a shape is not fixed");
  SmallVector<Operand> amounts(2, 0);
  llvm::append_range(amounts, paddings->toInts());
  amounts.resize(2 * loadedRank(op.getInput()), 0);
  Value padded = rewriter.pad(op.getInput(), amounts);
  Value zeros = rewriter.constant(Tensor::zeros(DType::Int32, paddings->shape()));
  return rewriter.replaceWith(rewriter.recreate(op, {padded, op.getBlockShape(), zeros}));
}

// gather(x, one index)  ->  reshape(slice(x))
// Reals keep their gather, which every target has and which checks its index.
LogicalResult gatherAsSlice(GatherOp op, Rewriter &rewriter) {
  if (!hasPlainTensors(op) || op.getBatchDims() != 0 || product(loadedSizes(op.getIndices())) != 1)
    return rewriter.decline("a shape is not fixed, or it takes several elements");
  if (givesFloat32(op) || isQuantized(op.getOutput()))
    return rewriter.decline("it gathers reals");
  Value index = rewriter.reshape(op.getIndices(), {});
  return replaceReshaped(op, rewriter, {rewriter.slice(op.getInput(), op.getAxis(), index, 1)});
}

// gather(x, indices)  ->  reshape(gather(x, reshape(indices)))
// The indices become a vector, except for a constant table. The GPU delegate would take that gather
// and then fail on it, so there they become a matrix.
LogicalResult reshapeIndices(GatherOp op, Rewriter &rewriter) {
  if (!hasPlainTensors(op) || op.getBatchDims() != 0)
    return rewriter.decline("a shape is not fixed, or it has batch axes");
  bool isTable = isStored(op.getInput()) || isWidenedHalf(op.getInput());
  if ((loadedRank(op.getIndices()) == 1) != isTable)
    return rewriter.decline("the indices have a rank that suits");
  Ints sizes = withRank({product(loadedSizes(op.getIndices()))}, isTable ? 2 : 1);
  return replaceReshaped(
      op, rewriter,
      rewriter.recreate(op, {op.getInput(), rewriter.reshape(op.getIndices(), sizes)}));
}

// sparse_to_dense(indices, shape, one value)  ->  sparse_to_dense(indices, shape, a value for each)
LogicalResult repeatSparseValue(SparseToDenseOp op, Rewriter &rewriter) {
  if (OpFacts(op).rank(0) != 2 || OpFacts(op).rank(2) != 0)
    return rewriter.decline("no single value for a list of positions");
  Values operands(op->getOperands());
  operands[2] = rewriter.broadcastTo(operands[2], rewriter.vector({rewriter.dim(operands[0], 0)}));
  return rewriter.replaceWith(rewriter.recreate(op, operands));
}

const Rewrite repeatedValues(group::forms, "repeat-sparse-value", repeatSparseValue);
const Rewrite spelledShapes(group::forms, "spell-out-shape", spellOutShape);
const Rewrite spelledBounds(group::forms, "spell-out-bounds", spellOutBounds, 5);
const Rewrite spelledPermutations(group::forms, "spell-out-permutation", spellOutPermutation, 5);
const Rewrite slicedSplits(group::forms, "split-as-slices", splitAsSlices);
const Rewrite joinedPacks(group::forms, "pack-as-concatenation", packAsConcatenation);
const Rewrite nestedJoins(group::forms, "nest-concatenation", nestConcatenation);
const Rewrite tiledBroadcasts(group::forms, "broadcast-as-tile", broadcastAsTile);
const Rewrite broadcastTiles(group::forms, "tile-as-broadcasts", tileAsBroadcasts);
const Rewrite singleReversals(group::forms, "reverse-axis-by-axis", reverseAxisByAxis);
const Rewrite paddedBlocks(group::forms, "pad-before-blocks", padBeforeBlocks);
const Rewrite slicedGathers(group::forms, "gather-as-slice", gatherAsSlice);
const Rewrite reshapedIndices(group::forms, "reshape-indices", reshapeIndices);

} // namespace
} // namespace graphkiln::runtime
