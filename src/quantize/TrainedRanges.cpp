#include "builder/Rewrite.h"
#include "lite/Functions.h"
#include "quantize/Layer.h"
#include "quantize/Steps.h"
#include "quantize/graph/Kernels.h"
#include "quantize/weights/Rounding.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

/// A result may be rounded twice if the first grid moves it by at most a step of the second.
constexpr double nearlyAsFine = 2;

bool isByte(DType storage) { return storage == DType::Int8 || storage == DType::UInt8; }

/// The grid of a tensor that integer kernels take as an activation.
std::optional<Grid> activationGrid(Value value) {
  std::optional<Grid> grid = value ? Grid::of(value) : std::nullopt;
  bool isUsable = grid && grid->isPerTensor() &&
                  (isByte(grid->storage) || (grid->storage == DType::Int16 && grid->isSymmetric()));
  return isUsable ? grid : std::nullopt;
}

/// The quantised tensor that `value` is the dequantisation of, or null.
Value quantizedSource(Value value) {
  auto dequantize = value.getDefiningOp<DequantizeOp>();
  return dequantize && Grid::of(dequantize.getInput()) ? dequantize.getInput() : Value();
}

Value onGrid(Builder &b, Value value, const Grid &grid) {
  return Grid::of(value) == grid ? value : b.typedOp<QuantizeOp>(grid.type(b.context()), value);
}

/// The kernels' int8 in place of uint8, which holds the same numbers.
Grid signedForm(const Grid &grid) {
  return grid.storage == DType::UInt8 ? grid.storedAs(DType::Int8) : grid;
}

/// Whether the op only picks elements, so that rounding before it equals rounding after.
bool picksElements(Operation *op, DType storage) {
  return keepsScale(op) && !isa<AveragePool2DOp, ResizeBilinearOp>(op) &&
         !realOperands(op).empty() && whyNoIntegerKernel(op, storage).empty();
}

/// `op` again, on other operands in place of its float ones and with results on `grid`.
Values recreateOn(Rewriter &r, Operation *op, const Grid &grid,
                  function_ref<Value(Value)> convert) {
  Values operands;
  for (Value operand : op->getOperands())
    operands.push_back(isFloat32(operand) ? convert(operand) : operand);
  SmallVector<Type> types;
  for (Value result : op->getResults())
    types.push_back(isFloat32(result) ? grid.type(r.context()) : Type());
  SmallVector<Option> changes;
  if (op->hasAttr("pot_scale_int16"))
    changes.emplace_back("pot_scale_int16", false);
  return r.recreate(op, operands, changes, types);
}

/// The float op that nothing but `quantize` reads, or null.
Operation *soleProducer(QuantizeOp quantize) {
  Value input = quantize.getInput();
  Operation *op = input.getDefiningOp();
  bool isSole = op && infoOf(op) && isFloat32(input) && op->getNumResults() == 1 &&
                input.hasOneUse() && activationGrid(quantize);
  return isSole ? op : nullptr;
}

// dequantize(quantize_uint8(x))  ->  dequantize(quantize_int8(x))
LogicalResult preferSigned(DequantizeOp op, Rewriter &r) {
  auto quantize = op.getInput().getDefiningOp<QuantizeOp>();
  std::optional<Grid> grid = activationGrid(op.getInput());
  if (!quantize || !grid || grid->storage != DType::UInt8)
    return r.decline("not a pair on a uint8 grid");
  if (!llvm::all_of(quantize->getUsers(), llvm::IsaPred<DequantizeOp>))
    return r.decline("the stored integers are read");
  Type type = tensorType(shapeOf(op), signedForm(*grid).type(r.context()));
  r.patternRewriter().modifyOpInPlace(quantize, [&] { quantize.getResult().setType(type); });
  return mlir::success();
}

// quantize(dequantize(q))  ->  q, or quantize(q) onto another grid
// quantize(quantize(x))    ->  quantize(x), when one of the two only changes the sign
LogicalResult dropRoundTrip(QuantizeOp op, Rewriter &r) {
  std::optional<Grid> grid = activationGrid(op);
  std::optional<Grid> inputGrid = activationGrid(op.getInput());
  if (grid && grid == inputGrid)
    return r.replaceWith(op.getInput());
  Value source = quantizedSource(op.getInput());
  if (auto inner = op.getInput().getDefiningOp<QuantizeOp>(); inner && grid && inputGrid) {
    std::optional<Grid> first = activationGrid(inner.getInput());
    bool isExact = signedForm(*inputGrid) == signedForm(*grid) ||
                   (first && signedForm(*first) == signedForm(*inputGrid));
    source = isExact ? inner.getInput() : Value();
  }
  if (!grid || !source || (isQuantized(source) && !activationGrid(source)))
    return r.decline("no exact conversion comes before");
  if (dtypeOf(source) == DType::Int16 && grid->storage == DType::UInt8)
    return r.decline("no kernel goes from int16 to uint8");
  return r.replaceWith(onGrid(r, source, *grid));
}

