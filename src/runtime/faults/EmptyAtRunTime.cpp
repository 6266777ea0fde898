#include "decompose/array/Axes.h"
#include "lite/Functions.h"
#include "lite/Queries.h"
#include "runtime/faults/OpenSizes.h"
#include "runtime/faults/Outputs.h"
#include "runtime/faults/Passes.h"

namespace graphkiln::runtime {

using namespace lite;

namespace {

// These give forms that take an empty tensor and cost about the same, or nothing if they have none.

// unpack(x)  ->  split(reshape(x)), or a gather for each result
// UNPACK refuses an empty tensor.
Values unpackEmpty(Builder &b, UnpackOp op) {
  Value input = op.getInput();
  int64_t rank = rankOf(input);
  int64_t axis = normalizeAxis(op.getAxis(), rank);
  constexpr int64_t mostGathers = 4;
  if (op.getNum() > mostGathers && axis + 1 < rank && SplitOp::info().takes(elementTypeOf(input))) {
    Ints groups(rank - 1, 1);
    groups[axis] = 2;
    return b.split(array::mergeAxes(b, input, groups), axis, op.getNum());
  }
  return llvm::map_to_vector<4>(sequence(0, op.getNum()),
                                [&](int64_t i) { return b.gather(input, b.intScalar(i), axis); });
}

// mirror_pad(x)  ->  a gather for each padded axis
// Holds when those axes are static. See `sizesThatFail`.
Values reflectEmpty(Builder &b, MirrorPadOp op) {
  std::optional<Ints> amounts = constantInts(op.getPaddings());
  if (!amounts || op.getMode() != MirrorMode::Reflect)
    return {};
  Shape shape = shapeOf(op.getInput());
  Ints axes = sequence(0, shape.rank());
  llvm::erase_if(axes, [&](int64_t a) { return (*amounts)[2 * a] + (*amounts)[2 * a + 1] == 0; });
  constexpr int64_t mostPositions = 4096;
  if (axes.empty() || !llvm::all_of(axes, [&](int64_t axis) {
        return shape[axis].isStatic() && shape[axis].size() <= mostPositions &&
               std::max((*amounts)[2 * axis], (*amounts)[2 * axis + 1]) < shape[axis].size();
      }))
    return {};
  Value result = op.getInput();
  for (int64_t axis : axes) {
    int64_t last = shape[axis].size() - 1;
    Ints positions;
    for (int64_t i = -(*amounts)[2 * axis]; i <= last + (*amounts)[2 * axis + 1]; ++i)
      positions.push_back(last - std::abs(last - std::abs(i)));
    result = b.gather(result, b.ints(positions), axis);
  }
  return {result};
}

// reduce_max(x)  ->  minimum(x is empty ? -inf : inf, reduce_max(x)), and likewise reduce_min
// Over nothing, the kernels give the largest finite number.
Values reduceEmpty(Builder &b, Operation *op) {
  Value input = op->getOperand(0);
  Shape shape = shapeOf(input);
  Dims reduced;
  for (int64_t axis : constantInts(op->getOperand(1)).value_or(Ints()))
    if (!differ(shape[axis], 0))
      reduced.push_back(shape[axis]);
  if (reduced.empty())
    return {};

  // Reading the size from an argument leaves XNNPACK's cluster whole.
  SizeForecast forecast;
  for (Value argument : op->getBlock()->getArguments())
    forecast.addKnown(argument);
  forecast.addKnown(input);
  auto spreadsResultAgain = [&](Operation *user) {
    return infoOf(user) && infoOf(user)->role == Role::Binary &&
           shapeOf(user->getResult(0)) == shape;
  };
  if (dtypeOf(input) != DType::Float32 || llvm::all_of(op->getUsers(), spreadsResultAgain) ||
      !llvm::all_of(reduced, [&](const Dim &size) { return forecast.knows(size); }))
    return {};
  double ofNothing = isa<ReduceMaxOp>(op) ? -INFINITY : INFINITY;
  Value bound = b.select(forecast.arePositive(b, reduced), -ofNothing, ofNothing);
  Value result = b.recreate(op, Values(op->getOperands())).front();
  return {isa<ReduceMaxOp>(op) ? b.minimum(bound, result) : b.maximum(bound, result)};
}

Values formForEmpty(Builder &b, Operation *op) {
  if (op->getNumOperands() == 0 || !mayBeEmpty(op->getOperand(0)) ||
      !shapeOf(op->getOperand(0)).hasRank())
    return {};
  if (isa<ReduceMaxOp, ReduceMinOp>(op))
    return reduceEmpty(b, op);
  auto keepsType = [&](Value v) { return elementTypeOf(v) == elementTypeOf(op->getOperand(0)); };
  if (!llvm::all_of(op->getResults(), keepsType))
    return {};
  if (auto unpack = dyn_cast<UnpackOp>(op))
    return unpackEmpty(b, unpack);
  if (auto mirror = dyn_cast<MirrorPadOp>(op))
    return reflectEmpty(b, mirror);
  return {};
}

/// Returns whether the op was replaced.
bool replaceForEmpty(Operation *op) {
  mlir::OpBuilder inserter(op);
  Builder b(inserter, op->getLoc());
  Values results = formForEmpty(b, op);
  if (results.empty())
    return false;
  for (auto [before, after] : llvm::zip_equal(op->getResults(), results))
    after.setType(before.getType());
  op->replaceAllUsesWith(results);
  op->erase();
  return true;
}

/// Whether the runtime may allocate the result as it goes. Python refuses to read such a tensor
/// when it is empty.
bool isAllocatedLate(Operation *op) {
  if (isa<IfOp, WhileOp, ReadVariableOp, WhereOp, UniqueOp, RangeOp, FillOp, SliceOp, TopKV2Op,
          SegmentSumOp, UnsortedSegmentSumOp, UnsortedSegmentProdOp, UnsortedSegmentMaxOp,
          UnsortedSegmentMinOp>(op))
    return true;
  auto isComputedSize = [](Value operand) { return !constantOf(operand); };
  return llvm::any_of(sizeOperandsOf(op), isComputedSize);
}

void copyLateOutputs(FuncOp entry) {
  Operation *terminator = entry.front().getTerminator();
  mlir::OpBuilder inserter(terminator);
  Builder b(inserter, terminator->getLoc());
  for (mlir::OpOperand &output : terminator->getOpOperands()) {
    Value value = output.get();
    bool canCopy = BroadcastToOp::info().takes(elementTypeOf(value));
    if (canCopy && mayBeEmpty(value) && value.getDefiningOp() &&
        isAllocatedLate(value.getDefiningOp())) {
      b.setLocation(value.getLoc());
      output.set(separateCopy(b, value));
      output.get().setType(value.getType());
    }
  }
}

void guardModule(ModuleOp module) {
  OpenSizes open(module);
  SmallVector<Operation *> atRisk = opsWhere(module, [&](Operation *op) {
    // Transposes under an open batch are too common to guard for the sake of 2.14.
    return isa<TransposeOp>(op) ? open.meetsDataSize(op) : open.mayMeetEmpty(op);
  });
  // Even in a network, whose inputs are never empty, a slice may keep nothing.
  auto isOpenSlice = [](Value output) {
    return llvm::isa_and_present<SliceOp, StridedSliceOp>(output.getDefiningOp()) &&
           mayBeEmpty(output);
  };
  SmallVector<FuncOp> entries = llvm::filter_to_vector(entryFunctions(module), [&](FuncOp entry) {
    return open.mayMeetEmpty(entry.front().getTerminator()) ||
           llvm::any_of(outputsOf(entry), isOpenSlice);
  });
  if (atRisk.empty() && entries.empty())
    return;
  llvm::erase_if(atRisk, replaceForEmpty);
  skipEmptyWork(atRisk);
  removeDeadCode(module);
  onEachFunction<separateOutputs>(module);
  llvm::for_each(entries, copyLateOutputs);
}

} // namespace

const Pass guardEmptyTensors("guard-empty-tensors",
                             "Keep tensors that turn out empty from the ops that fail on them",
                             guardModule);

} // namespace graphkiln::runtime
