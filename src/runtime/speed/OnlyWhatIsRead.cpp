// slice(f(x))  ->  f(slice(x))
// A classifier that takes one token of the last layer, or a crop of a map, needs only a part of
// the ops before it. The region of such ops grows back from the slice, and is built anew, smaller.

#include "lite/SliceSpec.h"
#include "optimize/Match.h"
#include "runtime/speed/Window.h"

#include <set>

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// A part of an axis. Only the last position of an open size has a negative `begin`.
struct Stretch {
  int64_t begin, count;
  bool operator==(const Stretch &) const = default;
};
/// A part of a tensor: nothing for an axis that is whole.
using Part = SmallVector<std::optional<Stretch>, 4>;

bool isWhole(const Part &part) { return llvm::count(part, std::nullopt) == std::ssize(part); }

Part normalized(Part part, const Shape &shape) {
  for (auto [stretch, size] : llvm::zip(part, shape.dims()))
    if (stretch && size == stretch->count)
      stretch.reset();
  return part;
}

/// The least that holds both.
Part hull(Part part, const Part &other) {
  for (auto [a, b] : llvm::zip(part, other)) {
    if (a == b)
      continue;
    if (!a || !b || a->begin < 0 || b->begin < 0) {
      a.reset();
      continue;
    }
    int64_t begin = std::min(a->begin, b->begin);
    a = {begin, std::max(a->begin + a->count, b->begin + b->count) - begin};
  }
  return part;
}

std::optional<Stretch> positionIn(int64_t index, const Dim &size) {
  if (!size.isStatic())
    return index >= -1 ? std::optional(Stretch{index, 1}) : std::nullopt;
  index += index < 0 ? size.size() : 0;
  return index >= 0 && index < size.size() ? std::optional(Stretch{index, 1}) : std::nullopt;
}

std::optional<Part> partOfStridedSlice(StridedSliceOp op, const Shape &shape) {
  std::optional<Dims> begin = symbolicInts(op->getOperand(1)),
                      end = symbolicInts(op->getOperand(2)),
                      strides = symbolicInts(op->getOperand(3));
  if (!begin || !end || !strides || op.getOffset())
    return std::nullopt;
  Part part;
  for (const SliceStep &step : expandSlice(op, shape.rank(), *begin, *end, *strides)) {
    if (step.kind == SliceStep::Kind::NewAxis)
      continue;
    const Dim &size = shape[std::ssize(part)];
    std::optional<Stretch> &stretch = part.emplace_back();
    if (step.stride != 1)
      return std::nullopt;
    if (step.kind == SliceStep::Kind::Range && step.begin.value_or(0) == 0 &&
        (!step.end || step.end == size || step.end == INT32_MAX))
      continue;
    if (std::optional<AxisRange> range = resolve(step, size); range && range->count > 0)
      stretch = {range->start, range->count};
    else if (step.kind == SliceStep::Kind::Index && step.begin && step.begin->isStatic())
      stretch = positionIn(step.begin->size(), size);
    if (!stretch)
      return std::nullopt;
  }
  return part;
}

/// What `op` takes, if its result is that part of its first operand in some shape.
std::optional<Part> partTakenBy(Operation *op) {
  if (!isa<SliceOp, StridedSliceOp, GatherOp>(op) || !optimizer::keepsElementType(op) ||
      !shapeOf(op->getOperand(0)).hasRank() || !optimizer::reshapeSizes(shapeOf(op->getResult(0))))
    return std::nullopt;
  Shape shape = shapeOf(op->getOperand(0));
  std::optional<Part> part = Part(shape.rank());
  std::optional<Ints> begins = constantInts(op->getOperand(1));
  if (auto strided = dyn_cast<StridedSliceOp>(op)) {
    part = partOfStridedSlice(strided, shape);
  } else if (auto gather = dyn_cast<GatherOp>(op)) {
    int64_t axis = normalizeAxis(gather.getAxis(), shape.rank());
    if (!begins || begins->size() != 1 || begins->front() < 0 || gather.getBatchDims() != 0 ||
        !((*part)[axis] = positionIn(begins->front(), shape[axis])))
      return std::nullopt;
  } else {
    Shape result = shapeOf(op->getResult(0));
    if (!begins)
      return std::nullopt;
    for (auto [stretch, begin, size, whole] :
         llvm::zip(*part, *begins, result.dims(), shape.dims())) {
      if (size.isStatic() && begin >= 0)
        stretch = {begin, size.size()};
      else if (size != whole)
        return std::nullopt;
    }
  }
  return part ? std::optional(normalized(*part, shape)) : std::nullopt;
}

