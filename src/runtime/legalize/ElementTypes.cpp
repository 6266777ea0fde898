// Runs an op in another element type that gives the same result.

#include "decompose/array/Axes.h"
#include "runtime/legalize/KernelLimits.h"

#include "llvm/ADT/StringExtras.h"

namespace graphkiln::runtime {
namespace {

using namespace lite;

/// The types that hold every value of `dtype`, narrowest first.
SmallVector<DType> widerTypes(DType dtype) {
  using enum DType;
  switch (dtype) {
  case Bool: return {Int8, UInt8, Int32};
  case Int8:
  case UInt8: return {Int16, Int32};
  case Int16:
  case UInt16: return {Int32};
  case Int32:
  case UInt32: return {Int64};
  case Float16:
  case BFloat16: return {Float32};
  default: return {};
  }
}

/// Rebuilds `op` with its data converted to `through`, and converts its results back.
LogicalResult runAs(Operation *op, DType through, Rewriter &rewriter,
                    function_ref<Value(Value, DType)> convert) {
  Values operands = mapData(op, [&](Value data) { return convert(data, through); });
  auto words = llvm::to_vector(llvm::split(infoOf(op)->resultTypes, ' '));
  SmallVector<Type> types;
  for (size_t i = 0; i < op->getNumResults(); ++i)
    types.push_back(words[std::min(i, words.size() - 1)] == "same" ? rewriter.type(through)
                                                                   : Type());
  Values results = rewriter.recreate(op, operands, {}, types);
  for (auto [result, type, original] : llvm::zip(results, types, op->getResults()))
    if (type)
      result = convert(result, dtypeOf(original));
  return rewriter.replaceWith(results);
}

LogicalResult runCastTo(Operation *op, DType through, Rewriter &rewriter) {
  return runAs(op, through, rewriter,
               [&](Value value, DType dtype) { return rewriter.cast(value, dtype); });
}

// op(x)  ->  cast(op(cast(x)))
// Holds when the kernel takes a wider type. Integers wrap around in the last cast as they would
// have in the op.
LogicalResult widenType(Operation *op, Rewriter &rewriter) {
  Type rejected = rejectedType(op);
  if (!rejected || isQuantized(rejected))
    return rewriter.decline("the kernel takes the type, or it is quantized");
  if (hasWeights(op) && !isa<BatchMatMulOp, EmbeddingLookupOp>(op))
    return rewriter.decline("it has weights");
  if (isa<DequantizeOp, QuantizeOp, DensifyOp>(op))
    return rewriter.decline("the op's meaning depends on the type");
  for (DType wider : widerTypes(dtypeOf(rejected)))
    if (infoOf(op)->takes(rewriter.type(wider)))
      return runCastTo(op, wider, rewriter);
  // These have no kernel for int64 either, but can be spelled out in it.
  if (dtypeOf(rejected) == DType::UInt32 && isa<DivOp, FloorDivOp, ArgMaxOp, ArgMinOp>(op))
    return runCastTo(op, DType::Int64, rewriter);
  return rewriter.decline("the kernel takes no wider type");
}

// layer(x, w, b), any of them float16  ->  cast(layer(each as float32))
LogicalResult widenLayer(Operation *op, Rewriter &rewriter) {
  auto isHalf = [](Value value) {
    return !isAbsent(value) &&
           (dtypeOf(value) == DType::Float16 || dtypeOf(value) == DType::BFloat16);
  };
  if (!hasWeights(op) || llvm::none_of(op->getOperands(), isHalf) ||
      !isFloat(dtypeOf(op->getResult(0))) || (isa<EmbeddingLookupOp>(op) && !givesFloat32(op)))
    return rewriter.decline("no layer on 16-bit floats");
  Values operands(op->getOperands());
  for (Value &operand : llvm::make_filter_range(operands, isHalf))
    operand = constantOf(operand) && dtypeOf(operand) == DType::Float16
                  ? rewriter.op<DequantizeOp>(operand)
                  : rewriter.cast(operand, DType::Float32);
  Value result = rewriter.recreate(op, operands, {}, rewriter.type(DType::Float32)).front();
  return rewriter.replaceWith(rewriter.cast(result, dtypeOf(op->getResult(0))));
}

/// Whether an int64 value is made of sizes, or of numbers that came from a narrower type.
bool fitsInt32(Value value) {
  // The lowest int32 is left out, since dividing it by -1 overflows.
  auto fits = [](int64_t number) { return number > INT32_MIN && number <= INT32_MAX; };
  if (std::optional<Ints> numbers = constantInts(value))
    return llvm::all_of(*numbers, fits);
  std::optional<Dims> sizes = symbolicInts(value);
  return sizes && llvm::all_of(*sizes, [&](const Dim &size) {
           return !size.isAnonymous() && fits(size.factor());
         });
}

// op(x: int64)  ->  cast(op(cast(x) to int32))
// Holds when x is made of sizes and small constants, and the op cannot give anything larger.
LogicalResult narrowSizes(Operation *op, Rewriter &rewriter) {
  if (rejectedType(op) != rewriter.type(DType::Int64))
    return rewriter.decline("the kernel does not lack int64");
  if (!infoOf(op)->copies && !isa<DivOp, FloorDivOp, AbsOp, SignOp, ArgMaxOp, ArgMinOp>(op))
    return rewriter.decline("the result could exceed 32 bits");
  if (!llvm::all_of(dataOperands(op), [&](unsigned i) { return fitsInt32(op->getOperand(i)); }))
    return rewriter.decline("an operand could exceed 32 bits");
  return runCastTo(op, DType::Int32, rewriter);
}

Value sameBitsAs(Builder &b, Value value, DType dtype) {
  return b.typedOp<BitcastOp>(b.type(dtype), value);
}

// op(x: complex64, uint64 or uint32)  ->  bitcast(op(bitcast(x) to signed integers))
// Holds when the op only moves elements. Sums, products and equality of integers hold too.
LogicalResult moveAsBits(Operation *op, Rewriter &rewriter) {
  using enum DType;
  Type rejected = rejectedType(op);
  if (!rejected || !llvm::is_contained({Complex64, UInt64, UInt32}, dtypeOf(rejected)))
    return rewriter.decline("the kernel lacks no type that has a signed twin");
  bool ignoresSign = isa<AddOp, SubOp, MulOp, SumOp, CumsumOp, EqualOp, NotEqualOp>(op) &&
                     activationOf(op) == Activation::None;
  if (!infoOf(op)->copies && !(isInteger(dtypeOf(rejected)) && ignoresSign))
    return rewriter.decline("the op looks at the values");
  return runAs(op, dtypeOf(rejected) == UInt32 ? Int32 : Int64, rewriter,
               [&](Value value, DType dtype) { return sameBitsAs(rewriter, value, dtype); });
}

// cast(x: uint64)  ->  cast(bitcast(x) to int64), and the reverse.
// Holds both ways for integers. On the way to float32, a negative number stands for 2^64 more.
LogicalResult castAsSigned(CastOp op, Rewriter &rewriter) {
  DType from = dtypeOf(op.getInput());
  DType to = dtypeOf(op.getOutput());
  if (to == DType::UInt64 && (isInteger(from) || from == DType::Bool) && from != to)
    return rewriter.replaceWith(
        sameBitsAs(rewriter, rewriter.cast(op.getInput(), DType::Int64), to));
  if (from != DType::UInt64 || !(isInteger(to) || to == DType::Bool || to == DType::Float32))
    return rewriter.decline("no exact cast from or to uint64");
  Value result = rewriter.cast(sameBitsAs(rewriter, op.getInput(), DType::Int64), to);
  if (to == DType::Float32)
    result = rewriter.select(rewriter.less(result, 0), rewriter.add(result, 0x1p64), result);
  return rewriter.replaceWith(result);
}

// op(x: complex64)  ->  bitcast(op(bitcast(x) to float32 pairs))
// Holds when the op only adds or negates, along axes that are constant.
LogicalResult addAsPairs(Operation *op, Rewriter &rewriter) {
  if (!isa<AddOp, SubOp, NegOp, SumOp, MeanOp, CumsumOp, ScatterNdOp, UnsortedSegmentSumOp>(op) ||
      rejectedType(op) != rewriter.type(DType::Complex64))
    return rewriter.decline("not a linear op on complex numbers");
  bool hasAxes = isa<SumOp, MeanOp, CumsumOp>(op);
  std::optional<Ints> axes = hasAxes ? constantInts(op->getOperand(1)) : Ints();
  if (!axes || llvm::any_of(*axes, [](int64_t axis) { return axis < 0; }))
    return rewriter.decline("an axis could count from the end");
  Values operands =
      mapData(op, [&](Value data) { return sameBitsAs(rewriter, data, DType::Float32); });
  if (isa<ScatterNdOp>(op))
    operands[2] = rewriter.vector({operands[2], 2});
  Value pairs = rewriter.recreate(op, operands, {}, rewriter.type(DType::Float32)).front();
  return rewriter.replaceWith(sameBitsAs(rewriter, pairs, DType::Complex64));
}

// op(x)  ->  gather(flatten(x), op(positions in x))
// Holds when each element of the results is one of x, and GATHER takes the type. Its kernel for
// strings takes only a vector, so GATHER itself may need this.
LogicalResult moveByPositions(Operation *op, Rewriter &rewriter) {
  bool gathersStrings = isa<GatherOp>(op) && dtypeOf(op->getOperand(0)) == DType::String &&
                        shapeOf(op->getOperand(0)).hasRank() && rankOf(op->getOperand(0)) > 1;
  Type rejected = rejectedType(op);
  if (!gathersStrings && (!rejected || isQuantized(rejected) || !GatherOp::info().takes(rejected)))
    return rewriter.decline("the kernel takes the type, or GATHER does not");
  if (infoOf(op)->role != Role::Movement || isa<PadOp, SpaceToBatchNdOp>(op) ||
      dataOperands(op).size() != 1)
    return rewriter.decline("the results hold more than the elements of one tensor");
  Value flat;
  Values operands = mapData(op, [&](Value data) {
    flat = array::flatten(rewriter, data);
    return rewriter.reshapeTo(rewriter.range(rewriter.dim(flat, 0)), rewriter.shape(data));
  });
  SmallVector<Type> types(op->getNumResults(), rewriter.type(DType::Int32));
  Values results = rewriter.recreate(op, operands, {}, types);
  for (Value &result : results) {
    Value picked = rewriter.gather(flat, array::flatten(rewriter, result));
    result = rewriter.reshapeTo(picked, rewriter.shape(result));
  }
  return rewriter.replaceWith(results);
}

// op(x, indices)  ->  op(x, cast(indices) to int32)
// Holds because no tensor has more elements than an int32 counts.
LogicalResult convertIndices(Operation *op, Rewriter &rewriter) {
  auto isRejected = [&](unsigned index) { return hasRejectedIndexType(op, index); };
  if (llvm::none_of(llvm::seq(op->getNumOperands()), isRejected))
    return rewriter.decline("the kernel reads the indices as they are");
  Values operands(op->getOperands());
  for (unsigned index : llvm::make_filter_range(llvm::seq(op->getNumOperands()), isRejected)) {
    Value &indices = operands[index];
    // The bounds of a slice may lie anywhere beyond the axis.
    constexpr int64_t farthest = int64_t{1} << 30;
    if (isa<StridedSliceOp>(op) && dtypeOf(indices) == DType::Int64 && !fitsInt32(indices))
      indices = rewriter.maximum(rewriter.minimum(indices, farthest), -farthest);
    indices = rewriter.cast(indices, DType::Int32);
  }
  return rewriter.replaceWith(rewriter.recreate(op, operands));
}

const Rewrite widening(group::limits, "widen-type", widenType, 2);
const Rewrite widenedLayers(group::limits, "widen-type", widenLayer);
const Rewrite narrowing(group::limits, "narrow-sizes", narrowSizes, 3);
const Rewrite bits(group::limits, "move-as-bits", moveAsBits);
const Rewrite unsignedCasts(group::limits, "move-as-bits", castAsSigned);
const Rewrite pairs(group::limits, "add-as-pairs", addAsPairs);
const Rewrite positions(group::limits, "move-by-positions", moveByPositions);
const Rewrite indices(group::limits, "convert-indices", convertIndices, 4);

} // namespace
} // namespace graphkiln::runtime
