#include "quantize/graph/Plan.h"

#include "lite/Functions.h"
#include "quantize/graph/Kernels.h"
#include "quantize/graph/StandIns.h"
#include "quantize/graph/StoredWeights.h"
#include "runtime/faults/IntegerKernels.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

/// A grid may be this much finer, or coarser, than the values seen suggest.
constexpr double finerGrid = 26, coarserGrid = 2;
/// The weights of a longer row would have to be very coarse for its sum to fit 32 bits.
constexpr int64_t longestInt8Row = 1 << 19;

/// Unless asked to, one op does not make a file need a later runtime than this.
constexpr Release widespreadRelease{2, 17};

bool computesWithReals(Operation *op) {
  return isOperator(op) && !isa<QuantizeOp, DequantizeOp, ShapeOp, RankOp>(op) &&
         !(realOperands(op).empty() && realResults(op).empty());
}

/// An op that does no arithmetic to speak of, and so gains nothing from a precision of its own.
bool followsNeighbours(Operation *op) {
  const OpInfo *info = infoOf(op);
  return info &&
         (info->quantRule == QuantRule::Shared || info->quantRule == QuantRule::InputsOnly) &&
         !isa<AveragePool2DOp, ResizeBilinearOp>(op) && weightOperands(op).empty();
}

/// Precisions are ordered by their activations once those with float ones are made one.
Precision activationLevel(Precision precision) {
  return hasIntegerActivations(precision) ? precision : Precision::Float32;
}

Precision levelOf(DType storage) {
  if (storage == DType::Float32)
    return Precision::Float32;
  return storage == DType::Int16 ? Precision::Int16 : Precision::Int8;
}

/// With float activations, and with constants as small as they can safely be.
Precision floatFormOf(Operation *op) {
  constexpr double largeConstant = 1 << 14;
  if (!weightOperands(op).empty())
    return Precision::Dynamic;
  return llvm::any_of(realOperands(op),
                      [](Value v) { return constantOf(v) && elementsOf(v) >= largeConstant; })
             ? Precision::Float16
             : Precision::Float32;
}

bool matches(const llvm::GlobPattern &pattern, Operation *op) {
  return pattern.match(displayName(op)) ||
         llvm::any_of(sourceNames(op->getLoc()),
                      [&](const std::string &name) { return pattern.match(name); });
}

} // namespace

std::string layerName(Operation *op) {
  std::string name = sourceName(op->getLoc());
  return name.empty() ? displayName(op) : name;
}

Plan planOfFloatOps(ModuleOp module) {
  Plan plan;
  module.walk([&](Operation *op) {
    if (!computesWithReals(op))
      return;
    std::string reason = whyNoIntegerKernel(op, DType::Int8);
    plan[op] = {Precision::Float32,
                reason.empty() ? "it has no trained ranges that a kernel takes" : reason};
  });
  return plan;
}

Planner::Planner(ModuleOp module, const Options &options, const Ranges &ranges)
    : options(options), ranges(ranges), symbols(module), accumulators(findAccumulators(module)),
      mixed(findMixedScales(module, ranges)), steep(findSteepFunctions(module, ranges)),
      raw(findRawFeatures(module, ranges)), positions(module) {
  if (options.methods.wideResiduals)
    wide = findWideOps(module);
  module.walk([&](Operation *op) {
    if (computesWithReals(op))
      ops.push_back(op);
    passesHandles |= isa<ReadVariableOp, AssignVariableOp>(op) && !variableOf(op);
  });
  applyOverrides();
  refuseLossyPorts(module);
}

void Planner::refuseLossyPorts(ModuleOp module) const {
  for (FuncOp entry : entryFunctions(module))
    for (mlir::BlockArgument input : entry.getArguments())
      if (options.inputType() != DType::Float32 && positions.sources.contains(input))
        unsupported(quote(inputName(entry, input.getArgNumber())), " cannot be ",
                    options.inputType(), ", as indices are computed from it\n",
                    "use --input-type float32");
  if (bitWidth(options.inputType()) == 8)
    if (Hazards lost = findRawFeatures(module, ranges, lostRatio); !lost.empty())
      throwError(ErrorKind::Check,
                 text(quote(layerName(lost.front().first)),
                      " normalises features of very different sizes; as ", options.inputType(),
                      " they share one scale, and the small ones are lost",
                      "\nuse --input-type float32 or int16, or normalise them outside the model"));
}

void Planner::applyOverrides() {
  for (const Override &override : options.overrides) {
    bool isUsed = false;
    for (Operation *op : ops) {
      if (matches(override.pattern, op)) {
        overridden[op] = override.precision;
        isUsed = true;
      }
    }
    if (!isUsed)
      usageError("no layer matches ", quote(*override.spelling),
                 "\n--json lists the layers; a pattern must match a whole name");
  }
}