/// For each axis of an op's result, the axis of one operand that goes with it position by position.
/// It is `unrelated` if the operand is the same for all positions.
using AxisLinks = Ints;
constexpr int64_t unrelated = -1, entangled = -2;

AxisLinks broadcastLinks(const Shape &operand, const Shape &result) {
  AxisLinks links(result.rank(), unrelated);
  for (int64_t back = 1; back <= operand.rank(); ++back)
    if (operand[-back] != 1)
      links.end()[-back] = operand[-back] == result[-back] ? operand.rank() - back : entangled;
  return links;
}

/// An axis survives a reshape if it keeps its size and the elements after it.
AxisLinks reshapeLinks(const Shape &operand, const Shape &result) {
  AxisLinks links(result.rank(), entangled);
  auto after = [](const Shape &shape, int64_t axis) {
    return productOf(ArrayRef(shape.dims()).drop_front(axis + 1));
  };
  for (int64_t to = 0; to < result.rank(); ++to)
    for (int64_t from = 0; from < operand.rank(); ++from)
      if (operand[from] == result[to] && after(operand, from) == after(result, to))
        links[to] = from;
  return links;
}

AxisLinks productLinks(BatchMatMulOp op, unsigned index) {
  Shape operand = shapeOf(op->getOperand(index));
  AxisLinks links = broadcastLinks(operand, shapeOf(op.getOutput()));
  bool isLast = index == 0 ? op.getAdjX() : !op.getAdjY();
  links.end()[-2] = links.back() = unrelated;
  links[links.size() - 2 + index] = operand.rank() - (isLast ? 1 : 2);
  return links;
}

AxisLinks reductionLinks(Operation *op, int64_t rank) {
  std::optional<Ints> axes = constantInts(op->getOperand(1));
  AxisLinks links;
  if (!axes)
    return AxisLinks(rankOf(op->getResult(0)), entangled);
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (!llvm::is_contained(*axes, axis) && !llvm::is_contained(*axes, axis - rank))
      links.push_back(axis);
    else if (intOption(op, "keep_dims") != 0)
      links.push_back(entangled);
  }
  return links;
}

AxisLinks linksOf(Operation *op, unsigned index) {
  Shape operand = shapeOf(op->getOperand(index));
  Shape result = shapeOf(op->getResult(0));
  if (optimizer::isElementwise(op))
    return broadcastLinks(operand, result);
  if (auto matmul = dyn_cast<BatchMatMulOp>(op))
    return productLinks(matmul, index);
  AxisLinks links = sequence(0, result.rank());
  if (isa<ConcatenationOp>(op)) {
    links[normalizeAxis(intOption(op, "axis"), result.rank())] = entangled;
    return links;
  }
  if (index > 0)
    return AxisLinks(result.rank(), unrelated);
  if (optimizer::isReshape(op))
    return reshapeLinks(operand, result);
  if (std::optional<Ints> permutation = optimizer::permutationOf(op))
    return *permutation;
  if (infoOf(op)->role == Role::Reduction)
    return reductionLinks(op, operand.rank());
  bool keepsRows = isa<SoftmaxOp, LogSoftmaxOp, L2NormalizationOp>(op) ||
                   (isa<FullyConnectedOp>(op) && operand.rank() == result.rank() &&
                    operand[-1] == shapeOf(op->getOperand(1))[-1]);
  if (!keepsRows && !isa<Conv2DOp, DepthwiseConv2DOp>(op))
    return AxisLinks(result.rank(), entangled);
  links.back() = entangled;
  return links;
}

class ReadRegion {
public:
  /// `last` is read only by `readers`, which take parts of it.
  ReadRegion(Operation *last, ArrayRef<Operation *> readers) : readers(readers) {
    Value result = last->getResult(0);
    for (Operation *reader : readers)
      want(result, *partTakenBy(reader));
    // The last op goes first, so that all readers of an op are decided before it is.
    while (!pending.empty()) {
      Operation *op = pending.extract(pending.begin()).value();
      if (op == last ||
          llvm::all_of(op->getUsers(), [&](Operation *user) { return members.contains(user); }))
        admit(op);
    }
  }

