// Spells ops out in more common ones.

#include "decompose/nn/Elementary.h"
#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

// op(x) [activation = relu]  ->  relu(op(x))
LogicalResult separateActivation(Operation *op, Rewriter &rewriter) {
  Activation activation = activationOf(op);
  if (!infoOf(op) || !mlir::isMemoryEffectFree(op) || activation == Activation::None ||
      activation > Activation::Relu6)
    return rewriter.decline("no clamp is fused");
  Value plain =
      rewriter.recreate(op, Values(op->getOperands()), {{"activation", Activation::None}})[0];
  if (isInteger(dtypeOf(plain)) && !isQuantized(plain)) {
    Value raised = rewriter.maximum(plain, activation == Activation::ReluN1To1 ? -1 : 0);
    return rewriter.replaceWith(
        activation == Activation::Relu
            ? raised
            : rewriter.minimum(raised, activation == Activation::Relu6 ? 6 : 1));
  }
  return rewriter.replaceWith(activation == Activation::Relu    ? rewriter.op<ReluOp>(plain)
                              : activation == Activation::Relu6 ? rewriter.op<Relu6Op>(plain)
                                                                : rewriter.op<ReluN1To1Op>(plain));
}

// relu6(x) onto another grid  ->  relu6(relu(x) onto that grid),  or only the relu if it ends at 6
LogicalResult rescaleBeforeClamp(Relu6Op op, Rewriter &rewriter) {
  mlir::quant::UniformQuantizedType grid = gridOf(op.getOutput());
  if (!grid || grid == gridOf(op.getInput()))
    return rewriter.decline("it keeps its grid");
  Value rescaled = rewriter.typedOp<ReluOp>(grid, op.getInput());
  int64_t six = grid.getZeroPoint() + std::llround(std::min(6 / grid.getScale(), 0x1p32));
  bool saturates = six >= highestOf(dtypeOf(rescaled)) && grid.isSigned();
  return rewriter.replaceWith(saturates ? rescaled : rewriter.op<Relu6Op>(rescaled));
}

Value spellOutGelu(Builder &b, Value x, bool isApproximate) {
  constexpr double cubicWeight = 0.044715;
  double slope = std::sqrt(2 / std::numbers::pi);
  Value gate = isApproximate
                   ? b.op<TanhOp>(b.mul(x, b.add(b.mul(b.mul(x, x), slope * cubicWeight), slope)))
                   : nn::erf(b, b.mul(x, 1 / std::numbers::sqrt2));
  return b.mul(x, b.add(b.mul(gate, 0.5), 0.5));
}

/// Null for an exponent without a short form.
Value spellOutPower(Builder &b, Value x, double exponent) {
  constexpr double highest = 8;
  if (std::abs(exponent) == 0.5)
    return exponent > 0 ? b.op<SqrtOp>(x) : b.op<RsqrtOp>(x);
  if (exponent != std::round(exponent) || exponent == 0 || std::abs(exponent) > highest)
    return {};
  Value power = x;
  for (int i = 1; i < std::abs(exponent); ++i)
    power = b.mul(power, x);
  return exponent > 0 ? power : b.div(1, power);
}

/// Null for an op that is not spelled out.
Value spellOutFloat(Builder &b, Operation *op) {
  Value x = op->getOperand(0);
  if (isa<Relu0To1Op, ReluN1To1Op>(op))
    return b.minimum(b.maximum(x, isa<Relu0To1Op>(op) ? 0 : -1), 1);
  if (auto gelu = dyn_cast<GeluOp>(op))
    return spellOutGelu(b, x, gelu.getApproximate());
  if (isa<HardSwishOp>(op))
    return b.mul(b.mul(x, b.op<Relu6Op>(b.add(x, 3))), 1.0 / 6);
  if (isa<CeilOp>(op))
    return b.op<NegOp>(b.op<FloorOp>(b.op<NegOp>(x)));
  if (isa<SignOp>(op))
    return b.sub(b.cast(b.greater(x, 0), DType::Float32), b.cast(b.less(x, 0), DType::Float32));
  if (isa<PreluOp>(op))
    return b.add(b.op<ReluOp>(x), b.mul(b.minimum(x, 0), op->getOperand(1)));
  if (auto power = dyn_cast<PowOp>(op);
      power && splatOf(power.getRhs()) && shapeOf(x) == shapeOf(power.getOutput()))
    return spellOutPower(b, x, *splatOf(power.getRhs()));
  if (auto softmax = dyn_cast<SoftmaxOp>(op); softmax && softmax.getBeta() != 1)
    return b.op<SoftmaxOp>(b.mul(x, softmax.getBeta()));
  if (isa<LogSoftmaxOp>(op)) {
    Value shifted = b.sub(x, b.reduce<ReduceMaxOp>(x, {-1}, true));
    return b.sub(shifted, b.op<LogOp>(b.reduce<SumOp>(b.op<ExpOp>(shifted), {-1}, true)));
  }
  if (isa<L2NormalizationOp>(op) && activationOf(op) == Activation::None) {
    constexpr double leastNorm = 1e-6;
    return b.div(x, b.maximum(b.op<SqrtOp>(b.reduce<SumOp>(b.mul(x, x), {-1}, true)), leastNorm));
  }
  return {};
}