std::vector<Operation *> Planner::adjustableOps() const {
  std::vector<Operation *> adjustable;
  for (Operation *op : ops)
    if (!overridden.contains(op) && !followsNeighbours(op) &&
        !(options.precision == Precision::Int8 && staysWide(op)))
      adjustable.push_back(op);
  return adjustable;
}

Plan Planner::plan(const Wishes &wishes) const {
  Plan plan;
  for (Operation *op : ops)
    plan[op] = settle(op, overridden.lookup_or(op, wishes.lookup_or(op, options.precision)));
  protectPoles(plan);
  unifyVariables(plan);
  raiseFollowers(plan);
  unifyVariables(plan);
  return plan;
}

/// Where only integers will do, a table is weights like a layer's, and starts with 8 bits.
bool Planner::staysWide(Operation *op) const {
  return (wide.contains(op) || ranges.mapsChannels(op)) &&
         (weightOperands(op).empty() || !(options.integerOnly || options.forMicro()));
}

Choice Planner::settle(Operation *op, Precision wished) const {
  if (!overridden.contains(op)) {
    bool isInteger = hasIntegerActivations(wished);
    if (options.integerOnly && positions.onlyReport.contains(op))
      wished = Precision::Int16;
    else if (positions.ops.contains(op))
      return {Precision::Float32,
              isInteger ? "it computes with indices, sizes or coordinates" : ""};
    if (raw.contains(op) && !options.integerOnly && options.inputType() == DType::Float32)
      return {Precision::Float32, isInteger ? raw.lookup(op) : ""};
    if (wished == Precision::Int8 && staysWide(op)) {
      if (!options.integerOnly && !options.forMicro())
        return {floatFormOf(op),
                wide.lookup_or(op, "it holds raw features of very different sizes")};
      wished = Precision::Int16;
    }
  }
  if (!hasIntegerActivations(wished))
    return {wished == Precision::Float16 || !weightOperands(op).empty() ? wished
                                                                        : Precision::Float32};
  // A table is weights, which have 8 bits, and no kernel looks up 16 bits in it.
  if (wished == Precision::Int16 && isa<GatherOp, EmbeddingLookupOp>(op) &&
      !weightOperands(op).empty() && !options.integerOnly && !options.forMicro())
    return {Precision::Dynamic};
  std::string reason = whyNotInteger(op, wished);
  if (reason.empty())
    return {wished};
  Precision other = wished == Precision::Int8 ? Precision::Int16 : Precision::Int8;
  if (options.integerOnly && whyNotInteger(op, other).empty())
    return {other};
  bool keepsSmallWeights = !options.forMicro() && !weightOperands(op).empty();
  return {keepsSmallWeights ? Precision::Dynamic : Precision::Float32, reason};
}

std::string Planner::whyNotInteger(Operation *op, Precision precision) const {
  if (options.integerOnly && precision == Precision::Int16 && hasStandIn(op, ranges))
    return "";
  if (std::string reason = whyNoIntegerKernel(op, activationType(precision)); !reason.empty())
    return reason;
  runtime::Target target = options.target;
  if (!target.runtime && !options.integerOnly && !options.forMicro())
    target.runtime = widespreadRelease;
  if (std::string reason = target.whyNoIntegerKernel(op, activationType(precision));
      !reason.empty())
    return reason;
  if (std::string reason = runtime::whyTooManyTerms(op, activationType(precision), target.device);
      !reason.empty())
    return reason;
  if (std::optional<Layer> layer = Layer::of(op);
      layer && precision == Precision::Int8 && layer->rowLength() > longestInt8Row)
    return "its rows are too long for a 32-bit sum";
  // A loop or a branch passes in float whichever of its values have no range.
  if (!isa<WhileOp, IfOp>(op)) {
    for (Value value : llvm::concat<Value>(realOperands(op), realResults(op))) {
      if (value.getDefiningOp<VariableOp>() || ranges.isKnown(value))
        continue;
      return ranges.observed(value).isEmpty() ? "no sample reached it"
                                              : "it meets infinities or NaNs";
    }
  }
  if (passesHandles && isa<ReadVariableOp, AssignVariableOp>(op))
    return "variables are passed to subgraphs";
  if (isa<SoftmaxOp, LogSoftmaxOp>(op)) {
    double span = ranges.observed(op->getOperand(0)).span();
    if (span > 0 && span / 255 < finerGrid * runtime::leastSoftmaxScale)
      return "its input is too small for the integer kernel";
  }
  if (isComparison(op) && llvm::any_of(realOperands(op), [&](Value operand) {
        return ranges.observed(operand).span() / 255 * coarserGrid > runtime::largestComparedScale;
      }))
    return "its operands are too large for the integer kernel";
  if (overridden.contains(op))
    return "";
  if (accumulators.contains(op))
    return accumulators.lookup(op);
  if (mixed.contains(op) && precision == Precision::Int8 && bitWidth(options.outputType()) > 8)
    return mixed.lookup(op);
  if (raw.contains(op) && precision == Precision::Int8 && bitWidth(options.inputType()) > 8)
    return raw.lookup(op);
  // Where only integers will do, 16 bits serve if there is a kernel, and else 8 have to.
  if (steep.contains(op) && (!options.integerOnly || (precision == Precision::Int8 &&
                                                      whyNotInteger(op, Precision::Int16).empty())))
    return steep.lookup(op);
  if (isComparison(op) && !options.integerOnly)
    return "rounding would change what it decides";
  return "";
}

