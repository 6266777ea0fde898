#include "lite/ShapeRules.h"
#include "lite/SliceSpec.h"
#include "lite/Versions.h"
#include "support/Limits.h"

namespace graphkiln::lite::shapes {
namespace {

Shapes reshape(const ShapeQuery &q) {
  // The runtime would ignore any other operand, and make a scalar.
  require(!q.shape(1).hasRank() || q.shape(1).rank() == 1, "the new shape is no vector");
  std::optional<Dims> target = q.dims(1);
  if (!target)
    return {Shape::unranked()};
  Dims &dims = *target;
  Dim count = q.shape(0).elementCount();
  auto clash = [&] {
    Ints wanted = llvm::map_to_vector<6>(dims, [](const Dim &dim) { return dim.sizeOrDynamic(); });
    refuse("shape ", q.shape(0), " cannot be reshaped to ", wanted);
  };
  // An anonymous size might be -1 at run time, so it is inferred in the same way.
  SmallVector<Dim *> open;
  Dim given = 1;
  for (Dim &dim : dims) {
    if (dim == -1 || dim.isAnonymous() || (!dim.isStatic() && dim.factor() < 0))
      open.push_back(&dim);
    else
      given = given * dim;
  }
  if (llvm::count(dims, Dim(-1)) > 1 || (open.empty() && differ(count, given)))
    clash();
  std::optional<Dim> rest = count.dividedBy(given);
  if (!open.empty() && !rest && count.isStatic() && given.isStatic() && count != 0)
    clash();
  // With no elements, the runtime takes -1 from the sizes that are not zero.
  if (open.size() == 1 && *open.front() == -1 && count == 0 && given == 0 &&
      q.shape(0).isStatic()) {
    auto nonZero = [](const Dim &dim) { return dim != 0 && dim != -1; };
    rest = productOf(llvm::filter_to_vector(q.shape(0).dims(), nonZero))
               .dividedBy(productOf(llvm::filter_to_vector(dims, nonZero)));
  }
  for (Dim *dim : open)
    *dim = open.size() == 1 && rest ? *rest : Dim::anonymous();
  return {dims};
}

Shapes expandDims(const ShapeQuery &q) {
  Shape input = q.shape(0);
  Dim axis = q.scalar(1);
  if (!input.hasRank())
    return {input};
  if (!axis.isStatic())
    return {Shape::anonymous(input.rank() + 1)};
  Dims dims = input.dims();
  dims.insert(dims.begin() + normalizeAxis(axis.size(), input.rank() + 1), Dim(1));
  return {dims};
}

Shapes squeeze(const ShapeQuery &q) {
  Shape input = q.shape(0);
  ArrayRef<int64_t> axes = cast<SqueezeOp>(q.operation()).getSqueezeDims();
  if (!input.hasRank() || (axes.empty() && !input.isStatic()))
    return {Shape::unranked()};
  SmallVector<bool> dropped(input.rank());
  for (int64_t axis : axes) {
    require(!differ(input[axis], 1), "axis ", axis, " of shape ", input, " cannot be squeezed");
    dropped[normalizeAxis(axis, input.rank())] = true;
  }
  Dims dims;
  for (auto [dim, isDropped] : llvm::zip(input.dims(), dropped))
    if (axes.empty() ? dim != 1 : !isDropped)
      dims.push_back(dim);
  return {dims};
}

Shapes transpose(const ShapeQuery &q) {
  std::optional<Dims> permutation = q.dims(1);
  if (!permutation)
    return {q.shape(0).hasRank() ? Shape::anonymous(q.shape(0).rank()) : Shape::unranked()};
  Shape input = q.shape(0, std::ssize(*permutation));
  SmallVector<bool> taken(input.rank());
  Dims dims;
  for (const Dim &axis : *permutation) {
    if (axis.isStatic())
      require(!std::exchange(taken[normalizeAxis(axis.size(), input.rank())], true),
              "a permutation names an axis twice");
    dims.push_back(axis.isStatic() ? input[axis.size()] : Dim::anonymous());
  }
  return {dims};
}

/// The shapes of all operands, which must have one type and one rank. Empty if that is unknown.
Shapes alikeOperands(const ShapeQuery &q) {
  require(q.operandCount() > 0, "there are no operands");
  std::optional<int64_t> rank;
  DType type = dtypeOf(q.operation()->getOperand(0));
  for (unsigned i = 0; i < q.operandCount(); ++i) {
    DType other = dtypeOf(q.operation()->getOperand(i));
    require(other == type, "operands of ", type, " and ", other, " cannot be joined");
    if (!rank && q.shape(i).hasRank())
      rank = q.shape(i).rank();
  }
  Shapes shapes;
  for (unsigned i = 0; rank && i < q.operandCount(); ++i)
    shapes.push_back(q.shape(i, *rank));
  return shapes;
}

Shapes concatenation(const ShapeQuery &q) {
  Shapes inputs = alikeOperands(q);
  if (inputs.empty())
    return {Shape::unranked()};
  Dims dims = inputs.front().dims();
  int64_t axis = normalizeAxis(q.option("axis"), std::ssize(dims));
  for (const Shape &input : llvm::drop_begin(inputs)) {
    for (int64_t i = 0; i < input.rank(); ++i) {
      require(i == axis || !differ(dims[i], input[i]), "shapes ", inputs.front(), " and ", input,
              " cannot be joined along axis ", axis);
      dims[i] = i == axis ? dims[i] + input[i] : merge(dims[i], input[i]);
    }
  }
  return {dims};
}

Shapes pack(const ShapeQuery &q) {
  require(q.option("values_count") == q.operandCount(), "values_count is not the operand count");
  Shape element = Shape::unranked();
  for (const Shape &input : alikeOperands(q))
    element = merge(element, input);
  if (!element.hasRank())
    return {element};
  Dims dims = element.dims();
  dims.insert(dims.begin() + normalizeAxis(q.option("axis"), element.rank() + 1),
              Dim(q.operandCount()));
  return {dims};
}

int64_t partCount(const ShapeQuery &q, StringRef option) {
  int64_t count = q.option(option);
  require(count == q.operation()->getNumResults(), option, " is not the result count");
  return count;
}

Shapes unpack(const ShapeQuery &q) {
  int64_t count = partCount(q, "num");
  Shape input = q.shape(0);
  if (!input.hasRank())
    return Shapes(count, input);
  int64_t axis = normalizeAxis(q.option("axis"), input.rank());
  merge(input[axis], Dim(count));
  Dims dims = input.dims();
  dims.erase(dims.begin() + axis);
  return Shapes(count, dims);
}

/// `input` with each of `sizes` in turn along `axis`.
Shapes parts(const Shape &input, const Dim &axis, ArrayRef<Dim> sizes) {
  Shapes shapes;
  for (const Dim &size : sizes) {
    Dims dims = axis.isStatic() ? input.dims() : Shape::anonymous(input.rank()).dims();
    if (axis.isStatic())
      dims[normalizeAxis(axis.size(), input.rank())] = size;
    shapes.push_back(dims);
  }
  return shapes;
}

Shapes split(const ShapeQuery &q) {
  int64_t count = partCount(q, "num_splits");
  Shape input = q.shape(1);
  Dim axis = q.scalar(0);
  if (!input.hasRank())
    return Shapes(count, input);
  Dim whole = axis.isStatic() ? input[axis.size()] : Dim::anonymous();
  std::optional<Dim> size = whole.dividedBy(count);
  require(size || !whole.isStatic(), "a size of ", whole, " cannot be split in ", count);
  return parts(input, axis, Dims(count, size.value_or(Dim::derived("quotient", {whole, count}))));
}

Shapes splitV(const ShapeQuery &q) {
  int64_t count = partCount(q, "num_splits");
  Shape input = q.shape(0);
  Dim axis = q.scalar(2);
  if (!input.hasRank())
    return Shapes(count, input);
  Dims sizes = q.dims(1).value_or(Dims(count, Dim::anonymous()));
  require(std::ssize(sizes) == count && llvm::count(sizes, Dim(-1)) <= 1,
          "the split sizes are invalid");
  Dim whole = axis.isStatic() ? input[axis.size()] : Dim::anonymous();
  Dim given = 0;
  for (const Dim &size : sizes)
    given = size == -1 ? given : given + size;
  Dim *open = llvm::find(sizes, Dim(-1));
  if (open == sizes.end())
    require(!differ(whole, given), "sizes that add up to ", given, " cannot split a size of ",
            whole);
  else
    *open =
        whole.isStatic() && given.isStatic() ? Dim(whole.size() - given.size()) : Dim::anonymous();
  return parts(input, axis, sizes);
}

/// What is left of `size` without its first `skipped` elements.
Dim remainder(const Dim &size, const Dim &skipped) {
  if (skipped == 0)
    return size;
  if (size.isStatic() && skipped.isStatic())
    return size.size() - skipped.size();
  return Dim::derived("difference", {size, skipped});
}

Shapes slice(const ShapeQuery &q) {
  std::optional<Dims> begin = q.dims(1);
  std::optional<Dims> size = q.dims(2);
  if (!begin || !size)
    return {q.shape(0).hasRank() ? Shape::anonymous(q.shape(0).rank()) : Shape::unranked()};
  require(begin->size() == size->size(), "begin and size differ in length");
  Shape input = q.shape(0, std::ssize(*begin));
  Dims dims;
  for (auto [whole, from, count] : llvm::zip(input.dims(), *begin, *size)) {
    require(from.factor() >= 0, "a slice begins before the start");
    dims.push_back(count == -1 ? remainder(whole, from) : count);
    Dim end = from.isStatic() ? from + dims.back() : dims.back();
    require(!whole.isStatic() || !end.isStatic() || end.size() <= whole.size(),
            "a slice reaches outside shape ", input);
  }
  return {dims};
}

Dim slicedSize(const SliceStep &step, const Dim &size) {
  if (std::optional<AxisRange> range = resolve(step, size))
    return range->count;
  bool fromStart = !step.begin || *step.begin == 0;
  bool toEnd = !step.end || *step.end == size ||
               (step.end->isStatic() && step.end->size() >= std::numeric_limits<int32_t>::max());
  if ((step.stride == 1 && fromStart && toEnd) || (step.stride == -1 && !step.begin && !step.end))
    return size;
  return Dim::derived("slice", {size, step.begin.has_value(), step.begin.value_or(0),
                                step.end.has_value(), step.end.value_or(0), step.stride});
}

Shapes stridedSlice(const ShapeQuery &q) {
  Shape input = q.shape(0);
  std::optional<Dims> begin = q.dims(1);
  std::optional<Dims> end = q.dims(2);
  std::optional<Dims> strides = q.dims(3);
  if (!input.hasRank() || !begin || !end || !strides)
    return {Shape::unranked()};
  Dims dims;
  int64_t axis = 0;
  for (const SliceStep &step :
       expandSlice(cast<StridedSliceOp>(q.operation()), input.rank(), *begin, *end, *strides)) {
    Dim size = step.kind == SliceStep::Kind::NewAxis ? Dim(1) : slicedSize(step, input[axis++]);
    if (step.kind != SliceStep::Kind::Index)
      dims.push_back(size);
  }
  return {dims};
}

/// Two amounts for each of `count` axes.
Dims amountsIn(const ShapeQuery &q, unsigned operand, int64_t count) {
  Dims amounts = q.dims(operand).value_or(Dims(2 * count, Dim::anonymous()));
  require(std::ssize(amounts) == 2 * count, "operand ", operand, " must have shape [", count,
          ",2]");
  for (const Dim &amount : amounts)
    require(amount.factor() >= 0, "a padding or crop is negative");
  return amounts;
}

Shapes pad(const ShapeQuery &q) {
  Shape input = q.shape(0);
  if (q.has(2))
    require(!differ(q.shape(2).elementCount(), 1) &&
                dtypeOf(q.operation()->getOperand(2)) == dtypeOf(q.operation()->getOperand(0)),
            "the padding value must be one element of the input's type");
  if (!input.hasRank())
    return {input};
  Dims amounts = amountsIn(q, 1, input.rank());
  Dims dims;
  for (int64_t i = 0; i < input.rank(); ++i)
    dims.push_back(input[i] + (amounts[2 * i] + amounts[2 * i + 1]));
  return {dims};
}

Shapes mirrorPad(const ShapeQuery &q) {
  Shape input = q.shape(0);
  if (!input.hasRank())
    return {input};
  int64_t edge = cast<MirrorPadOp>(q.operation()).getMode() == MirrorMode::Reflect ? 1 : 0;
  for (auto [i, amount] : llvm::enumerate(amountsIn(q, 1, input.rank()))) {
    const Dim &size = input.dims()[i / 2];
    require(!amount.isStatic() || !size.isStatic() || amount == 0 ||
                amount.size() <= size.size() - edge,
            "a mirror padding of ", amount, " is too wide for a size of ", size);
  }
  return pad(q);
}

Shapes tile(const ShapeQuery &q) {
  Shape multiples = q.shapeIn(1);
  if (!multiples.hasRank())
    return {q.shape(0).hasRank() ? Shape::anonymous(q.shape(0).rank()) : multiples};
  Dims dims = q.shape(0, multiples.rank()).dims();
  for (auto [dim, multiple] : llvm::zip(dims, multiples.dims()))
    dim = dim * multiple;
  return {dims};
}

Shapes broadcastTo(const ShapeQuery &q) {
  Shape input = q.shape(0);
  Shape target = q.shapeIn(1);
  if (!input.hasRank() || !target.hasRank())
    return {target};
  require(input.rank() <= target.rank(), "shape ", input, " does not broadcast to ", target);
  Dims dims = target.dims();
  for (auto [size, dim] : llvm::zip(llvm::reverse(input.dims()), llvm::reverse(dims))) {
    if (!size.isStatic() || size == 1)
      continue;
    require(!differ(size, dim), "shape ", input, " does not broadcast to ", target);
    dim = size;
  }
  return {dims};
}

Shapes reverse(const ShapeQuery &q) {
  Shape input = q.shape(0);
  if (input.hasRank())
    for (int64_t axis : q.ints(1).value_or(Ints()))
      normalizeAxis(axis, input.rank());
  return {input};
}

Shapes reverseSequence(const ShapeQuery &q) {
  Shape input = q.shape(0);
  if (input.hasRank()) {
    require(normalizeAxis(q.option("seq_dim"), input.rank()) !=
                normalizeAxis(q.option("batch_dim"), input.rank()),
            "the sequence axis is also the batch axis");
    merge(q.shape(1, 1)[0], input[q.option("batch_dim")]);
  }
  return {input};
}

Dim quotient(const Dim &size, const Dim &divisor) {
  std::optional<Dim> exact = size.dividedBy(divisor);
  require(exact || !size.isStatic() || !divisor.isStatic(), "a size of ", size,
          " is no multiple of ", divisor);
  return exact.value_or(Dim::derived("quotient", {size, divisor}));
}

Dim blockSize(const ShapeQuery &q) {
  require(q.option("block_size") > 0, "the block size must be positive");
  return q.option("block_size");
}

Shapes spaceToDepth(const ShapeQuery &q) {
  Shape input = q.shape(0, 4);
  Dim block = blockSize(q);
  return {
      {input[0], quotient(input[1], block), quotient(input[2], block), input[3] * block * block}};
}

Shapes depthToSpace(const ShapeQuery &q) {
  Shape input = q.shape(0, 4);
  Dim block = blockSize(q);
  return {{input[0], input[1] * block, input[2] * block, quotient(input[3], block * block)}};
}

Shapes betweenSpaceAndBatch(const ShapeQuery &q, bool toBatch) {
  Shape input = q.shape(0);
  Shape block = q.shapeIn(1);
  if (!input.hasRank() || !block.hasRank())
    return {Shape::unranked()};
  require(block.rank() < input.rank() && block.elementCount() != 0, "a block of shape ", block,
          " does not fit an input of shape ", input);
  Dims amounts = amountsIn(q, 2, block.rank());
  Dims dims = input.dims();
  dims[0] = toBatch ? dims[0] * block.elementCount() : quotient(dims[0], block.elementCount());
  for (int64_t i = 0; i < block.rank(); ++i) {
    Dim margin = amounts[2 * i] + amounts[2 * i + 1];
    Dim &dim = dims[i + 1];
    dim = toBatch ? quotient(dim + margin, block[i]) : remainder(dim * block[i], margin);
  }
  return {dims};
}

Shapes spaceToBatch(const ShapeQuery &q) { return betweenSpaceAndBatch(q, true); }
Shapes batchToSpace(const ShapeQuery &q) { return betweenSpaceAndBatch(q, false); }

Shapes shapeVector(const ShapeQuery &q) {
  Shape input = q.shape(0);
  return {{input.hasRank() ? Dim(input.rank()) : Dim::anonymous()}};
}

Shapes scalarResult(const ShapeQuery &q) { return {Shape()}; }

Shapes broadcastArgs(const ShapeQuery &q) {
  Dim lhs = q.shape(0, 1)[0];
  Dim rhs = q.shape(1, 1)[0];
  return {{lhs.isStatic() && rhs.isStatic() ? Dim(std::max(lhs.size(), rhs.size()))
                                            : Dim::anonymous()}};
}

Shapes fill(const ShapeQuery &q) {
  require(!differ(q.shape(1).elementCount(), 1), "the value to fill with must be one element");
  return {q.shapeIn(0)};
}

Shapes range(const ShapeQuery &q) {
  DType type = dtypeOf(q.operation()->getOperand(0));
  for (unsigned i = 0; i < 3; ++i)
    require(!differ(q.shape(i).elementCount(), 1) && dtypeOf(q.operation()->getOperand(i)) == type,
            "the bounds of a range must be single numbers of one type");
  if (isInteger(type)) {
    Dim start = q.scalar(0);
    Dim limit = q.scalar(1);
    Dim delta = q.scalar(2);
    require(delta != 0, "a range has a step of 0");
    if (start.isStatic() && limit.isStatic() && delta.isStatic()) {
      int64_t sign = delta.size() < 0 ? -1 : 1;
      int64_t span = checkedMul(checkedAdd(limit.size(), checkedMul(start.size(), -1)), sign);
      return {{ceilDiv(std::max<int64_t>(span, 0), checkedMul(delta.size(), sign))}};
    }
    bool countsUp = start == 0 && delta == 1 && limit.factor() >= 0;
    return {{countsUp ? limit : Dim::derived("range", {start, limit, delta})}};
  }
  if (!q.tensor(0) || !q.tensor(1) || !q.tensor(2))
    return {Shape::anonymous(1)};
  auto bound = [&](unsigned i) { return static_cast<float>(q.tensor(i)->toDoubles().front()); };
  float count = std::ceil((bound(1) - bound(0)) / bound(2));
  require(std::abs(count) < static_cast<float>(limits::tensorBytes), "a range has no end");
  return {{std::max<int64_t>(static_cast<int64_t>(count), 0)}};
}

} // namespace
} // namespace graphkiln::lite::shapes

#define GET_OP_CLASSES
#include "lite/Movement.cpp.inc"

void graphkiln::lite::LiteDialect::addMovementOps() {
  addBuiltins<
#define GET_OP_LIST
#include "lite/Movement.cpp.inc"
      >();
}
