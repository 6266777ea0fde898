// Computes int64 shapes and indices in int32, which every kernel and delegate takes. Values that
// depend on one another are narrowed together or not at all, so no cast is ever added.
//
// A value need not fit to be narrowed: sums and products that end in a cast to int32 give the same
// low bits. It must fit wherever an op looks at its magnitude.

#include "optimize/Match.h"

#include "llvm/ADT/IntEqClasses.h"

namespace graphkiln::optimizer {
namespace {

/// In double, which cannot overflow and is exact as far as int32 reaches.
struct Interval {
  double low = -0x1p63;
  double high = 0x1p63;

  static Interval spanning(ArrayRef<double> values) {
    auto [low, high] = std::ranges::minmax(values);
    return low < -0x1p62 || high > 0x1p62 ? Interval() : Interval{low, high};
  }
  bool fits() const { return low >= -0x1p31 && high < 0x1p31; }
};

constexpr Interval anySize{0, 0x1p31 - 1};
constexpr Interval anyInt32{-0x1p31, 0x1p31 - 1};

bool isInt64(Value value) { return elementTypeOf(value).isSignlessInteger(64); }

bool holdsOnlyInt32(Value value) {
  DType type = dtypeOf(value);
  return !isQuantized(value) &&
         (type == DType::Bool || type == DType::Int32 || (isInteger(type) && bitWidth(type) < 32));
}

/// Whether the operand tells where or how many, rather than what. Such operands may be int32.
bool isIndex(mlir::OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<FillOp>(op))
    return use.getOperandNumber() == 0;
  return use.getOperandNumber() == 1 && isa<GatherOp, GatherNdOp, TileOp, BroadcastToOp, PadOp,
                                            PadV2Op, MirrorPadOp, ExpandDimsOp>(op);
}

bool onlyCopies(Operation *op) {
  return isa<ReshapeOp, SqueezeOp, ExpandDimsOp, TransposeOp, ConcatenationOp, PackOp, UnpackOp,
             SplitOp, SplitVOp, StridedSliceOp, SliceOp, GatherOp, GatherNdOp, TileOp,
             BroadcastToOp, ReverseV2Op, FillOp, SelectOp, SelectV2Op>(op);
}

bool keepsLowBits(Operation *op) {
  if (isa<CastOp>(op))
    return dtypeOf(op->getResult(0)) == DType::Int32 || isInt64(op->getResult(0));
  return onlyCopies(op) || isa<AddOp, SubOp, MulOp, NegOp, ReduceProdOp>(op);
}

bool picksOne(Operation *op) {
  // Of no elements, a reduction gives the limit of its type.
  if (isa<ReduceMaxOp, ReduceMinOp>(op))
    return shapeOf(op->getOperand(0)).elementCount().sizeOrDynamic() > 0;
  return isa<MaximumOp, MinimumOp>(op);
}

bool readsMagnitude(Operation *op) {
  return picksOne(op) || isComparison(op) || isa<CastOp, RangeOp, FloorModOp>(op);
}

bool dividesByPositive(Operation *op, ArrayRef<Interval> data) {
  return isa<DivOp, FloorDivOp>(op) && data[1].low >= 1;
}

class Narrowing {
public:
  void run(FuncOp function) {
    for (Value argument : function.getArguments())
      if (isInt64(argument))
        blocked.push_back(idOf(argument));
    for (Operation &op : function.front())
      if (!isa<ConstOp>(op))
        visit(&op);

    groups.compress();
    llvm::DenseSet<unsigned> blockedGroups;
    for (unsigned id : blocked)
      blockedGroups.insert(groups[id]);
    for (auto [use, id] : constantUses)
      if (!blockedGroups.contains(groups[id]))
        narrowConstant(*use);
    for (auto [value, id] : ids)
      if (!blockedGroups.contains(groups[id]))
        narrowResult(value);
  }

private:
  unsigned idOf(Value value) {
    auto [entry, isNew] = ids.try_emplace(value, ids.size());
    groups.grow(ids.size());
    return entry->second;
  }

  Interval intervalOf(Value value) const {
    if (const Tensor *tensor = constantOf(value))
      return tensor->size() == 0 ? Interval{0, 0} : Interval::spanning(tensor->toDoubles());
    Interval known = intervals.lookup(value);
    return holdsOnlyInt32(value) && !known.fits() ? anyInt32 : known;
  }

  /// What is known of an int32 value may prove that a sum of its int64 form fits.
  void followInt32(Operation *op) {
    auto isInt32 = [](Value value) { return elementTypeOf(value).isSignlessInteger(32); };
    if (!infoOf(op) || activationOf(op) != Activation::None ||
        llvm::none_of(op->getResults(), isInt32))
      return;
    SmallVector<Interval> data;
    for (Value operand : llvm::make_filter_range(op->getOperands(), isInt32))
      data.push_back(intervalOf(operand));
    for (Value result : llvm::make_filter_range(op->getResults(), isInt32))
      intervals[result] = resultInterval(op, data);
  }

