// Integers and flags in float32, where an op has no kernel for them.

#include "runtime/legalize/KernelLimits.h"
#include "runtime/rewrites/Groups.h"
#include "runtime/rewrites/Magnitude.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// Every integer up to this is a float32.
constexpr double exactInFloat = 0x1p24;

double boundedMagnitude(Value value, int &effort) {
  DType type = dtypeOf(value);
  if (const Tensor *constant = constantOf(value)) {
    double most = 0;
    for (double number : constant->toDoubles())
      most = std::max(most, std::abs(number));
    return most;
  }
  if (type == DType::Bool)
    return 1;
  if (!isInteger(type))
    return HUGE_VAL;
  double ofType = std::ldexp(1, static_cast<int>(bitWidth(type)) - (isUnsigned(type) ? 0 : 1));
  Operation *op = value.getDefiningOp();
  if (!op || !infoOf(op) || op->getNumOperands() == 0 || --effort < 0)
    return ofType;
  auto of = [&](unsigned operand) { return boundedMagnitude(op->getOperand(operand), effort); };
  auto count = [](Value tensor) {
    return shapeOf(tensor).isStatic() ? static_cast<double>(product(loadedSizes(tensor))) : 0x1p31;
  };
  double most = ofType;
  if (isa<ArgMaxOp, ArgMinOp, ShapeOp>(op)) {
    most = count(op->getOperand(0));
  } else if (isa<CastOp, NegOp, AbsOp, ReduceMaxOp, ReduceMinOp>(op)) {
    most = of(0);
  } else if (isa<AddOp, SubOp>(op)) {
    most = of(0) + of(1);
  } else if (isa<MulOp>(op)) {
    most = of(0) * of(1);
  } else if (isa<SumOp, CumsumOp>(op)) {
    most = of(0) * count(op->getOperand(0));
  } else if (infoOf(op)->copies || isa<MaximumOp, MinimumOp>(op)) {
    most = 0;
    for (unsigned operand : dataOperands(op))
      most = std::max(most, of(operand));
  }
  return std::min(most, ofType);
}

Values inFloat(Rewriter &rewriter, Operation *op, function_ref<Value(Value)> prepare) {
  Type reals = rewriter.type(DType::Float32);
  Values operands = mapData(op, [&](Value x) { return rewriter.cast(prepare(x), DType::Float32); });
  Values results = rewriter.recreate(
      op, operands, {},
      SmallVector<Type>(isa<ArgMaxOp, ArgMinOp>(op) ? 0 : op->getNumResults(), reals));
  for (auto [result, original] : llvm::zip(results, op->getResults()))
    result = rewriter.cast(result, dtypeOf(original));
  return results;
}

// op(x: int32 or bool)  ->  cast(op(cast(x) to float32))
// Holds when every number is small. An op that only copies takes any others in two halves.
LogicalResult integersAsFloats(Operation *op, Rewriter &rewriter) {
  if (!infoOf(op) || op->getNumResults() == 0 ||
      (!infoOf(op)->copies &&
       !isa<SumOp, CumsumOp, ReduceMaxOp, ReduceMinOp, ArgMaxOp, ArgMinOp, AbsOp, NegOp>(op)))
    return rewriter.decline("the op is not exact in float");
  Value typed = op->getOperand(infoOf(op)->typedOperand);
  if (isQuantized(typed) || (dtypeOf(typed) != DType::Int32 && dtypeOf(typed) != DType::Bool) ||
      !llvm::all_of(tensorsOf(op), [](Value v) { return shapeOf(v).isStatic() && bytesOf(v) > 0; }))
    return rewriter.decline("it takes no int32 or bool of a fixed shape");
  auto isSmall = [](Value value) { return magnitudeOf(value) <= exactInFloat; };
  if (isSmall(op->getResult(0)) && isSmall(typed))
    return rewriter.replaceWith(inFloat(rewriter, op, [](Value x) { return x; }));
  if (!infoOf(op)->copies)
    return rewriter.decline("a number could be too large for a float");
  constexpr int64_t half = 1 << 16;
  llvm::SmallDenseMap<Value, Value> upper;
  Values high = inFloat(rewriter, op, [&](Value x) { return upper[x] = rewriter.div(x, half); });
  Values results =
      inFloat(rewriter, op, [&](Value x) { return rewriter.sub(x, rewriter.mul(upper[x], half)); });
  for (auto [low, own] : llvm::zip_equal(results, high))
    low = rewriter.add(rewriter.mul(own, half), low);
  return rewriter.replaceWith(results);
}

const Rewrite floatedIntegers(group::weights, "integers-as-floats", integersAsFloats);

} // namespace

double magnitudeOf(Value value) {
  int effort = 64;
  return boundedMagnitude(value, effort);
}

} // namespace graphkiln::runtime