/// An integer kernel saturates at its pole, but a float one makes an infinity of a rounded zero.
void Planner::protectPoles(Plan &plan) const {
  SmallVector<Operation *> poles, logarithms;
  for (const auto &[op, choice] : plan)
    if (hasPole(op) && !hasIntegerActivations(choice.precision))
      (isa<LogOp>(op) ? logarithms : poles).push_back(op);
  llvm::DenseSet<Operation *> beforePoles = findOpsBeforePoles(poles, ranges);
  llvm::DenseSet<Operation *> beforeLogarithms = findOpsBeforePoles(logarithms, ranges);
  for (auto &[op, choice] : plan) {
    if (overridden.contains(op) || choice.precision == Precision::Float16)
      continue;
    bool isInteger = hasIntegerActivations(choice.precision);
    // A layer with integer weights rounds its float input too.
    if (beforeLogarithms.contains(op))
      choice.precision = Precision::Float32;
    else if (isInteger && beforePoles.contains(op))
      choice = settle(op, options.forMicro() ? Precision::Float32 : Precision::Dynamic);
    if (isInteger && !hasIntegerActivations(choice.precision))
      choice.reason = "rounding could put a zero into a logarithm, root or division";
  }
}

/// A follower between finer neighbours would only round their values.
void Planner::raiseFollowers(Plan &plan) const {
  llvm::DenseMap<Operation *, Precision> callerLevels;
  for (const auto &[op, choice] : plan)
    for (FuncOp callee : calleesOf(op, symbols))
      callerLevels[callee] = activationLevel(choice.precision);
  auto boundaryLevel = [&](Operation *function, DType portType) {
    return callerLevels.lookup_or(function, levelOf(portType));
  };

  llvm::DenseMap<Operation *, Precision> wantedLevels;
  auto levelWantedBy = [&](Operation *user) {
    if (isa<mlir::func::ReturnOp>(user))
      return boundaryLevel(user->getParentOp(), options.outputType());
    const auto *planned = plan.find(user);
    return planned == plan.end()
               ? Precision::Int8
               : wantedLevels.lookup_or(user, activationLevel(planned->second.precision));
  };
  for (const auto &[op, choice] : llvm::reverse(plan)) {
    if (!followsNeighbours(op) || overridden.contains(op))
      continue;
    Precision level =
        realResults(op).empty() ? Precision::Float32 : activationLevel(choice.precision);
    for (Operation *user : op->getUsers())
      level = std::max(level, levelWantedBy(user));
    wantedLevels[op] = level;
  }

  auto levelGivenBy = [&](Value value) {
    Operation *producer = value.getDefiningOp();
    if (!producer)
      return boundaryLevel(value.getParentBlock()->getParentOp(), options.inputType());
    const auto *planned = plan.find(producer);
    return planned == plan.end() ? Precision::Int8 : activationLevel(planned->second.precision);
  };
  for (auto &[op, choice] : plan) {
    if (!wantedLevels.contains(op) || !hasIntegerActivations(choice.precision))
      continue;
    Values computed = realOperands(op);
    llvm::erase_if(computed, constantOf);
    Precision given = computed.empty() ? Precision::Float32 : Precision::Int8;
    for (Value operand : computed)
      given = std::max(given, levelGivenBy(operand));
    Precision level = std::min(given, wantedLevels[op]);
    if (level == Precision::Float32 && !options.integerOnly)
      choice = {level, "its neighbours are float"};
    else if (level == Precision::Int16)
      choice = settle(op, level);
  }
}

/// All reads and assignments of a variable agree, and none rounds a value that was left in float.
void Planner::unifyVariables(Plan &plan) const {
  llvm::StringMap<Precision> levels;
  auto accesses = llvm::make_filter_range(
      plan, [](const auto &entry) { return isa<ReadVariableOp, AssignVariableOp>(entry.first); });
  for (const auto &[op, choice] : accesses) {
    Precision &level = levels[variableOf(op).value_or("")];
    level = std::max(level, activationLevel(choice.precision));
    const auto *producer = plan.find(op->getOperands().back().getDefiningOp());
    if (producer != plan.end())
      level = std::max(level, activationLevel(producer->second.precision));
  }
  for (auto &[op, choice] : accesses) {
    Precision level = levels[variableOf(op).value_or("")];
    if (level != activationLevel(choice.precision))
      choice = {level, level == Precision::Float32 ? "its variable is float" : ""};
  }
}

} // namespace graphkiln::quantize
