// Enter -> Merge -> Switch(LoopCond) -> ... -> NextIteration, Exit   ->   While
// The outermost frames of a function go first, and take the frames inside them along.

#include "import/tf/passes/Outliner.h"
#include "import/tf/passes/Passes.h"
#include "lite/Pass.h"
#include "lite/Values.h"

namespace graphkiln::tf {
namespace {

bool isEnter(Operation *op) { return isKind(op, {"Enter", "RefEnter"}); }
bool isExit(Operation *op) { return isKind(op, {"Exit", "RefExit"}); }
bool isLoopMerge(Operation *op) { return op && isMerge(op) && op->hasAttr(backEdgeAttr); }

/// The nodes of an outermost frame, in order.
struct LoopFrame {
  std::vector<Operation *> all;
  /// Without those of the frames inside it.
  std::vector<Operation *> own;
};

llvm::MapVector<StringRef, LoopFrame> outermostFrames(FuncOp function) {
  struct Place {
    StringRef frame;
    int64_t depth = 0;
  };
  llvm::DenseMap<Operation *, Place> placeOfOutputs;
  llvm::MapVector<StringRef, LoopFrame> frames;
  for (Operation &op : function.front().without_terminator()) {
    Place place;
    for (Value edge : op.getOperands()) {
      Place source = placeOfOutputs.lookup(edge.getDefiningOp());
      if (source.depth > 0 && place.depth > 0 && source.frame != place.frame)
        refuse(describe(&op), " reads from inside two loops");
      if (source.depth > place.depth)
        place = source;
    }
    if (isEnter(&op) && place.depth++ == 0)
      place.frame = stringSetting(&op, "frame_name");
    if (place.depth == 0)
      continue;
    frames[place.frame].all.push_back(&op);
    if (place.depth == 1)
      frames[place.frame].own.push_back(&op);
    place.depth -= isExit(&op) ? 1 : 0;
    placeOfOutputs[&op] = place;
  }
  return frames;
}

class FrameRewriter {
public:
  FrameRewriter(StringRef name, const LoopFrame &frame, mlir::SymbolTable &symbols)
      : name(name), frame(frame), outliner(symbols, {"cond", "body"}),
        computing(llvm::from_range, frame.all) {
    for (Operation *op : frame.all)
      if (isKind(op, {"NextIteration", "RefNextIteration"}))
        nextIterations[op->getAttr(backEdgeAttr)] = op;
  }

  SmallVector<FuncOp, 2> rewrite() {
    for (Operation *op : frame.own)
      if (isLoopMerge(op))
        takeVariable(op);
    for (Operation *op : frame.own)
      takeStructure(op);
    if (!loopCond)
      refuseShape("has no condition");
    FuncOp cond = outliner.functions.front();
    FuncOp body = outliner.functions.back();
    Values tested = copy(cond, loopCond->getResult(0), conditionEffects);
    Values returned = copy(body, nextValues, bodyEffects);
    lite::setOutputs(cond, tested);
    auto captured = body.front().getArguments().drop_front(nextValues.size());
    returned.insert(returned.begin() + nextValues.size(), captured.begin(), captured.end());
    lite::setOutputs(body, returned);

    mlir::OpBuilder builder(frame.all.back());
    NodeOp loop = makeNode(builder, lite::namedLocation(builder.getContext(), name), "While",
                           outliner.edges(), body.front().getNumArguments(),
                           {builder.getNamedAttr("cond", mlir::FlatSymbolRefAttr::get(cond)),
                            builder.getNamedAttr("body", mlir::FlatSymbolRefAttr::get(body))});
    for (auto [exit, position] : exits)
      dataOutputs(exit).replaceAllUsesWith(
          loop.getResults().slice(position, std::min<size_t>(dataOutputs(exit).size(), 1)));
    eraseOutlined(frame.all, loop);
    return outliner.functions;
  }

private:
  [[noreturn]] void refuseShape(StringRef how) const {
    unsupported("the loop ", quote(name), ' ', how);
  }

  void absorb(Operation *op, Values &effects) {
    outliner.absorb(op);
    computing.erase(op);
    llvm::append_range(effects, controlInputs(op));
  }

  Operation *nextIterationOf(Operation *merge) const {
    Operation *next = nextIterations.lookup(merge->getAttr(backEdgeAttr));
    if (!next)
      refuseShape("is continued from outside");
    return next;
  }

