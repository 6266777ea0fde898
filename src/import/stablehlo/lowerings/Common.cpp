#include "import/stablehlo/lowerings/Common.h"

#include "decompose/array/Padding.h"
#include "decompose/nn/Window.h"

namespace graphkiln::stablehlo {
namespace {

constexpr size_t longestFormula = 2000;

void appendFormula(std::string &formula, Value value, unsigned period, unsigned side) {
  if (formula.size() > longestFormula)
    return;
  if (auto argument = dyn_cast<mlir::BlockArgument>(value)) {
    formula += text(argument.getArgNumber() % period == side ? "a" : "other",
                    argument.getArgNumber() / period);
    return;
  }
  Operation *op = value.getDefiningOp();
  formula += kindOf(op);
  for (mlir::NamedAttribute setting : op->getAttrs()) {
    if (setting.getName() == "comparison_direction" && isa<mlir::IntegerAttr>(setting.getValue()))
      formula += text(cast<mlir::IntegerAttr>(setting.getValue()).getInt());
    else if (setting.getName() != "compare_type" && !setting.getName().strref().contains('.'))
      formula += text(setting.getValue().getAsOpaquePointer());
  }
  for (mlir::OpOperand &operand : op->getOpOperands()) {
    formula += operand.getOperandNumber() == 0 ? '(' : ',';
    appendFormula(formula, operand.get(), period, side);
  }
  formula += ')';
}

Value spreadOut(Builder &b, Value input, int64_t axis, int64_t gap, Value value) {
  if (gap == 0 || shapeOf(input)[axis] == 0 || shapeOf(input)[axis] == 1)
    return input;
  int64_t rank = rankOf(input);
  SmallVector<Operand> amounts(2 * (rank + 1), 0);
  amounts[2 * (axis + 1) + 1] = gap;
  Ints groups(rank, 1);
  groups[axis] = 2;
  Value spread = array::mergeAxes(b, b.pad(b.expandDims(input, axis + 1), amounts, value), groups);
  return b.slice(spread, axis, 0, b.sub(b.dim(spread, axis), gap));
}

} // namespace

std::string formulaOf(Value value, unsigned period, unsigned side) {
  std::string formula;
  appendFormula(formula, value, period, side);
  return formula.size() > longestFormula ? "" : formula;
}

StringRef combinerOf(mlir::Block &body) {
  Operation *op = returnedBy(body).size() == 1 ? returnedBy(body)[0].getDefiningOp() : nullptr;
  bool isPlain =
      op && body.getNumArguments() == 2 &&
      std::ranges::is_permutation(Values(op->getOperands()), Values(body.getArguments()));
  if (!isPlain || (kindOf(op) == "subtract" && op->getOperand(0) != body.getArgument(0)))
    return "";
  return kindOf(op);
}

Value totalOrder(Builder &b, Value floats) {
  Value bits = array::bitsAs(b, floats, DType::Int32);
  return b.select(b.less(bits, 0), b.binary<lite::BitwiseXorOp>(bits, INT32_MAX), bits);
}

bool countsAlong(const Array &array, int64_t axis) {
  Value counts = array.data;
  if (auto cast = counts.getDefiningOp<lite::CastOp>(); cast && bitWidth(array.type()) >= 32)
    counts = cast.getInput();
  if (rankOf(counts) != 1 || array.axes[axis].source != 0 || !isInteger(array.type()))
    return false;
  if (std::optional<Ints> numbers = lite::constantInts(counts))
    return *numbers == sequence(0, std::ssize(*numbers));
  Operation *range = counts.getDefiningOp<lite::RangeOp>();
  return range && splatOf(range->getOperand(0)) == 0 && splatOf(range->getOperand(2)) == 1;
}

Value sliced(Builder &b, Value input, ArrayRef<Value> begin, ArrayRef<Value> end,
             ArrayRef<int64_t> steps) {
  lite::Shape shape = shapeOf(input);
  SmallVector<Operand> sizes;
  int64_t wholeAxes = 0;
  for (int64_t axis = 0; axis < shape.rank(); ++axis) {
    require(steps[axis] > 0, "a step is ", steps[axis]);
    bool isWhole = splatOf(begin[axis]) == 0 && nn::knownSize(end[axis]) == shape[axis];
    wholeAxes |= int64_t{isWhole} << axis;
    sizes.push_back(isWhole ? Operand(shape[axis].sizeOrDynamic())
                            : distanceBetween(b, begin[axis], end[axis]));
  }
  if (llvm::all_of(steps, [](int64_t step) { return step == 1; })) {
    if (std::popcount(static_cast<uint64_t>(wholeAxes)) == shape.rank())
      return input;
    return b.op<lite::SliceOp>({input, array::vectorOf(b, begin), b.vector(sizes)});
  }
  Values ends(end);
  for (int64_t axis = 0; axis < shape.rank(); ++axis)
    if (((wholeAxes >> axis) & 1) == 1 && !shape[axis].isStatic())
      ends[axis] = b.intScalar(0);
    else
      wholeAxes &= ~(int64_t{1} << axis);
  return b.op<lite::StridedSliceOp>(
      {input, array::vectorOf(b, begin), array::vectorOf(b, ends), b.ints(steps)},
      {{"end_mask", wholeAxes}});
}

Value slicedAlong(Builder &b, Value input, int64_t axis, Operand begin, Operand end, int64_t step) {
  Values begins(rankOf(input), b.intScalar(0));
  Values ends = b.dims(input);
  Ints steps(rankOf(input), 1);
  begins[axis] = b.add(b.intScalar(0), begin);
  ends[axis] = end.value ? end.value : b.add(b.intScalar(0), end);
  steps[axis] = step;
  return sliced(b, input, begins, ends, steps);
}

Value padded(Builder &b, Value input, ArrayRef<Value> amounts, ArrayRef<int64_t> gaps,
             Value value) {
  require(std::ssize(gaps) == rankOf(input) && amounts.size() == 2 * gaps.size(),
          "the padding does not fit ", shapeOf(input));
  for (auto [axis, gap] : llvm::enumerate(gaps)) {
    require(gap >= 0, "a gap is ", gap);
    input = spreadOut(b, input, static_cast<int64_t>(axis), gap, value);
  }
  return array::pad(b, input, array::vectorOf(b, amounts), array::PadMode::Constant, value);
}

// A SLICE from a computed start would make the runtime allocate as it goes, so GATHER does it.
Array blockAt(const Node &node, Builder &b, Array input, ArrayRef<Value> starts,
              ArrayRef<Value> sizes) {
  Values begin(rankOf(input.data), b.intScalar(0));
  Values end = b.dims(input.data);
  SmallVector<std::pair<int64_t, Value>> computed;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    Array::Axis &own = input.axes[axis];
    if (own.source < 0) {
      own = Array::Axis::repeated(sizes[axis]);
      continue;
    }
    if (nn::knownSize(sizes[axis]) == input.dim(axis))
      continue;
    Value start = b.intScalar(0);
    if (starts[axis])
      start = node.interpreter.ranges.clampIndex(b, b.reshape(starts[axis], {}),
                                                 b.sub(end[own.source], sizes[axis]));
    if (!constantOf(start)) {
      computed.emplace_back(axis, start);
    } else {
      begin[own.source] = start;
      end[own.source] = splatOf(start) == 0 ? sizes[axis] : b.add(start, sizes[axis]);
    }
  }
  input.data = sliced(b, input.data, begin, end, Ints(begin.size(), 1));
  for (auto [axis, start] : computed) {
    bool isSingle = splatOf(sizes[axis]) == 1;
    input.data = b.gather(input.data, isSingle ? start : b.add(b.range(sizes[axis]), start),
                          input.axes[axis].source);
    if (!isSingle)
      continue;
    input.axes[axis] = {};
    for (Array::Axis &later : llvm::drop_begin(input.axes, axis))
      later.source -= later.source > 0 ? 1 : 0;
  }
  for (Array::Axis &own : input.axes)
    if (own.source >= 0 && shapeOf(input.data)[own.source] == 1)
      own = {};
  return input;
}

Values scalarsOf(Builder &b, ArrayRef<int64_t> numbers) {
  return llvm::map_to_vector<4>(numbers, [&](int64_t number) { return b.intScalar(number); });
}

Ints numbersOf(ArrayRef<Value> scalars, StringRef what) {
  return llvm::map_to_vector<6>(
      scalars, [&](Value scalar) { return requiredConstant(scalar, what).toInts().front(); });
}

} // namespace graphkiln::stablehlo