  bool isEmpty() const { return members.empty(); }

  Replaced replaced() const {
    SmallVector<Operation *> ops;
    for (const auto &[op, member] : llvm::reverse(members))
      ops.append({member.window ? member.window->padding : nullptr, op});
    llvm::append_range(ops, readers);
    return {ops,
            llvm::map_to_vector(readers, [](Operation *op) -> Value { return op->getResult(0); }),
            members.front().first};
  }

  Values build(Draft &b) {
    for (const auto &[op, member] : llvm::reverse(members)) {
      b.setLocation(op->getLoc());
      built[op->getResult(0)].emplace_back(member.given, rebuild(b, op, member));
    }
    Values results;
    for (Operation *reader : readers) {
      b.setLocation(reader->getLoc());
      results.push_back(b.reshape(partOf(b, reader->getOperand(0), *partTakenBy(reader)),
                                  *optimizer::reshapeSizes(shapeOf(reader->getResult(0)))));
    }
    return results;
  }

private:
  struct Member {
    /// The part of its result that it will compute, and the parts of its operands that this needs.
    Part given;
    SmallVector<Part, 2> needs;
    /// For a convolution: with the padding that is left.
    std::optional<Convolution> window;
  };

  void want(Value value, const Part &part) {
    auto [entry, isNew] = wanted.try_emplace(value, part);
    if (!isNew)
      entry->second = normalized(hull(entry->second, part), shapeOf(value));
    if (Operation *op = value.getDefiningOp(); op && infoOf(op) && op->getNumResults() == 1)
      pending.insert(op);
  }

  static Shape shapeOfPart(Value value, const Part &part) {
    Dims dims = shapeOf(value).dims();
    for (auto [size, stretch] : llvm::zip(dims, part))
      size = stretch ? stretch->count : size;
    return dims;
  }

  /// Widens the part that a convolution needs by its window.
  static bool fitWindow(Operation *op, Member &member) {
    member.window = matchConvolution(op);
    if (!member.window)
      return false;
    Shape input = shapeOf(member.window->input);
    for (auto [axis, sweep] : llvm::zip(std::array{1, 2}, member.window->sweeps)) {
      std::optional<Stretch> &stretch = member.needs[0][axis];
      if (!stretch)
        continue;
      if (!input[axis].isStatic())
        return false;
      int64_t begin = stretch->begin * sweep.stride - sweep.before;
      int64_t end = begin + (stretch->count - 1) * sweep.stride + sweep.span();
      sweep.before = std::max<int64_t>(-begin, 0);
      sweep.after = std::max<int64_t>(end - input[axis].size(), 0);
      stretch = {begin + sweep.before, end - sweep.after - begin - sweep.before};
      if (stretch->count <= 0)
        return false;
    }
    member.needs[0] = normalized(member.needs[0], input);
    return true;
  }

  static Value operandOf(Operation *op, const Member &member, unsigned index) {
    return member.window && index == 0 ? member.window->input : op->getOperand(index);
  }

