#include "quantize/graph/Lowering.h"

#include "lite/Functions.h"
#include "quantize/graph/Activations.h"
#include "quantize/graph/Kernels.h"
#include "quantize/graph/StandIns.h"
#include "quantize/graph/StoredWeights.h"
#include "runtime/faults/IntegerKernels.h"
#include "support/Job.h"

#include <deque>

namespace graphkiln::quantize {
namespace {

using namespace lite;
/// For each argument or result of a function; nothing where it is not quantised.
using Grids = std::vector<std::optional<Grid>>;

/// The kernels' multipliers, input scale * weight scale / output scale, must lie between these.
constexpr double leastMultiplier = 0x1p-30;
constexpr double largestMultiplier = 127;
/// An LSTM's cell state reaches 32 with this scale, and its gates have a fixed one.
constexpr double cellScale = 0x1p-10;
constexpr double gateScale = 0x1p-12;

/// Whether one scale would cost nearly every row of a dense layer less than three bits.
bool hasEvenRows(const Layer &layer) {
  ArrayRef<float> weights = constantOf(layer.filter())->values<float>();
  double limit = rangeOf(weights).magnitude() / 8;
  int64_t small = 0;
  for (; !weights.empty(); weights = weights.drop_front(layer.rowLength()))
    small += rangeOf(weights.take_front(layer.rowLength())).magnitude() < limit ? 1 : 0;
  return 10 * small <= layer.channels();
}

/// For each channel, the weight scale at which its products with 8-bit inputs fill what the bias
/// leaves of the sum. Nothing if the rows are too short for that.
std::vector<double> scalesThatBoundSums(const Layer &layer) {
  auto length = static_cast<double>(layer.rowLength());
  // Each weight may be rounded up by half a step.
  double steps = largestBias(Grid::uniform(DType::Int8, 1)) / 255 - length / 2;
  if (127 * length <= steps)
    return {};
  Tensor rows = toChannelRows(*constantOf(layer.filter()), layer.channelAxis());
  std::vector<double> scales;
  for (ArrayRef<float> rest = rows.values<float>(); !rest.empty();
       rest = rest.drop_front(layer.rowLength())) {
    double positive = 0, negative = 0;
    for (float weight : rest.take_front(layer.rowLength()))
      (weight > 0 ? positive : negative) += std::abs(weight);
    scales.push_back(std::max(positive, negative) / steps);
  }
  return scales;
}

class Lowering {
public:
  Lowering(ModuleOp module, const Plan &plan, const Ranges &ranges, WeightStore &weights,
           const Options &options)
      : module(module), symbols(module), plan(plan), ranges(ranges), weights(weights),
        options(options), inserter(module.getContext()), b(inserter, module.getLoc()),
        activations(b, mapping, ranges, options), packer(b, weights, options) {}

  Lowered run() {
    lowered.module = cast<ModuleOp>(module->clone(mapping));
    measureVariables();
    for (FuncOp entry : entryFunctions(module))
      pending.push_back({entry, inputGrids(entry), std::nullopt});
    for (; !pending.empty(); pending.pop_front())
      lowerFunction(pending.front());
    removeDeadCode(*lowered.module);
    return std::move(lowered);
  }

private:
  /// A function, and the form in which its caller passes and takes values. An entry function's
  /// results are as the options say.
  struct Call {
    FuncOp function;
    Grids arguments;
    std::optional<Grids> results;
  };

  void measureVariables() {
    for (const auto &[op, choice] : plan) {
      if (!isa<ReadVariableOp, AssignVariableOp>(op))
        continue;
      Range &range = variableRanges[variableOf(op).value_or("")];
      for (Value value : llvm::concat<Value>(realOperands(op), realResults(op)))
        range = range.joined(ranges.observed(value));
    }
  }

  std::optional<Grid> portGrid(Value value, DType storage, const std::string &name) const {
    if (storage == DType::Float32 || !isFloat32(value))
      return std::nullopt;
    if (!ranges.isKnown(value))
      unsupported(quote(name), " cannot be ", storage, ", as it has no finite range");
    return isa<mlir::BlockArgument>(value) && !activations.gridOf(value)
               ? activations.resultGrid(value, storage)
               : activations.naturalGrid(value, storage);
  }

  Grids inputGrids(FuncOp entry) const {
    Grids grids;
    for (mlir::BlockArgument input : entry.getArguments())
      grids.push_back(portGrid(input, options.inputType(), inputName(entry, input.getArgNumber())));
    return grids;
  }

