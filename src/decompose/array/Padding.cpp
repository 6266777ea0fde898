#include "decompose/array/Padding.h"

#include "decompose/array/Axes.h"

namespace graphkiln::array {

using namespace lite;

namespace {

/// What goes before and after each axis in turn, as scalars that are constant where possible.
Values splitAmounts(Builder &b, Value amounts, int64_t rank) {
  Value flat = b.reshape(b.cast(amounts, DType::Int32), {2 * rank});
  std::optional<Dims> known = symbolicInts(flat);
  Values result;
  for (int64_t i = 0; i < 2 * rank; ++i) {
    bool isKnown = known && (*known)[i].isStatic();
    result.push_back(isKnown ? b.intScalar((*known)[i].size()) : b.gather(flat, b.intScalar(i)));
  }
  return result;
}

/// Applies the negative amounts, and leaves zero in their place.
Value crop(Builder &b, Value input, Values &amounts) {
  for (int64_t axis = 0; axis < rankOf(input); ++axis) {
    Value &before = amounts[2 * axis];
    Value &after = amounts[2 * axis + 1];
    if (splatOf(before) >= 0 && splatOf(after) >= 0)
      continue;
    Value begin = b.maximum(b.sub(0, before), 0);
    Value end = b.add(b.dim(input, axis), b.minimum(after, 0));
    input = b.slice(input, axis, begin, b.sub(end, begin));
    before = b.maximum(before, 0);
    after = b.maximum(after, 0);
  }
  return input;
}

bool isNoAmount(Value amount) { return splatOf(amount) == 0; }

/// It crops last, as a crop may reach past the input into the padding of the other side.
Value padWithValue(Builder &b, Value input, Values amounts, Value value) {
  Values growth = llvm::map_to_vector<4>(amounts, [&](Value each) { return b.maximum(each, 0); });
  if (!llvm::all_of(growth, isNoAmount))
    input = b.pad(input, SmallVector<Operand>(growth.begin(), growth.end()),
                  value ? b.reshape(value, {}) : zeroScalar(b, dtypeOf(input)));
  return crop(b, input, amounts);
}

/// MIRROR_PAD reflects only once.
bool fitsMirrorKernel(Value input, ArrayRef<Value> amounts, PadMode mode) {
  if (mode != PadMode::Reflect && mode != PadMode::Symmetric)
    return false;
  Shape shape = shapeOf(input);
  return llvm::all_of(sequence(0, std::ssize(amounts)), [&](int64_t i) {
    std::optional<double> amount = splatOf(amounts[i]);
    int64_t room = shape[i / 2].sizeOrDynamic() - (mode == PadMode::Reflect ? 1 : 0);
    return amount && (*amount == 0 || *amount <= static_cast<double>(room));
  });
}

/// Maps positions that may lie outside an axis of `size` to the ones that they repeat.
Value sourcePositions(Builder &b, Value positions, Value size, PadMode mode) {
  Value last = b.sub(size, 1);
  if (mode == PadMode::Edge)
    return b.maximum(b.minimum(positions, last), 0);
  if (mode == PadMode::Wrap)
    return b.floorMod(positions, b.maximum(size, 1));
  Value period = b.maximum(b.mul(mode == PadMode::Reflect ? last : size, 2), 1);
  Value phase = b.floorMod(positions, period);
  return b.minimum(phase, b.sub(mode == PadMode::Reflect ? period : b.sub(period, 1), phase));
}

} // namespace

Value pad(Builder &b, Value input, Value amounts, PadMode mode, Value value) {
  int64_t rank = rankOf(input);
  if (rank == 0)
    return input;
  Values sides = splitAmounts(b, amounts, rank);
  if (mode == PadMode::Constant)
    return padWithValue(b, input, sides, value);
  input = crop(b, input, sides);
  if (llvm::all_of(sides, isNoAmount))
    return input;

  SmallVector<Operand> operands(sides.begin(), sides.end());
  if (fitsMirrorKernel(input, sides, mode)) {
    MirrorMode mirror = mode == PadMode::Reflect ? MirrorMode::Reflect : MirrorMode::Symmetric;
    return b.op<MirrorPadOp>({input, b.reshape(b.vector(operands), {rank, 2})}, {{"mode", mirror}});
  }
  for (int64_t axis = 0; axis < rank; ++axis) {
    Value before = sides[2 * axis];
    Value after = sides[2 * axis + 1];
    if (isNoAmount(before) && isNoAmount(after))
      continue;
    Value size = b.dim(input, axis);
    Value positions = b.sub(b.range(b.add(size, b.add(before, after))), before);
    input = b.gather(input, sourcePositions(b, positions, size, mode), axis);
  }
  return input;
}

} // namespace graphkiln::array