  Interval resultInterval(Operation *op, ArrayRef<Interval> data) const {
    if (isa<ShapeOp, ArgMaxOp, ArgMinOp>(op))
      return anySize;
    if (isa<CastOp>(op))
      return intervalOf(op->getOperand(0));
    if (isa<AddOp>(op))
      return Interval::spanning({data[0].low + data[1].low, data[0].high + data[1].high});
    if (isa<SubOp>(op))
      return Interval::spanning({data[0].low - data[1].high, data[0].high - data[1].low});
    if (isa<MulOp>(op))
      return Interval::spanning({data[0].low * data[1].low, data[0].low * data[1].high,
                                 data[0].high * data[1].low, data[0].high * data[1].high});
    if (isa<FloorModOp>(op))
      return Interval::spanning({0, data[1].low, data[1].high});
    if (dividesByPositive(op, data))
      return Interval::spanning(
          {0, std::floor(data[0].low / data[1].low), data[0].high / data[1].low});
    if (data.empty() || (!onlyCopies(op) && !picksOne(op) && !isa<RangeOp>(op)))
      return {};
    SmallVector<double> ends;
    for (const Interval &interval : data)
      ends.append({interval.low, interval.high});
    return Interval::spanning(ends);
  }

  /// Whether the op has an int32 form that agrees with it.
  static bool hasNarrowForm(Operation *op, ArrayRef<Interval> data) {
    if (!infoOf(op) || activationOf(op) != Activation::None)
      return false;
    if (isa<CastOp>(op) && data.empty())
      return holdsOnlyInt32(op->getOperand(0));
    if (isa<ShapeOp>(op) || (isa<ArgMaxOp, ArgMinOp>(op) && data.empty()))
      return true;
    // The bounds of a slice must have one type, and are not followed here.
    if (isa<SliceOp, StridedSliceOp, SplitVOp>(op) && isInt64(op->getOperand(1)))
      return false;
    return keepsLowBits(op) || ((readsMagnitude(op) || dividesByPositive(op, data)) &&
                                std::ranges::all_of(data, &Interval::fits));
  }

  void visit(Operation *op) {
    followInt32(op);
    SmallVector<unsigned> members;
    SmallVector<mlir::OpOperand *> constants;
    SmallVector<Interval> data;
    for (mlir::OpOperand &use : op->getOpOperands()) {
      Value value = use.get();
      if (!isInt64(value))
        continue;
      if (isIndex(use)) {
        if (!constantOf(value) && !intervalOf(value).fits())
          blocked.push_back(idOf(value));
        continue;
      }
      data.push_back(intervalOf(value));
      if (constantOf(value))
        constants.push_back(&use);
      else
        members.push_back(idOf(value));
    }
    for (Value result : llvm::make_filter_range(op->getResults(), isInt64)) {
      intervals[result] = hasNarrowForm(op, data) ? resultInterval(op, data) : Interval();
      members.push_back(idOf(result));
    }
    if (members.empty())
      return;
    for (unsigned member : members)
      groups.join(members.front(), member);
    for (mlir::OpOperand *use : constants)
      constantUses.emplace_back(use, members.front());
    auto isSmall = [&](mlir::OpOperand *use) { return intervalOf(use->get()).fits(); };
    if (!hasNarrowForm(op, data) || !llvm::all_of(constants, isSmall))
      blocked.push_back(members.front());
  }

  static void narrowConstant(mlir::OpOperand &use) {
    mlir::OpBuilder inserter(use.getOwner());
    use.set(Builder(inserter, use.get().getLoc())
                .constant(constantOf(use.get())->convertedTo(DType::Int32)));
  }

  static void narrowResult(Value value) {
    mlir::Builder builder(value.getContext());
    value.setType(tensorType(shapeOf(value), builder.getI32Type()));
    Operation *op = value.getDefiningOp();
    for (StringRef option : {"out_type", "output_type"})
      if (op->hasAttr(option))
        op->setAttr(option, builder.getI64IntegerAttr(static_cast<int64_t>(DType::Int32)));
  }

  llvm::MapVector<Value, unsigned> ids;
  llvm::IntEqClasses groups;
  llvm::DenseMap<Value, Interval> intervals;
  SmallVector<unsigned> blocked;
  SmallVector<std::pair<mlir::OpOperand *, unsigned>> constantUses;
};

void narrowIndices(ModuleOp module) {
  for (auto function : module.getOps<FuncOp>())
    Narrowing().run(function);
}

} // namespace

const Pass narrowIndicesPass("narrow-indices", "Computes int64 shapes and indices in int32",
                             narrowIndices);

} // namespace graphkiln::optimizer
