// A logit that is masked with -1e9 comes out of QUANTIZE as the largest number of its grid. A clamp
// before every QUANTIZE would slow all models, so one goes only where the graph makes huge numbers:
// from a huge constant, an added mask, an exponential, or a pole that no epsilon guards.

#include "lite/Functions.h"
#include "runtime/faults/IntegerKernels.h"
#include "runtime/faults/Passes.h"
#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {
namespace {

using namespace lite;

constexpr double unbounded = std::numeric_limits<double>::infinity();

/// How far below and above zero a tensor may go. Data is taken to be of ordinary size.
struct Extent {
  double below = 1, above = 1;

  double largest() const { return std::max(below, above); }
  Extent joined(Extent other) const {
    return {std::max(below, other.below), std::max(above, other.above)};
  }
};

/// Zero times infinity is zero here.
double scaledExtent(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

bool hasEpsilon(Value value) {
  Operation *op = value.getDefiningOp();
  if (llvm::isa_and_present<SqrtOp>(op))
    op = op->getOperand(0).getDefiningOp();
  return llvm::isa_and_present<AddOp, MaximumOp>(op) && llvm::any_of(op->getOperands(), isStored);
}

/// The largest scale of a quantised tensor, and the least.
std::pair<double, double> extremeScales(Value value) {
  ChannelScales own = channelScalesOf(value.getType()).value_or(ChannelScales{{1.0}});
  return {*llvm::max_element(own.scales), *llvm::min_element(own.scales)};
}

class Extents {
public:
  Extent of(Value value) {
    auto [entry, isNew] = known.try_emplace(value, Extent());
    if (const Tensor *constant = constantOf(value); isNew && constant && !isQuantized(value)) {
      entry->second = {0, 0};
      if (isFloat(constant->dtype()))
        for (double number : constant->toDoubles())
          entry->second = entry->second.joined({-number, number});
    }
    return entry->second;
  }

  void visit(Operation *op, const mlir::SymbolTable &symbols) {
    if (!isOperator(op))
      return;
    for (FuncOp callee : calleesOf(op, symbols))
      for (auto [argument, operand] :
           llvm::zip(callee.getArguments(), op->getOperands().take_back(callee.getNumArguments())))
        set(argument, of(argument).joined(of(operand)));
    for (Value result : op->getResults()) {
      if (dtypeOf(result) != DType::Float32)
        continue;
      Extent extent = infoOf(op) ? compute(op) : Extent();
      for (FuncOp callee : calleesOf(op, symbols))
        if (unsigned i = cast<mlir::OpResult>(result).getResultNumber(); i < callee.getNumResults())
          extent = extent.joined(of(outputsOf(callee)[i]));
      set(result, extent);
    }
  }

private:
  void set(Value value, Extent extent) { known[value] = extent; }

  Extent compute(Operation *op) {
    if (op->getNumOperands() == 0 || isa<LogisticOp, TanhOp, SoftmaxOp, SinOp, CosOp, SignOp,
                                         Relu6Op, Relu0To1Op, ReluN1To1Op, L2NormalizationOp>(op))
      return {};
    Value first = op->getOperand(0), last = op->getOperands().back();
    if (isa<DequantizeOp>(op) && isQuantized(first)) {
      double reach = std::ldexp(extremeScales(first).first, bitWidth(dtypeOf(first)));
      return {reach, reach};
    }
    if (infoOf(op)->role != Role::Unary && infoOf(op)->role != Role::Binary) {
      // Weights are not read: they are large, and of ordinary size.
      Extent extent;
      for (Value operand : op->getOperands())
        if (!isAbsent(operand) && (!isStored(operand) || loadedRank(operand) <= 1 ||
                                   isa<SelectOp, SelectV2Op, ConcatenationOp, SliceOp>(op)))
          extent = extent.joined(of(operand));
      return infoOf(op)->quantRule == QuantRule::Shared
                 ? extent
                 : Extent{extent.largest(), extent.largest()};
    }
    Extent a = of(first), b = of(last);
    if (isa<AddOp>(op)) {
      auto isInput = [](Value value) {
        return isa<mlir::BlockArgument>(value) &&
               cast<FuncOp>(value.getParentBlock()->getParentOp()).isPublic();
      };
      bool mayBeMasked = !isStored(first) && !isStored(last) && (isInput(first) || isInput(last));
      return {mayBeMasked ? unbounded : a.below + b.below, a.above + b.above};
    }
    if (isa<SubOp>(op))
      return {a.below + b.above, a.above + b.below};
    if (isa<MulOp, SquareOp>(op))
      return {std::max(scaledExtent(a.below, b.above), scaledExtent(a.above, b.below)),
              std::max(scaledExtent(a.below, b.below), scaledExtent(a.above, b.above))};
    if (isa<MaximumOp>(op))
      return {std::min(a.below, b.below), std::max(a.above, b.above)};
    if (isa<MinimumOp>(op))
      return {std::max(a.below, b.below), std::min(a.above, b.above)};
    if (isa<ExpOp>(op))
      return {0, first.getDefiningOp() ? std::exp(a.above) : unbounded};
    if (isa<LogOp, RsqrtOp, DivOp>(op) && !isStored(last) && !hasEpsilon(last))
      return {isa<RsqrtOp>(op) ? 0 : unbounded, isa<LogOp>(op) ? 1 : unbounded};
    if (isa<RsqrtOp, LogOp>(op))
      return {};
    double largest = isa<DivOp>(op) ? a.largest() : a.joined(b).largest();
    return {largest, largest};
  }

  llvm::DenseMap<Value, Extent> known;
};

void clampInput(QuantizeOp op, Extent extent) {
  auto [coarsest, finest] = extremeScales(op);
  if (extent.largest() <= mostSteps * finest)
    return;
  mlir::OpBuilder inserter(op);
  Builder b(inserter, op.getLoc());
  Value input = op.getInput();
  double limit = std::ldexp(coarsest, bitWidth(dtypeOf(op)));
  bool isFlattened = loadedRank(input) > portableRank;
  Value clamped = isFlattened ? b.reshape(input, {-1}) : input;
  if (extent.below > mostSteps * finest)
    clamped = b.maximum(clamped, -limit);
  if (extent.above > mostSteps * finest)
    clamped = b.minimum(clamped, limit);
  op->setOperand(0, isFlattened ? b.reshapeTo(clamped, b.shape(input)) : clamped);
}

void saturateAll(ModuleOp module) {
  auto roundings = opsWhere(module, [](Operation *op) {
    return isa<QuantizeOp>(op) && dtypeOf(op->getOperand(0)) == DType::Float32;
  });
  if (roundings.empty())
    return;
  mlir::SymbolTable symbols(module);
  Extents extents;
  // Further rounds carry extents out of subgraphs, and around loops.
  for (int round = llvm::hasSingleElement(module.getOps<FuncOp>()) ? 1 : 3; round > 0; --round)
    module.walk([&](Operation *op) { extents.visit(op, symbols); });
  for (Operation *op : roundings)
    clampInput(cast<QuantizeOp>(op), extents.of(op->getOperand(0)));
}

} // namespace

const Pass saturateQuantize("saturate-quantize",
                            "Clamp huge numbers before a QUANTIZE, which would wrap them",
                            saturateAll);

} // namespace graphkiln::runtime