  void lowerFunction(Call call) {
    for (auto [argument, grid] : llvm::zip(call.function.getArguments(), call.arguments))
      activations.place(argument, grid);
    for (Operation &op : call.function.front().without_terminator()) {
      throwIfCancelled();
      lowerOp(&op, moveTo(&op));
    }
    Operation *end = moveTo(&call.function.front().back());
    for (auto [i, output] : llvm::enumerate(outputsOf(call.function))) {
      std::optional<Grid> grid =
          call.results ? (*call.results)[i]
                       : portGrid(output, options.outputType(), outputName(call.function, i));
      end->setOperand(i, activations.convert(output, grid));
    }
    refreshFunctionType(cast<FuncOp>(end->getParentOp()));
  }

  /// Places the builder before the copy of `op`, and returns that.
  Operation *moveTo(Operation *op) {
    Operation *copy = mapping.lookup(op);
    inserter.setInsertionPoint(copy);
    b.setLocation(op->getLoc());
    return copy;
  }

  void lowerOp(Operation *op, Operation *copy) {
    const auto *planned = plan.find(op);
    Precision precision = planned == plan.end() ? Precision::Float32 : planned->second.precision;
    if (planned != plan.end())
      lowered.copies[op] = copy;
    if (hasIntegerActivations(precision))
      return lowerToIntegers(op, copy, activationType(precision));
    if (isa<QuantizeOp>(op) && isFloat32(op->getOperand(0)) &&
        activations.gridOf(op->getOperand(0)))
      return lowerTrainedQuantize(op);
    // These two read no elements, so any form will do.
    bool takesAnyForm = isa<ShapeOp, RankOp>(op);
    for (auto [i, operand] : llvm::enumerate(op->getOperands()))
      copy->setOperand(i, takesAnyForm ? mapping.lookup(operand)
                                       : activations.convert(operand, std::nullopt));
    for (FuncOp callee : calleesOf(op, symbols))
      if (floatCallees.insert(callee).second)
        pending.push_back({callee, {}, Grids(callee.getNumResults())});
    if (Value replacement = packer.pack(op, copy, precision)) {
      mapping.map(op->getResult(0), replacement);
      lowered.copies.erase(op);
    }
  }

  void lowerTrainedQuantize(Operation *op) {
    std::optional<Grid> grid = Grid::of(op->getResult(0));
    Value input = op->getOperand(0);
    if (grid && grid->isPerTensor())
      mapping.map(op->getResult(0), activations.convert(input, grid));
    else
      mapping.lookup(op)->setOperand(0, activations.convert(input, std::nullopt));
  }

  void lowerToIntegers(Operation *op, Operation *copy, DType storage) {
    for (auto [i, operand] : llvm::enumerate(op->getOperands()))
      copy->setOperand(i, mapping.lookup(operand));
    if (hasStandIn(op, ranges)) {
      mapping.map(op->getResult(0), buildStandIn(b, op, activations));
      lowered.copies.erase(op);
      return;
    }
    if (auto loop = dyn_cast<WhileOp>(op))
      return lowerLoop(loop, copy, storage);
    if (isa<IfOp>(op))
      return lowerBranch(op, copy, storage);
    if (isa<ReadVariableOp, AssignVariableOp>(op))
      return shareGrid(op, copy, Grid::covering(variableRanges[*variableOf(op)], storage));
    if (isa<UnidirectionalSequenceLstmOp>(op))
      return lowerLstm(op, copy);
    switch (infoOf(op)->quantRule) {
    case QuantRule::Weighted: return lowerLayer(*Layer::of(op), copy, storage);
    case QuantRule::Shared:
    case QuantRule::Special: return shareGrid(op, copy, commonGrid(op, storage));
    default: return lowerArithmetic(op, copy, storage);
    }
  }

  void lowerArithmetic(Operation *op, Operation *copy, DType storage) {
    SmallVector<Grid, 2> grids;
    for (auto [i, operand] : llvm::enumerate(op->getOperands())) {
      if (!isFloat32(operand))
        continue;
      grids.push_back(activations.naturalGrid(operand, storage));
      copy->setOperand(i, activations.convert(operand, grids.back()));
    }
    if (copy->hasAttr("pot_scale_int16"))
      copy->setAttr("pot_scale_int16", inserter.getBoolAttr(false));
    bool isFixed = infoOf(op)->quantRule == QuantRule::Fixed;
    for (Value result : realResults(op))
      activations.place(result, isFixed ? fixedResultGrid(op, storage) : freeGrid(result, grids));
  }