  void takeVariable(Operation *merge) {
    Operation *enter = dataInput(merge, 0).getDefiningOp();
    if (!isEnter(enter) || dataInputs(merge).size() != 1 || dataOutputs(merge).size() > 1)
      refuseShape("has a Merge of an unusual form");
    positions[merge] = outliner.addArgument(dataInput(enter, 0));
    for (Value current : dataOutputs(merge))
      outliner.bind(current, positions[merge]);
    Operation *next = nextIterationOf(merge);
    nextValues.push_back(dataInput(next, 0));
    absorb(merge, conditionEffects);
    absorb(next, bodyEffects);
  }

  void takeStructure(Operation *op) {
    if (isKind(op, {"LoopCond"})) {
      if (std::exchange(loopCond, op) || dataOutputs(op).empty())
        refuseShape("does not have one condition");
    } else if (isEnter(op)) {
      for (Value inside : dataOutputs(op))
        outliner.bind(inside, outliner.capture(dataInput(op, 0)));
      absorb(op, conditionEffects);
    } else if (isSwitch(op) && loopCond && dataInput(op, 1).getDefiningOp() == loopCond) {
      auto variable = positions.find(dataInput(op, 0).getDefiningOp());
      if (variable == positions.end())
        refuseShape("has a Switch without a Merge");
      unsigned position = variable->second;
      positions[op] = position;
      for (Value side : dataOutputs(op))
        outliner.bind(side, position);
      absorb(op, conditionEffects);
    } else if (isExit(op)) {
      Operation *source = skipIdentities(dataInput(op, 0)).getDefiningOp();
      if (!isSwitch(source) || !positions.contains(source))
        refuseShape("has an Exit without a Switch");
      exits.emplace_back(op, positions[source]);
      absorb(op, conditionEffects);
    }
  }

  /// Copies what `results` and `effects` need, and returns them.
  Values copy(FuncOp function, ArrayRef<Value> results, ArrayRef<Value> effects) {
    Values wanted(results);
    llvm::append_range(wanted, effects);
    llvm::DenseSet<Operation *> needed;
    for (Values pending = wanted; !pending.empty();) {
      Operation *op = pending.pop_back_val().getDefiningOp();
      if (!computing.contains(op) || !needed.insert(op).second)
        continue;
      llvm::append_range(pending, op->getOperands());
      if (isLoopMerge(op)) {
        wanted.push_back(controlOutput(nextIterationOf(op)));
        pending.push_back(wanted.back());
      }
      if (!copied.insert(op).second && !isRepeatable(op))
        refuseShape(text("shares ", describe(op), " between its condition and its body"));
    }
    auto nodes =
        llvm::filter_to_vector(frame.all, [&](Operation *op) { return needed.contains(op); });
    return outliner.copy(function, nodes, wanted);
  }

  static bool isRepeatable(Operation *op) {
    StringRef kind = kindOf(op);
    return !isCall(op) && !isWhile(op) && !isBranch(op) && !writesThroughRef(kind) &&
           !kind.contains("Resource") && !kind.contains("Variable") && !kind.contains("Random");
  }

  StringRef name;
  const LoopFrame &frame;
  Outliner outliner;
  /// The nodes that are not the loop's own structure.
  llvm::DenseSet<Operation *> computing;
  llvm::DenseSet<Operation *> copied;
  llvm::DenseMap<mlir::Attribute, Operation *> nextIterations;
  /// The variable that each Merge and each Switch belongs to.
  llvm::DenseMap<Operation *, unsigned> positions;
  SmallVector<std::pair<Operation *, unsigned>> exits;
  Operation *loopCond = nullptr;
  Values nextValues, conditionEffects, bodyEffects;
};

const Pass structureLoopsPass("tf-structure-loops", "Turns TensorFlow 1's frames into While nodes",
                              structureLoops);

} // namespace

void structureLoops(ModuleOp module) {
  structureInward(module, [](FuncOp function, mlir::SymbolTable &symbols) {
    SmallVector<FuncOp> added;
    for (const auto &[name, frame] : outermostFrames(function))
      added.append(FrameRewriter(name, frame, symbols).rewrite());
    return added;
  });
}

} // namespace graphkiln::tf