  void admit(Operation *op) {
    auto isUsable = [](Value tensor) { return shapeOf(tensor).hasRank() && bytesOf(tensor) > 0; };
    Value result = op->getResult(0);
    Member member{wanted[result], {}, {}};
    if (isWhole(member.given) || !llvm::all_of(tensorsOf(op), isUsable) ||
        optimizer::hasSeveralScales(result) || op->hasAttr("version") ||
        op->getNumOperands() == 0 || isStored(undequantized(result)))
      return;
    SmallVector<AxisLinks> links;
    for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
      links.push_back(isAbsent(operand) ? AxisLinks() : linksOf(op, index));
      for (auto [stretch, link] : llvm::zip(member.given, links.back()))
        if (link == entangled || (link >= 0 && optimizer::hasSeveralScales(undequantized(operand))))
          stretch.reset();
    }
    if (isWhole(member.given) ||
        (optimizer::isReshape(op) && !optimizer::reshapeSizes(shapeOfPart(result, member.given))))
      return;
    for (auto [operand, own] : llvm::zip(op->getOperands(), links)) {
      Part &need = member.needs.emplace_back(isAbsent(operand) ? 0 : rankOf(operand));
      for (auto [stretch, link] : llvm::zip(member.given, own))
        if (link >= 0)
          need[link] = stretch;
    }
    if (isa<Conv2DOp, DepthwiseConv2DOp>(op) && !fitWindow(op, member))
      return;
    for (auto [index, need] : llvm::enumerate(member.needs))
      if (Value operand = operandOf(op, member, index); !isAbsent(operand))
        want(operand, need);
    members.insert({op, member});
  }

  Value rebuild(Draft &b, Operation *op, const Member &member) {
    Value result = op->getResult(0);
    Values operands;
    for (auto [index, need] : llvm::enumerate(member.needs))
      operands.push_back(partOf(b, operandOf(op, member, index), need));
    if (optimizer::isReshape(op))
      return b.reshape(operands[0], *optimizer::reshapeSizes(shapeOfPart(result, member.given)));
    if (!member.window)
      return b.recreate(op, operands)[0];
    Convolution smaller = *member.window;
    smaller.input = operands[0];
    return buildConvolution(b, smaller, isa<DepthwiseConv2DOp>(op), elementTypeOf(result));
  }

  /// The first that is built of a member's result holds every part that is asked for.
  Value partOf(Draft &b, Value value, const Part &part) {
    if (isWhole(part))
      return value;
    auto &known = built[value];
    for (const auto &[held, tensor] : known)
      if (held == part)
        return tensor;
    auto [held, tensor] = members.contains(value.getDefiningOp())
                              ? known.front()
                              : std::pair(Part(part.size()), value);
    Ints begins(part.size(), 0), sizes = shapeOf(tensor).sizesOrDynamic();
    for (auto [begin, size, stretch, origin] : llvm::zip(begins, sizes, part, held))
      if (stretch)
        std::tie(begin, size) =
            std::pair(stretch->begin - (origin ? origin->begin : 0), stretch->count);
    known.emplace_back(part, sliceFrom(b, tensor, begins, sizes));
    return known.back().second;
  }

  /// SLICE cannot count from the end.
  static Value sliceFrom(Draft &b, Value tensor, Ints begins, Ints sizes) {
    if (llvm::is_contained(begins, -1)) {
      Ints fromTheEnd =
          llvm::map_to_vector<6>(begins, [](int64_t begin) { return std::min<int64_t>(begin, 0); });
      Dims dims = shapeOf(tensor).dims();
      for (auto [begin, size] : llvm::zip(begins, dims))
        if (begin < 0)
          std::tie(begin, size) = std::pair(0, 1);
      tensor = b.create(
          StridedSliceOp::info(),
          {tensor, b.ints(fromTheEnd), b.ints(Ints(dims.size(), 0)), b.ints(Ints(dims.size(), 1))},
          {{"end_mask", (1 << dims.size()) - 1}}, tensorType(dims, elementTypeOf(tensor)))[0];
    }
    return sizes == shapeOf(tensor).sizesOrDynamic()
               ? tensor
               : b.op<SliceOp>({tensor, b.ints(begins), b.ints(sizes)});
  }

  struct LaterFirst {
    bool operator()(Operation *a, Operation *b) const { return a != b && b->isBeforeInBlock(a); }
  };

  SmallVector<Operation *> readers;
  std::set<Operation *, LaterFirst> pending;
  llvm::DenseMap<Value, Part> wanted;
  /// The last op first.
  llvm::MapVector<Operation *, Member> members;
  llvm::DenseMap<Value, SmallVector<std::pair<Part, Value>, 1>> built;
};

} // namespace

void computeOnlyWhatIsRead(Operation *op, Tuner &tuner) {
  if (op->getNumResults() != 1 || op->use_empty() ||
      !llvm::all_of(op->getUses(), [](mlir::OpOperand &use) {
        return use.getOperandNumber() == 0 && partTakenBy(use.getOwner());
      }))
    return;
  ReadRegion region(op, llvm::to_vector(op->getUsers()));
  // The ops stay what they were, so the cost model cannot be far off.
  if (!region.isEmpty())
    tuner.choose(region.replaced(), {[&](Draft &b) { return region.build(b); }}, 0.95);
}

} // namespace graphkiln::runtime