// pick(dequantize(q))  ->  dequantize(pick(q))
// Holds when all operands are on one grid.
LogicalResult pickBeforeDequantize(Operation *op, Rewriter &r) {
  if (!keepsScale(op) || realOperands(op).empty())
    return r.decline("not an op that shares its grid");
  std::optional<Grid> grid = activationGrid(quantizedSource(realOperands(op).front()));
  if (!grid || !picksElements(op, grid->storage) || activationOf(op) != Activation::None)
    return r.decline("it does not just pick quantised elements");
  if (llvm::any_of(realOperands(op),
                   [&](Value operand) { return activationGrid(quantizedSource(operand)) != grid; }))
    return r.decline("the operands' grids differ");
  Values results = recreateOn(r, op, *grid, quantizedSource);
  for (Value &result : results)
    result = isQuantized(result) ? r.op<DequantizeOp>(result) : result;
  return r.replaceWith(results);
}

// quantize(pick(x))  ->  pick(quantize(x))
LogicalResult pickAfterQuantize(QuantizeOp quantize, Rewriter &r) {
  Operation *op = soleProducer(quantize);
  if (!op || !picksElements(op, dtypeOf(quantize)))
    return r.decline("no op of its own that picks elements");
  Grid grid = *Grid::of(quantize);
  r.setLocation(op->getLoc());
  return r.replaceWith(
      recreateOn(r, op, grid, [&](Value input) { return onGrid(r, input, grid); }));
}

/// A constant that is one number throughout is exact on a grid that ends at it.
std::optional<Grid> operandGrid(Value operand, DType storage) {
  if (std::optional<double> number = splatOf(operand); number && std::isfinite(*number))
    return Grid::covering({*number, *number}, storage);
  std::optional<Grid> grid = activationGrid(quantizedSource(operand));
  return grid && signedForm(*grid).storage == storage ? std::optional(signedForm(*grid))
                                                      : std::nullopt;
}

// quantize(op(dequantize(a), dequantize(b)))  ->  op(a, b)
// Where the kernel dictates the result's grid, that must be nearly as fine as the trained one.
LogicalResult fuseArithmetic(QuantizeOp quantize, Rewriter &r) {
  Operation *op = soleProducer(quantize);
  if (!op || infoOf(op)->quantRule == QuantRule::Weighted ||
      infoOf(op)->quantRule == QuantRule::Special)
    return r.decline("no arithmetic op of its own");
  Grid trained = signedForm(*Grid::of(quantize));
  if (!whyNoIntegerKernel(op, trained.storage).empty() || picksElements(op, trained.storage))
    return r.decline("there is no integer kernel");
  SmallVector<Grid, 2> grids;
  for (Value operand : realOperands(op)) {
    std::optional<Grid> grid = operandGrid(operand, trained.storage);
    if (!grid)
      return r.decline("an operand has no trained range");
    grids.push_back(*grid);
  }
  QuantRule rule = infoOf(op)->quantRule;
  Grid computed = rule == QuantRule::Fixed    ? fixedResultGrid(op, trained.storage)
                  : rule == QuantRule::Shared ? grids.front()
                                              : trained;
  if (computed.scale() > nearlyAsFine * trained.scale() ||
      (rule == QuantRule::Free && trained.scale() < leastResultScale(op, grids)))
    return r.decline("the kernel cannot reach so fine a result");
  r.setLocation(op->getLoc());
  Values results = recreateOn(r, op, computed, [&](Value operand) {
    Value source = quantizedSource(operand);
    return onGrid(r, source ? source : operand, *operandGrid(operand, trained.storage));
  });
  return r.replaceWith(onGrid(r, results.front(), *Grid::of(quantize)));
}

/// The weights as a kernel takes them: symmetric in int8 if they fit, else as they are in uint8.
std::optional<QuantizedWeights> kernelWeights(Value stored, int64_t channelAxis,
                                              DType activations) {
  Grid grid = *Grid::of(stored);
  if (!grid.isPerTensor() && grid.axis != channelAxis)
    return std::nullopt;
  Tensor reals = realValues(*constantOf(stored), stored.getType());
  auto exactlyOn = [&](const Grid &target) -> std::optional<QuantizedWeights> {
    Type type = target.type(stored.getContext());
    Tensor integers = storedValues(reals, type);
    if (realValues(integers, type) == reals)
      return QuantizedWeights{integers, type};
    return std::nullopt;
  };
  if (auto symmetric = exactlyOn(Grid::symmetric(DType::Int8, grid.scales, grid.axis)))
    return symmetric;
  if (!grid.isPerTensor() || !isByte(grid.storage) || !isByte(activations))
    return std::nullopt;
  return exactlyOn(grid.storedAs(DType::UInt8));
}

/// The bias of each channel, if it is constant.
std::optional<std::vector<float>> constantBias(Value bias, int64_t channels) {
  if (isAbsent(bias))
    return std::vector<float>(channels);
  std::optional<Tensor> values = computeConstant(bias);
  return values ? std::optional(values->values<float>().vec()) : std::nullopt;
}

