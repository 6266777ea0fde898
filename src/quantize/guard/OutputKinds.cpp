#include "lite/Functions.h"
#include "quantize/Grid.h"
#include "quantize/guard/Outputs.h"

#include "llvm/ADT/SetVector.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

bool holdsReals(Value value) {
  return !isAbsent(value) && (isFloat(dtypeOf(value)) || isQuantized(value));
}

bool hasRole(Operation *op, Role role) { return infoOf(op) && infoOf(op)->role == role; }

/// Follows what is chosen by real numbers, from the op that chooses to the outputs.
class Meanings {
public:
  explicit Meanings(FuncOp entry) : symbols(entry->getParentOp()) { follow(entry); }

  Meaning of(Value value) const { return meanings.lookup(value); }

private:
  void follow(FuncOp function) {
    if (!followed.insert(function).second)
      return;
    for (Operation &op : function.front()) {
      for (FuncOp callee : calleesOf(&op, symbols))
        follow(callee);
      for (mlir::OpResult result : op.getResults())
        if (Meaning meaning = ofResult(&op, result); meaning != Meaning::Amounts)
          meanings[result] = meaning;
    }
  }

  Meaning ofResult(Operation *op, mlir::OpResult result) const {
    using enum Meaning;
    bool isLast = result == op->getResults().back();
    auto custom = dyn_cast<CustomOp>(op);
    if (isa<NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(op) ||
        (custom && custom.getCode() == "TFLite_Detection_PostProcess"))
      return isLast ? Count : Picks;
    Meaning given = Amounts;
    bool readsAmounts = false;
    for (Value operand : op->getOperands()) {
      given = std::max(given, of(operand));
      readsAmounts |=
          holdsReals(operand) && of(operand) == Amounts && !constantOf(undequantized(operand));
    }
    for (FuncOp callee : calleesOf(op, symbols))
      if (callee.getNumResults() == op->getNumResults())
        given = std::max(given, of(outputsOf(callee)[result.getResultNumber()]));
    if (isa<ShapeOp>(op))
      return given == Picks ? Count : Amounts;
    if (given == Amounts && !readsAmounts)
      return Amounts;
    if (isa<TopKV2Op>(op))
      return given == Picks ? Picks : isLast ? Ranking : Amounts;
    if (isa<WhereOp, UniqueOp>(op))
      return Picks;
    if (isa<ArgMaxOp, ArgMinOp>(op) || isComparison(op))
      return std::max(given, Choices);
    if (isa<RoundOp, FloorOp, CeilOp, SignOp>(op) || (isa<CastOp>(op) && !holdsReals(result)))
      return std::max(given, Rounded);
    if (isa<GatherOp, GatherNdOp, EmbeddingLookupOp>(op)) {
      // Pixels that are looked up at computed places are interpolated, not picked.
      bool isChosen = given >= Choices;
      return !isChosen && readsAmounts ? Amounts : given == Ranking ? Picks : given;
    }
    if (isa<SumOp>(op) && !holdsReals(result))
      return Count;
    bool blends = isLayer(op) || isa<BatchMatMulOp, MeanOp, SumOp, SoftmaxOp, OneHotOp>(op);
    bool isJoin = isa<ConcatenationOp, PackOp, WhileOp, IfOp>(op);
    return blends || (readsAmounts && !(isJoin && given >= Ranking)) ? Amounts : given;
  }

  mlir::SymbolTable symbols;
  llvm::DenseSet<Operation *> followed;
  llvm::DenseMap<Value, Meaning> meanings;
};

/// The input that is written into, or is extended and then read, on its way to `output`.
std::optional<unsigned> cacheBehind(Value output) {
  llvm::SetVector<std::pair<Value, int>> reached;
  reached.insert({output, 0});
  for (size_t i = 0; i < reached.size(); ++i) {
    auto [value, isUpdated] = reached[i];
    Operation *op = value.getDefiningOp();
    if (!op && isUpdated != 0 && shapeOf(value).hasRank() && rankOf(value) > 2)
      return cast<mlir::BlockArgument>(value).getArgNumber();
    if (llvm::isa_and_present<DynamicUpdateSliceOp>(op))
      reached.insert({op->getOperand(0), 1});
    else if (op && hasRole(op, Role::Movement))
      for (Value operand : llvm::make_filter_range(op->getOperands(), holdsReals))
        reached.insert({operand, isUpdated | (isa<ConcatenationOp, SelectOp, SelectV2Op>(op) &&
                                              !value.hasOneUse())});
  }
  return std::nullopt;
}

/// A rectifier or a softmax leaves some channels all but silent, which is no other unit.
void findUnits(Value output, OutputKind &kind) {
  Operation *op = output.getDefiningOp();
  while (op && hasRole(op, Role::Movement) && !isa<ConcatenationOp, PackOp>(op))
    op = op->getOperand(infoOf(op)->typedOperand).getDefiningOp();
  kind.isJoined = llvm::isa_and_present<ConcatenationOp, PackOp>(op);
  kind.mayMixUnits = kind.isJoined || (op && activationOf(op) == Activation::None &&
                                       (isLayer(op) || isa<AddOp, SubOp, MulOp, DivOp>(op)));
}

} // namespace

SmallVector<OutputKind> kindsOfOutputs(FuncOp function) {
  Meanings meanings(function);
  SmallVector<OutputKind> kinds;
  for (Value output : outputsOf(function)) {
    OutputKind &kind = kinds.emplace_back(OutputKind{meanings.of(output)});
    if (dtypeOf(output) == DType::Bool || dtypeOf(output) == DType::String)
      kind.meaning = Meaning::Choices;
    else if (kind.meaning == Meaning::Amounts && !holdsReals(output) && isInteger(dtypeOf(output)))
      kind.meaning = Meaning::Rounded;
    if (kind.meaning != Meaning::Amounts)
      continue;
    kind.cacheOf = cacheBehind(output);
    findUnits(output, kind);
  }
  return kinds;
}

} // namespace graphkiln::quantize