  Grid freeGrid(Value result, ArrayRef<Grid> operands) const {
    Operation *op = result.getDefiningOp();
    const Grid &input = operands.front();
    Grid grid = activations.resultGrid(result, input.storage, leastResultScale(op, operands));
    if (!isa<MeanOp>(op) || llvm::any_of(op->getUsers(), llvm::IsaPred<QuantizeOp>))
      return grid;
    // One of the kernels rounds the input's zero point to the result's grid, which would shift
    // every mean alike. A slightly coarser grid holds it exactly.
    constexpr double leastSteps = 8;
    double offset = std::abs(static_cast<double>(input.zeroPoint())) * input.scale();
    double steps = std::floor(offset / grid.scale());
    return steps < leastSteps ? grid
                              : activations.resultGrid(result, input.storage, offset / steps);
  }

  /// An operand's own grid where that will do, to save a conversion.
  Grid commonGrid(Operation *op, DType storage) const {
    Values operands = realOperands(op);
    Values results = realResults(op);
    Grid first = activations.naturalGrid(operands.front(), storage);
    if (operands.size() == 1)
      return first;
    Grid ideal = activations.resultGrid(results.front(), storage);
    for (Value operand : operands) {
      std::optional<Grid> own = activations.gridOf(operand);
      if (own && own->storage == storage && own->scale() <= 2 * ideal.scale() &&
          own->reach().low <= ideal.reach().low + own->scale() &&
          own->reach().high >= ideal.reach().high - own->scale())
        return *own;
    }
    return ideal;
  }

  void shareGrid(Operation *op, Operation *copy, const Grid &grid) {
    for (auto [i, operand] : llvm::enumerate(op->getOperands()))
      copy->setOperand(i, activations.convert(operand, grid));
    for (Value result : realResults(op))
      activations.place(result, grid);
  }

  Value constant(const QuantizedWeights &tensor) { return b.constant(tensor.stored, tensor.type); }

  /// On Micro each scale takes 8 bytes of RAM, which in a dense layer is more than its tensors do.
  int64_t scaleAxisOf(const Layer &layer) const {
    bool isDense = isa<FullyConnectedOp>(layer.operation());
    bool hasOneScale = isDense && ((options.forMicro() && hasEvenRows(layer)) ||
                                   !options.runtimeHas(runtime::denseScalesRelease));
    return hasOneScale ? -1 : layer.channelAxis();
  }

  void lowerLayer(const Layer &layer, Operation *copy, DType storage) {
    Value result = layer.operation()->getResult(0);
    Grid input = activations.naturalGrid(layer.input(), storage);
    double finest = leastMultiplier * activations.resultGrid(result, storage).scale();
    // A channel whose weights have died would otherwise get a scale too fine for its bias.
    std::vector<float> bias = layer.biasValues();
    std::vector<double> leastScales;
    for (float value : bias)
      leastScales.push_back(std::max(finest, std::abs(value) / largestBias(input)) / input.scale());
    if (storage == DType::Int8)
      for (auto [least, forSum] : llvm::zip(leastScales, scalesThatBoundSums(layer)))
        least = std::max(least, forSum);
    QuantizedWeights filter =
        weights.rounded(layer, {DType::Int8, scaleAxisOf(layer)}, std::move(leastScales));
    Grid filterGrid = *Grid::of(filter.type);

    copy->setOperand(layer.inputIndex(), activations.convert(layer.input(), input));
    copy->setOperand(Layer::filterIndex, constant(filter));
    copy->setOperand(layer.biasIndex(),
                     constant(quantizeBias(b.context(), bias, input, filterGrid)));
    if (copy->hasAttr("asymmetric_quantize_inputs"))
      copy->setAttr("asymmetric_quantize_inputs", inserter.getBoolAttr(false));
    double coarsest = input.scale() * *llvm::max_element(filterGrid.scales);
    activations.place(result,
                      activations.resultGrid(result, storage, coarsest / largestMultiplier));
  }

