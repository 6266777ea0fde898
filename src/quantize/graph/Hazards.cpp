#include "quantize/graph/Hazards.h"

#include "lite/Functions.h"
#include "optimize/Affine.h"
#include "quantize/graph/Kernels.h"

#include "llvm/ADT/SetVector.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

/// Whether the assigned value is the variable's own plus something.
bool addsToItself(AssignVariableOp assignment) {
  // Each value is paired with whether an addition lies between it and the assignment.
  llvm::SetVector<std::pair<Value, int>> reached;
  reached.insert({assignment.getValue(), 0});
  for (size_t i = 0; i < reached.size(); ++i) {
    auto [value, hasAdded] = reached[i];
    Operation *op = value.getDefiningOp();
    if (!op)
      continue;
    if (isa<ReadVariableOp>(op) && hasAdded != 0 && variableOf(op) == variableOf(assignment))
      return true;
    bool adds = isa<AddOp, SubOp, AddNOp, SumOp, CumsumOp>(op);
    if (adds || keepsScale(op))
      for (Value operand : realOperands(op))
        reached.insert({operand, adds ? 1 : hasAdded});
  }
  return false;
}

bool saturates(Operation *op) { return isa<LogisticOp, TanhOp, Relu6Op, ReluN1To1Op>(op); }

/// Whether more than `share` of the spans are `ratio` times below the largest. Those of constant
/// zeros do not count.
bool areMixed(ArrayRef<double> spans, double ratio, double share) {
  double limit = spans.empty() ? 0 : *llvm::max_element(spans) / ratio;
  auto small = llvm::count_if(spans, [&](double span) { return span > 0 && span < limit; });
  return static_cast<double>(small) > share * static_cast<double>(spans.size());
}

bool mixesScales(Operation *op, const Ranges &ranges, double leastRatio) {
  std::vector<double> spans;
  if (isa<ConcatenationOp, PackOp>(op)) {
    for (Value operand : realOperands(op))
      spans.push_back(ranges.observed(operand).span());
    return areMixed(spans, std::max(mixedScaleRatio, leastRatio), 0);
  }
  if (isa<MulOp>(op) && !ranges.mapsChannels(op)) {
    for (Value operand : realOperands(op))
      if (const Tensor *factors = constantOf(operand))
        for (float factor : factors->values<float>())
          spans.push_back(std::abs(factor));
  } else if (isLayer(op)) {
    spans = ranges.channelSpans(op->getResult(0));
  }
  // Any wide layer has a few quiet channels.
  return areMixed(spans, std::max(4 * mixedScaleRatio, leastRatio), 0.1);
}

/// The positive constant that the op adds or takes as a lower bound, or 0.
double floorOf(Operation *op) {
  if (llvm::isa_and_present<AddOp, MaximumOp>(op))
    for (Value operand : realOperands(op))
      if (const Tensor *constant = constantOf(operand))
        return std::max(rangeOf(constant->values<float>()).low, 0.0);
  return 0;
}

/// Whether the op's floor is some steps of 8 bits above zero, and so survives rounding.
bool hasFirmFloor(Operation *op, const Ranges &ranges) {
  constexpr double largestEpsilon = 1e-3;
  Range range = ranges.observed(op->getResult(0));
  return range.isFinite() &&
         std::min(floorOf(op), range.low) > std::max(range.span() / 64, largestEpsilon);
}

/// As taking 1,000 hPa from an air pressure does.
bool removesOffsets(Operation *op, const Ranges &ranges, double ratio) {
  std::optional<optimizer::Affine> affine =
      isa<AddOp, SubOp>(op) ? optimizer::matchAffine(op) : std::nullopt;
  if (!affine)
    return false;
  double left = ranges.observed(op->getResult(0)).span();
  return left > 0 && ranges.observed(affine->input).span() > ratio * left;
}

bool isFilterbank(const Layer &layer) {
  return rangeOf(constantOf(layer.filter())->values<float>()).low >= 0;
}

} // namespace

Hazards findAccumulators(ModuleOp module) {
  llvm::StringSet<> growing;
  module.walk([&](AssignVariableOp assignment) {
    if (isFloat32(assignment.getValue()) && addsToItself(assignment))
      growing.insert(variableOf(assignment).value_or(""));
  });
  llvm::SetVector<Operation *> affected;
  module.walk([&](ReadVariableOp read) {
    if (growing.contains(variableOf(read).value_or("")))
      affected.insert(read);
  });
  mlir::SymbolTable symbols(module);
  for (size_t i = 0; i < affected.size(); ++i) {
    for (Value result : realResults(affected[i]))
      for (Operation *user : result.getUsers())
        if (!saturates(user))
          affected.insert(user);
    for (FuncOp callee : calleesOf(affected[i], symbols))
      affected.insert_range(llvm::make_pointer_range(callee.front()));
  }
  Hazards hazards;
  for (Operation *op : affected)
    hazards[op] = "it depends on a variable that can grow without bound";
  return hazards;
}

Hazards findMixedScales(ModuleOp module, const Ranges &ranges, double leastRatio) {
  Hazards hazards;
  for (FuncOp function : entryFunctions(module)) {
    llvm::DenseSet<Operation *> tail = opsThatScaleOutputs(function);
    for (Operation &op : function.front()) {
      bool followsHazard = llvm::any_of(op.getOperands(), [&](Value operand) {
        return hazards.contains(operand.getDefiningOp());
      });
      if (tail.contains(&op) && (followsHazard || mixesScales(&op, ranges, leastRatio)))
        hazards[&op] = "an output joins values of very different sizes";
    }
  }
  return hazards;
}

