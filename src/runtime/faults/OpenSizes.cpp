#include "runtime/faults/OpenSizes.h"

#include "lite/FullInputs.h"
#include "lite/Functions.h"

namespace graphkiln::runtime {

using namespace lite;

namespace {

bool isTransposed(Operation *op) { return isa<TransposeConvOp, Conv3DTransposeOp>(op); }

/// A size of the result of `op`, from `size`, the input's along the same axis.
Value sizeAfter(Builder &b, Operation *op, int64_t axis, Value size) {
  if (auto mirror = dyn_cast<MirrorPadOp>(op)) {
    Ints amounts = constantInts(mirror.getPaddings()).value();
    return b.add(size, amounts[2 * axis] + amounts[2 * axis + 1]);
  }
  if (auto blocks = dyn_cast<SpaceToDepthOp>(op))
    return b.floorDiv(size, blocks.getBlockSize());
  StringRef letter = StringRef("dhw").take_back(rankOf(op->getResult(0)) - 2).substr(axis - 1, 1);
  int64_t stride = intOption(op, text("stride_", letter));
  int64_t reach = 0;
  bool isValid = static_cast<Padding>(intOption(op, "padding")) == Padding::Valid;
  if (isValid && op->getNumOperands() == 1)
    reach = intOption(op, letter == "h" ? "filter_height" : "filter_width") - 1;
  else if (isValid)
    reach = (shapeOf(op->getOperand(1))[isa<Conv3DOp>(op) ? axis - 1 : axis].size() - 1) *
            intOption(op, text("dilation_", letter));
  return b.floorDiv(b.maximum(b.add(size, stride - 1 - reach), 0), stride);
}

} // namespace

ValueRange sizeOperandsOf(Operation *op) {
  if (isa<RangeOp, WhereOp, UniqueOp, SegmentSumOp>(op))
    return op->getOperands();
  if (isa<FillOp, TransposeConvOp, Conv3DTransposeOp, RandomUniformOp, RandomStandardNormalOp>(op))
    return op->getOperands().take_front();
  if (isa<OneHotOp, SparseToDenseOp, PadOp, PadV2Op, MirrorPadOp>(op))
    return op->getOperands().slice(1, 1);
  if (isa<ScatterNdOp, UnsortedSegmentSumOp, UnsortedSegmentProdOp, UnsortedSegmentMaxOp,
          UnsortedSegmentMinOp>(op))
    return op->getOperands().take_back();
  if (isa<NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(op))
    return op->getOperands().slice(2, 1);
  if (isa<ReshapeOp, SliceOp, StridedSliceOp, SplitVOp, TileOp, BroadcastToOp, TopKV2Op,
          ResizeBilinearOp, ResizeNearestNeighborOp>(op) ||
      (infoOf(op) && infoOf(op)->role == Role::Reduction))
    return op->getOperands().drop_front();
  return {};
}

bool isWindowed(Operation *op) {
  return isa<Conv2DOp, DepthwiseConv2DOp, Conv3DOp, AveragePool2DOp, MaxPool2DOp, SpaceToDepthOp,
             DepthToSpaceOp>(op) ||
         isTransposed(op);
}

OpenSizes::OpenSizes(ModuleOp module) : isNetwork(module->hasAttr(fullInputsAttr)) {
  mlir::SymbolTable symbols(module);
  for (FuncOp entry : entryFunctions(module))
    follow(entry, symbols);
}

bool OpenSizes::meetsDataSize(Operation *op) const {
  auto isSizedByData = [&](Value value) { return sizedByData.contains(value); };
  return llvm::any_of(op->getOperands(), isSizedByData) ||
         llvm::any_of(op->getResults(), isSizedByData);
}

bool OpenSizes::mayMeetEmpty(Operation *op) const {
  auto isAtRisk = [&](Value value) {
    return mayBeEmpty(value) && !(isNetwork && hasOpenSize(value));
  };
  return meetsDataSize(op) || llvm::any_of(op->getOperands(), isAtRisk) ||
         llvm::any_of(op->getResults(), isAtRisk);
}

bool OpenSizes::letsDataDecide(Operation *op, const mlir::SymbolTable &symbols) {
  bool decides = meetsDataSize(op) || !llvm::all_of(sizeOperandsOf(op), [&](Value operand) {
                   return fromSizes.contains(operand);
                 });
  for (FuncOp callee : calleesOf(op, symbols)) {
    for (auto [argument, operand] :
         llvm::zip(callee.getArguments(), op->getOperands().drop_front(isa<IfOp>(op) ? 1 : 0))) {
      // A loop's value may change its size from step to step.
      if (hasOpenSize(argument) && (sizedByData.contains(operand) ||
                                    (isa<WhileOp>(op) && shapeOf(argument) != shapeOf(operand))))
        sizedByData.insert(argument);
      if (fromSizes.contains(operand) && symbolicInts(operand) && !constantOf(operand))
        fromSizes.insert(argument);
    }
    follow(callee, symbols);
    decides |= isa<IfOp>(op) || llvm::any_of(outputsOf(callee), [&](Value output) {
                 return sizedByData.contains(output);
               });
  }
  return decides || !(infoOf(op) || callsFunctions(op));
}

void OpenSizes::follow(FuncOp function, const mlir::SymbolTable &symbols) {
  if (!followed.insert(function).second)
    return;
  int64_t products = 0;
  bool hasSoftmax = false;
  for (Operation &op : function.front()) {
    if (llvm::any_of(op.getResults(), hasOpenSize) || callsFunctions(&op))
      if (letsDataDecide(&op, symbols))
        sizedByData.insert_range(llvm::make_filter_range(op.getResults(), hasOpenSize));
    auto isFromSizes = [&](Value operand) { return fromSizes.contains(operand); };
    if (isa<ShapeOp>(op)
            ? !meetsDataSize(&op)
            : mlir::isMemoryEffectFree(&op) && llvm::all_of(op.getOperands(), isFromSizes))
      fromSizes.insert_range(op.getResults());
    if (op.getNumResults() != 1 || !hasOpenSize(op.getResult(0)) || meetsDataSize(&op))
      continue;
    products += isa<BatchMatMulOp>(op) ? 1 : 0;
    hasSoftmax |= isa<SoftmaxOp>(op);
    isNetwork |= isWindowed(&op) || (hasSoftmax && products >= 2);
  }
}

void SizeForecast::addKnown(Value value) {
  if (hasOpenSize(value) && shapeOf(value).hasRank())
    for (int64_t axis = 0; axis < rankOf(value); ++axis)
      if (Dim size = shapeOf(value)[axis]; !size.isAnonymous() && !knows(size))
        origins.push_back({size, value, axis, true});
}

void SizeForecast::addSkipped(Operation *op) {
  if (isa<TopKV2Op>(op))
    for (Value result : op->getResults())
      if (Shape shape = shapeOf(result); shape.hasRank() && !knows(shape[-1]))
        origins.push_back({shape[-1], result, -1, false});
  bool isMirror = isa<MirrorPadOp>(op) && constantInts(op->getOperand(1));
  if ((!isMirror && !isWindowed(op)) || isa<DepthToSpaceOp>(op) ||
      (op->getNumOperands() > 1 && hasOpenSize(op->getOperand(1))))
    return;
  Shape before = shapeOf(op->getOperand(0));
  Shape after = shapeOf(op->getResult(0));
  if (!before.hasRank() || !after.hasRank())
    return;
  int64_t margin = isMirror || isTransposed(op) ? 0 : 1;
  for (int64_t axis = margin; axis < after.rank() - margin; ++axis)
    if (!after[axis].isAnonymous() && !knows(after[axis]) &&
        (isTransposed(op) || knows(before[axis])))
      origins.push_back({after[axis], op->getResult(0), axis, false});
}

const SizeForecast::Origin *SizeForecast::originOf(const Dim &size) const {
  const Origin *found = llvm::find_if(origins, [&](const Origin &o) { return o.size == size; });
  return found == origins.end() ? nullptr : found;
}

bool SizeForecast::knows(const Dim &size) const {
  return originOf(size) ||
         (!size.isAnonymous() && llvm::all_of(size.symbols(), [&](Dim::Symbol symbol) {
           return originOf(Dim(1, symbol));
         }));
}

Value SizeForecast::build(Builder &b, const Dim &size) const {
  if (const Origin *origin = originOf(size)) {
    if (origin->isKnown)
      return b.dim(origin->value, origin->axis);
    Operation *op = origin->value.getDefiningOp();
    if (auto top = dyn_cast<TopKV2Op>(op))
      return b.reshape(b.cast(top.getK(), DType::Int32), {});
    if (isTransposed(op))
      return b.gather(op->getOperand(0), b.intScalar(origin->axis));
    return sizeAfter(b, op, origin->axis, build(b, shapeOf(op->getOperand(0))[origin->axis]));
  }
  Value product = b.intScalar(size.factor());
  for (Dim::Symbol symbol : size.symbols())
    product = b.mul(product, build(b, Dim(1, symbol)));
  return product;
}

Value SizeForecast::arePositive(Builder &b, ArrayRef<Dim> sizes) const {
  if (llvm::is_contained(sizes, Dim(0)))
    return b.scalar(0, DType::Bool);
  Value least = build(b, sizes.front());
  for (const Dim &size : sizes.drop_front())
    least = b.minimum(least, build(b, size));
  return b.greater(least, 0);
}

} // namespace graphkiln::runtime