// quantize(layer(dequantize(x), dequantize(w), bias))  ->  layer(x, w, quantised bias)
LogicalResult fuseLayer(QuantizeOp quantize, Rewriter &r) {
  Operation *op = soleProducer(quantize);
  if (!op || infoOf(op)->quantRule != QuantRule::Weighted)
    return r.decline("no layer of its own");
  if (activationOf(op) == Activation::Tanh || activationOf(op) == Activation::SignBit)
    return r.decline("the fused activation has no integer form");
  Values operands(op->getOperands());
  Value &input = operands[infoOf(op)->typedOperand];
  Value &filter = operands[Layer::filterIndex];
  Value &bias = operands.back();
  std::optional<Grid> inputGrid = activationGrid(quantizedSource(input));
  Grid resultGrid = *Grid::of(quantize);
  if (!inputGrid || isByte(inputGrid->storage) != isByte(resultGrid.storage) ||
      !constantOf(quantizedSource(filter)))
    return r.decline("the input or the weights have no trained range");
  int axis = infoOf(op)->weightAxis;
  auto weights = kernelWeights(quantizedSource(filter), axis, inputGrid->storage);
  auto biasValues = constantBias(bias, shapeOf(filter)[axis].size());
  if (!weights || !biasValues)
    return r.decline("no kernel takes these weights or this bias");

  Grid weightGrid = *Grid::of(weights->type);
  if (isByte(resultGrid.storage)) {
    inputGrid = inputGrid->storedAs(weightGrid.storage);
    resultGrid = resultGrid.storedAs(weightGrid.storage);
  }
  QuantizedWeights storedBias = quantizeBias(r.context(), *biasValues, *inputGrid, weightGrid);
  if (rangeOf(storedBias.stored.convertedTo(DType::Float32).values<float>()).magnitude() >
          1.5 * largestBias(*inputGrid) ||
      inputGrid->scale() * *llvm::max_element(weightGrid.scales) > 127 * resultGrid.scale())
    return r.decline("the accumulator would overflow");
  r.setLocation(op->getLoc());
  input = onGrid(r, quantizedSource(input), *inputGrid);
  // The dense kernel takes 4 bits too, in rows of whole bytes.
  Value own = quantizedSource(filter);
  bool staysPacked = isa<FullyConnectedOp>(op) && dtypeOf(own) == DType::Int4 &&
                     inputGrid->storage == DType::Int8 && Grid::of(own)->isSymmetric() &&
                     constantOf(own)->dim(1) % 2 == 0;
  filter = staysPacked ? own : r.constant(weights->stored, weights->type);
  bias = r.constant(storedBias.stored, storedBias.type);
  Value result = r.recreate(op, operands, {}, resultGrid.type(r.context())).front();
  return r.replaceWith(onGrid(r, result, *Grid::of(quantize)));
}

// op(dequantize(q))  ->  dequantize(op(q)), on the grid that the kernel dictates
LogicalResult roundFixedResult(Operation *op, Rewriter &r) {
  bool keepsGrid = isa<AveragePool2DOp, ResizeBilinearOp>(op);
  if (!keepsGrid && (!infoOf(op) || infoOf(op)->quantRule != QuantRule::Fixed))
    return r.decline("the kernel dictates no grid");
  Value source = quantizedSource(op->getOperand(0));
  std::optional<Grid> grid = activationGrid(source);
  if (!grid || !whyNoIntegerKernel(op, grid->storage).empty())
    return r.decline("there is no integer kernel for the input");
  Values results =
      recreateOn(r, op, keepsGrid ? *grid : fixedResultGrid(op, grid->storage), quantizedSource);
  return r.replaceWith(r.op<DequantizeOp>(results.front()));
}

const Rewrite fixedResults("fixed-results", "round-fixed-result", roundFixedResult);
const Rewrite signedPairs("trained-ranges", "prefer-signed-grids", preferSigned, 3);
const Rewrite roundTrips("trained-ranges", "drop-quantized-round-trip", dropRoundTrip, 2);
const Rewrite sinking("trained-ranges", "pick-before-dequantize", pickBeforeDequantize);
const Rewrite hoisting("trained-ranges", "pick-after-quantize", pickAfterQuantize);
const Rewrite arithmetic("trained-ranges", "fuse-trained-arithmetic", fuseArithmetic);
const Rewrite layers("trained-ranges", "fuse-trained-layer", fuseLayer);

} // namespace

bool fuseTrainedRanges(ModuleOp module, bool roundsFixedResults) {
  if (!anyOp(module, llvm::IsaPred<QuantizeOp>))
    return false;
  applyRewrites(module, {"prefer-signed-grids"});
  applyRewrites(module, {"trained-ranges"});
  applyRewrites(module, {"trained-ranges", "global-pool-as-mean"});
  if (roundsFixedResults)
    applyRewrites(module, {"trained-ranges", "fixed-results"});
  removeDeadCode(module);
  return true;
}

} // namespace graphkiln::quantize