  void lowerLstm(Operation *op, Operation *copy) {
    Grid input = activations.naturalGrid(op->getOperand(0), DType::Int8);
    copy->setOperand(0, activations.convert(op->getOperand(0), input));
    for (unsigned gate = 0; gate < lstm::gates; ++gate) {
      ArrayRef<float> bias = constantOf(op->getOperand(lstm::biases + gate))->values<float>();
      double leastScale = rangeOf(bias).magnitude() / largestBias(input) / input.scale();
      QuantizedWeights fromInput =
          quantizeWeights(b.context(), *constantOf(op->getOperand(lstm::inputWeights + gate)),
                          {DType::Int8, -1}, {.leastScales = {leastScale}});
      QuantizedWeights fromState =
          weights.rounded(op->getOperand(lstm::recurrentWeights + gate), {DType::Int8, -1});
      copy->setOperand(lstm::inputWeights + gate, constant(fromInput));
      copy->setOperand(lstm::recurrentWeights + gate, constant(fromState));
      copy->setOperand(lstm::biases + gate,
                       constant(quantizeBias(b.context(), bias, input, *Grid::of(fromInput.type))));
    }
    // The result is also the state, so its users have no say in its range.
    Grid hidden = Grid::covering(ranges.observed(op->getResult(0)), DType::Int8);
    activations.place(op->getResult(0), hidden);
    activations.place(op->getOperand(lstm::outputState), hidden);
    activations.place(op->getOperand(lstm::cellState), Grid::uniform(DType::Int16, cellScale));
    auto inner = [&](const Grid &grid) { return tensorType({0}, grid.type(b.context())); };
    SmallVector<Type> intermediates(lstm::gates, inner(Grid::uniform(DType::Int16, gateScale)));
    intermediates.push_back(inner(hidden));
    copy->setAttr("intermediates", inserter.getTypeArrayAttr(intermediates));
  }

  /// The grid on which the functions hand back result `index`, unless one computes it in float.
  std::optional<Grid> returnedGrid(ArrayRef<FuncOp> functions, unsigned index, Range range,
                                   DType storage) const {
    for (FuncOp function : functions) {
      const auto *producer = plan.find(outputsOf(function)[index].getDefiningOp());
      if (producer != plan.end() && !hasIntegerActivations(producer->second.precision))
        return std::nullopt;
    }
    return range.isFinite() ? std::optional(Grid::covering(range, storage)) : std::nullopt;
  }

  void lowerLoop(WhileOp loop, Operation *copy, DType storage) {
    FuncOp condition = functionNamed(loop.getCond(), symbols);
    FuncOp body = functionNamed(loop.getBody(), symbols);
    Grids carried;
    for (auto [i, initial] : llvm::enumerate(loop.getInputs())) {
      // The condition sees every value that is carried, from the first to the last.
      carried.push_back(returnedGrid(body, i, ranges.observed(condition.getArgument(i)), storage));
      bool isUnchanged = outputsOf(body)[i] == body.getArgument(i);
      if (isUnchanged && carried.back() && !constantOf(initial))
        carried.back() = activations.gridOf(initial) || options.integerOnly
                             ? std::optional(activations.naturalGrid(initial, storage))
                             : std::nullopt;
      copy->setOperand(i, activations.convert(initial, carried.back()));
      activations.place(loop.getResult(i), carried.back());
    }
    pending.push_back({condition, carried, Grids(1)});
    pending.push_back({body, carried, carried});
  }

  void lowerBranch(Operation *op, Operation *copy, DType storage) {
    SmallVector<FuncOp, 2> branches = calleesOf(op, symbols);
    Grids arguments;
    for (auto [i, input] : llvm::enumerate(op->getOperands().drop_front())) {
      bool isInteger = activations.gridOf(input) || options.integerOnly;
      arguments.push_back(isInteger && ranges.isKnown(input)
                              ? std::optional(activations.naturalGrid(input, storage))
                              : std::nullopt);
      copy->setOperand(i + 1, activations.convert(input, arguments.back()));
    }
    Grids results;
    for (auto [i, result] : llvm::enumerate(op->getResults())) {
      results.push_back(returnedGrid(branches, i, ranges.observed(result), storage));
      activations.place(result, results.back());
    }
    for (FuncOp branch : branches)
      pending.push_back({branch, arguments, results});
  }

  ModuleOp module;
  mlir::SymbolTable symbols;
  const Plan &plan;
  const Ranges &ranges;
  WeightStore &weights;
  const Options &options;

  Lowered lowered;
  mlir::IRMapping mapping;
  mlir::OpBuilder inserter;
  Builder b;
  Activations activations;
  WeightPacker packer;
  std::deque<Call> pending;
  /// Several entry functions may call one initialiser.
  llvm::DenseSet<Operation *> floatCallees;
  llvm::StringMap<Range> variableRanges;
};

} // namespace

Lowered lower(ModuleOp module, const Plan &plan, const Ranges &ranges, WeightStore &weights,
              const Options &options) {
  return Lowering(module, plan, ranges, weights, options).run();
}

} // namespace graphkiln::quantize