std::optional<SmallVector<Operation *>> opsFromInputsTo(Value value) {
  constexpr size_t mostOps = 1024;
  llvm::SetVector<Operation *, SmallVector<Operation *>> ops;
  if (value.getDefiningOp())
    ops.insert(value.getDefiningOp());
  for (size_t i = 0; i < ops.size(); ++i) {
    const OpInfo *info = infoOf(ops[i]);
    if (!info || i > mostOps ||
        !(info->role == Role::Movement || isa<CastOp>(ops[i]) || optimizer::matchAffine(ops[i])))
      return std::nullopt;
    for (Value operand : realOperands(ops[i]))
      if (operand.getDefiningOp() && !constantOf(operand))
        ops.insert(operand.getDefiningOp());
  }
  bool isEntry = cast<FuncOp>(value.getParentBlock()->getParentOp()).isPublic();
  return isEntry ? std::optional(ops.takeVector()) : std::nullopt;
}

Hazards findRawFeatures(ModuleOp module, const Ranges &ranges, double leastRatio) {
  double ratio = std::max(optimizer::unevenFeatureRatio, leastRatio);
  Hazards hazards;
  for (FuncOp function : entryFunctions(module)) {
    for (Operation &op : function.front()) {
      if (ranges.mapsChannels(&op))
        continue;
      if (removesOffsets(&op, ranges, ratio))
        if (auto before = opsFromInputsTo(op.getResult(0)))
          for (Operation *raw : *before)
            hazards[raw] = "it holds raw features that vary little beside their offsets";
      SmallVector<Operation *> ops = optimizer::rawFeatureScaling(&op, ratio);
      if (ops.empty())
        continue;
      // A window has uneven factors too, but its largest meets inputs as large as any.
      optimizer::Affine affine = *optimizer::matchAffine(&op);
      double largest = std::abs(*llvm::max_element(
          affine.scale, [](double a, double b) { return std::abs(a) < std::abs(b); }));
      if (largest * ranges.observed(affine.input).span() <
          ratio * ranges.observed(op.getResult(0)).span())
        continue;
      for (Operation *raw : ops)
        hazards[raw] = "it holds raw features of very different sizes";
    }
  }
  return hazards;
}

Hazards findSteepFunctions(ModuleOp module, const Ranges &ranges) {
  llvm::SetVector<Operation *> affected;
  SmallVector<Value> magnified;
  module.walk([&](Operation *op) {
    if (isa<LogOp, RsqrtOp, SqrtOp, DivOp>(op) && ranges.crowdsZero(op->getOperands().back())) {
      affected.insert(op);
      magnified.push_back(op->getOperands().back());
    }
    // The epsilon sets the result for silence, which the samples may lack.
    Operation *guard = isa<LogOp>(op) ? op->getOperand(0).getDefiningOp() : nullptr;
    if (floorOf(guard) > 0 && !hasFirmFloor(guard, ranges))
      affected.insert(op);
  });
  while (!magnified.empty()) {
    Value value = magnified.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (!op || ranges.observed(value).low < 0 || !ranges.crowdsZero(value) || !affected.insert(op))
      continue;
    // A square or a rectifier is where the small values arise.
    bool isSquare = isa<MulOp>(op) && op->getOperand(0) == op->getOperand(1);
    if (!isSquare && !isa<SquaredDifferenceOp>(op) && activationOf(op) == Activation::None)
      llvm::append_range(magnified, realOperands(op));
  }
  Hazards hazards;
  for (Operation *op : affected)
    hazards[op] = "a logarithm, root or division would magnify the rounding of small values";
  return hazards;
}

bool hasPole(Operation *op) {
  if (auto power = dyn_cast<PowOp>(op))
    return splatOf(power.getRhs()).value_or(-1) < 0;
  return isa<LogOp, RsqrtOp, DivOp, FloorDivOp, FloorModOp>(op);
}

llvm::DenseSet<Operation *> findOpsBeforePoles(ArrayRef<Operation *> poles, const Ranges &ranges) {
  // An epsilon makes a zero harmless, but not to a logarithm, which still needs the small values.
  enum Path : uint8_t { Bare, Guarded, Logarithm };
  llvm::SetVector<std::pair<Value, int>> reached;
  for (Operation *pole : poles)
    reached.insert({isa<PowOp>(pole) ? pole->getOperand(0) : pole->getOperands().back(),
                    isa<LogOp>(pole) ? Logarithm : Bare});
  llvm::DenseSet<Operation *> ops;
  for (size_t i = 0; i < reached.size(); ++i) {
    auto [value, path] = reached[i];
    Operation *op = value.getDefiningOp();
    if (!op || !infoOf(op) || !isFloat32(value) || callsFunctions(op) || hasFirmFloor(op, ranges))
      continue;
    std::optional<Layer> layer = Layer::of(op);
    if (path == Guarded && (layer || ranges.observed(value).low < 0))
      continue;
    ops.insert(op);
    bool isPositive = isa<ExpOp, LogisticOp, SoftmaxOp>(op);
    if (isPositive || (layer && (path != Logarithm || !isFilterbank(*layer))))
      continue;
    for (Value operand : realOperands(op))
      reached.insert({operand, path == Bare && floorOf(op) > 0 ? Guarded : path});
  }
  return ops;
}

} // namespace graphkiln::quantize