// gelu(x)  ->  x * (1 + erf(x / √2)) / 2,  and likewise for other functions of floats
LogicalResult spellOutFunction(Operation *op, Rewriter &rewriter) {
  if (!givesFloat32(op) || op->getNumOperands() == 0)
    return rewriter.decline("no function of floats");
  Value result = spellOutFloat(rewriter, op);
  return result ? rewriter.replaceWith(result) : rewriter.decline("it has no other form");
}

// add(small, large)  ->  add(large, small)
LogicalResult putLargerFirst(AddOp op, Rewriter &rewriter) {
  Shape result = shapeOf(op.getOutput());
  if (shapeOf(op.getLhs()) == result || shapeOf(op.getRhs()) != result)
    return rewriter.decline("the second operand is not the larger");
  return rewriter.replaceWith(rewriter.recreate(op, {op.getRhs(), op.getLhs()}));
}

// reduce_any(x)  ->  not(reduce_all(not(x)))
LogicalResult anyAsAll(ReduceAnyOp op, Rewriter &rewriter) {
  Value none = rewriter.op<ReduceAllOp>({rewriter.logicalNot(op.getInput()), op.getAxes()},
                                        {{"keep_dims", op.getKeepDims()}});
  return rewriter.replaceWith(rewriter.logicalNot(none));
}

// cast(x) to bool  ->  not_equal(x, 0)
LogicalResult castAsComparison(CastOp op, Rewriter &rewriter) {
  DType from = dtypeOf(op.getInput());
  if (dtypeOf(op.getOutput()) != DType::Bool || (from != DType::Float32 && from != DType::Int32))
    return rewriter.decline("no cast of float32 or int32 to bool");
  return rewriter.replaceWith(rewriter.notEqual(op.getInput(), 0));
}

// select(c, a, b)  ->  select_v2(c, a, b),  with c shaped to pick along the first axis
LogicalResult broadcastSelect(SelectOp op, Rewriter &rewriter) {
  if (!hasPlainTensors(op))
    return rewriter.decline("a shape is not fixed");
  Ints sizes = loadedSizes(op.getCondition());
  if (!sizes.empty())
    sizes.resize(loadedRank(op.getOutput()), 1);
  Value condition = rewriter.reshape(op.getCondition(), sizes);
  return replaceReshaped(op, rewriter,
                         {rewriter.op<SelectV2Op>({condition, op.getOnTrue(), op.getOnFalse()})});
}

// select_v2(c, a, b)  ->  cast(c) * a + (1 - cast(c)) * b
// Holds for integers, which have no infinities.
LogicalResult selectAsSum(SelectV2Op op, Rewriter &rewriter) {
  if (dtypeOf(op.getOutput()) != DType::Int32 || isQuantized(op.getOutput()))
    return rewriter.decline("it does not pick int32 numbers");
  Value picks = rewriter.cast(op.getCondition(), DType::Int32);
  Value onTrue = rewriter.mul(picks, op.getOnTrue());
  return rewriter.replaceWith(
      rewriter.add(onTrue, rewriter.mul(rewriter.sub(1, picks), op.getOnFalse())));
}

// one_hot(i, depth, on, off)  ->  select_v2(equal(i, 0..depth), on, off)
LogicalResult oneHotAsComparison(OneHotOp op, Rewriter &rewriter) {
  if (!hasPlainTensors(op) || dtypeOf(op.getIndices()) != DType::Int32)
    return rewriter.decline("a shape is not fixed, or the indices are not int32");
  int64_t axis = normalizeAxis(op.getAxis(), loadedRank(op.getOutput()));
  Ints sizes(loadedRank(op.getOutput()), 1);
  sizes[axis] = loadedSizes(op.getOutput())[axis];
  if (sizes[axis] > longestTable)
    return rewriter.decline("there are too many classes");
  Value classes =
      rewriter.constant(Tensor::fromInts(DType::Int32, sizes, sequence(0, sizes[axis])));
  Value isHot = rewriter.equal(rewriter.expandDims(op.getIndices(), axis), classes);
  return rewriter.replaceWith(rewriter.op<SelectV2Op>(
      {isHot, rewriter.reshape(op.getOnValue(), {}), rewriter.reshape(op.getOffValue(), {})}));
}

// mean(x)  ->  reshape(mean(x) [keep_dims])
LogicalResult keepReducedAxes(MeanOp op, Rewriter &rewriter) {
  if (op.getKeepDims() || !hasPlainTensors(op))
    return rewriter.decline("the axes are kept, or a shape is not fixed");
  return replaceReshaped(op, rewriter,
                         rewriter.recreate(op, Values(op->getOperands()), {{"keep_dims", true}}));
}

const Rewrite separatedActivations(group::forms, "separate-activation", separateActivation);
const Rewrite rescaledClamps(group::forms, "rescale-before-clamp", rescaleBeforeClamp);
const Rewrite spelledFunctions(group::forms, "spell-out-function", spellOutFunction);
const Rewrite pairwiseSums(group::forms, "add-in-pairs", addInPairs);
const Rewrite turnedSums(group::forms, "put-larger-first", putLargerFirst, 5);
const Rewrite anyReductions(group::forms, "any-as-all", anyAsAll);
const Rewrite boolCasts(group::forms, "cast-as-comparison", castAsComparison);
const Rewrite selections(group::forms, "broadcast-select", broadcastSelect);
const Rewrite summedSelections(group::forms, "select-as-sum", selectAsSum);
const Rewrite oneHots(group::forms, "one-hot-as-comparison", oneHotAsComparison);
const Rewrite keptAxes(group::forms, "keep-reduced-axes", keepReducedAxes);

} // namespace
} // namespace graphkiln::runtime
