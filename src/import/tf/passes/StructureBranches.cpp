// Merge(f(Switch(x, p):0), g(Switch(x, p):1))  ->  If(p, x) {g, f}
// Likewise _SwitchN, which has any number of sides, becomes Case.
// Nodes that are connected behind the outermost Switches of a function become one If, and take the
// branches inside them along.

#include "import/tf/passes/Outliner.h"
#include "import/tf/passes/Passes.h"
#include "lite/Pass.h"
#include "support/Limits.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace graphkiln::tf {
namespace {

/// When an edge is alive: the outermost of `depth` conditions.
struct Guard {
  Value predicate;
  /// The output of the Switch, and how many it has.
  size_t side = 0, sideCount = 0;
  int64_t depth = 0;
};

bool isSameChoice(const Guard &a, const Guard &b) {
  return a.predicate == b.predicate && a.sideCount == b.sideCount;
}

size_t sideCountOf(Operation *op) {
  auto given = settingOf<mlir::IntegerAttr>(op, "num_outs");
  int64_t count = given ? given.getInt() : 2;
  if (count < std::max<int64_t>(std::ssize(dataOutputs(op)), 1) || count > limits::results)
    refuse(describe(op), " has the wrong number of outputs");
  return count;
}

class BranchRewriter {
public:
  BranchRewriter(FuncOp function, mlir::SymbolTable &symbols) : symbols(symbols) {
    for (Operation &op : function.front().without_terminator())
      classify(&op);
  }

  SmallVector<FuncOp> rewrite() {
    llvm::MapVector<Operation *, std::vector<Operation *>> groups;
    for (Operation *op : members)
      groups[connected.getLeaderValue(op)].push_back(op);
    SmallVector<FuncOp> added;
    for (const auto &[leader, nodes] : groups)
      added.append(makeBranches(nodes));
    return added;
  }

private:
  [[noreturn]] static void refuseAt(Operation *op) {
    unsupported("the branches around ", describe(op), " cannot be made structured");
  }

  bool closesBranch(Operation *op) const {
    if (!isMerge(op))
      return false;
    Guard first = guards.lookup(dataInput(op, 0));
    llvm::SmallDenseSet<size_t> sides;
    return dataInputs(op).size() == first.sideCount &&
           llvm::all_of(dataInputs(op), [&](Value edge) {
             Guard guard = guards.lookup(edge);
             return guard.depth == 1 && isSameChoice(guard, first) &&
                    sides.insert(guard.side).second;
           });
  }

  Guard guardOfInputs(Operation *op) const {
    Guard deepest;
    for (Value edge : op->getOperands()) {
      Guard guard = guards.lookup(edge);
      if (guard.depth > 0 && deepest.depth > 0 &&
          (!isSameChoice(guard, deepest) || guard.side != deepest.side))
        refuseAt(op);
      if (guard.depth > deepest.depth)
        deepest = guard;
    }
    return deepest;
  }

  void classify(Operation *op) {
    if (closesBranch(op)) {
      merges.insert(op);
      addMember(op);
      return;
    }
    Guard guard = guardOfInputs(op);
    bool isOutermost = guard.depth == 0;
    if (!isOutermost && isMerge(op) && dataInputs(op).size() > 1 && --guard.depth < 1)
      refuseAt(op);
    for (Value output : op->getResults())
      guards[output] = guard;
    if (isSwitch(op)) {
      for (mlir::OpResult output : dataOutputs(op))
        guards[output] = isOutermost
                             ? Guard{skipIdentities(dataInput(op, 1)), output.getResultNumber(),
                                     sideCountOf(op), 1}
                             : Guard{guard.predicate, guard.side, guard.sideCount, guard.depth + 1};
    }
    if (isOutermost && isSwitch(op))
      switchBehind[op] = op;
    else if (Operation *source = pivotSource(op); source && !isOutermost)
      switchBehind[op] = source;
    else if (!isOutermost)
      addMember(op);
  }

  /// An Identity right behind a Switch connects nothing, as several branches may share it.
  Operation *pivotSource(Operation *op) const {
    return isKind(op, {"Identity"}) && op->getNumOperands() == 1
               ? switchBehind.lookup(op->getOperand(0).getDefiningOp())
               : nullptr;
  }

  void addMember(Operation *op) {
    members.push_back(op);
    connected.insert(op);
    for (Value edge : op->getOperands())
      if (Operation *source = edge.getDefiningOp();
          guards.lookup(edge).depth > 0 && !switchBehind.contains(source))
        connected.unionSets(source, op);
  }

  /// Returns one of them.
  Operation *takeSwitches(Outliner &outliner, ArrayRef<Operation *> nodes) const {
    Operation *taken = nullptr;
    for (Operation *op : nodes) {
      for (Value edge : op->getOperands()) {
        Operation *source = switchBehind.lookup(edge.getDefiningOp());
        if (!source || guards.lookup(edge).depth == 0)
          continue;
        taken = source;
        outliner.waitFor(controlInputs(source));
        outliner.absorb(edge.getDefiningOp());
        if (!isControl(edge))
          outliner.bind(edge, outliner.capture(dataInput(source, 0)));
      }
    }
    return taken;
  }

  Values copySide(Outliner &outliner, size_t side, ArrayRef<Operation *> nodes,
                  ArrayRef<Operation *> results) const {
    auto isOnSide = [&](Value edge) {
      Guard guard = guards.lookup(edge);
      return guard.depth > 0 && guard.side == side;
    };
    Values wanted;
    for (Operation *merge : results)
      wanted.push_back(*llvm::find_if(dataInputs(merge), isOnSide));
    SmallVector<Operation *> own;
    for (Operation *op : nodes) {
      if (!merges.contains(op) && isOnSide(controlOutput(op))) {
        own.push_back(op);
        wanted.push_back(controlOutput(op));
      }
    }
    return outliner.copy(outliner.functions[side], own, wanted);
  }

  SmallVector<FuncOp, 2> makeBranches(ArrayRef<Operation *> nodes) {
    size_t sideCount = 0;
    for (Value edge : nodes.front()->getOperands())
      sideCount = std::max(sideCount, guards.lookup(edge).sideCount);
    Outliner outliner(symbols, SmallVector<StringRef>(sideCount, "branch"));
    Operation *chooser = takeSwitches(outliner, nodes);
    Values edges{dataInput(chooser, 1)};
    SmallVector<Operation *> results;
    for (Operation *op : nodes) {
      if (!merges.contains(op))
        continue;
      if (dataOutputs(op).size() > 1)
        unsupported("the second output of ", describe(op), " is not supported");
      if (!dataOutputs(op).empty())
        results.push_back(op);
      for (Value control : controlInputs(op))
        if (guards.lookup(control).depth == 0)
          outliner.waitFor(control);
    }
    SmallVector<mlir::Attribute> names;
    for (auto [side, function] : llvm::enumerate(outliner.functions)) {
      lite::setOutputs(function, copySide(outliner, side, nodes, results));
      names.push_back(mlir::FlatSymbolRefAttr::get(function));
    }
    llvm::for_each(outliner.functions, lite::refreshFunctionType);

    mlir::OpBuilder builder(nodes.back());
    mlir::NamedAttrList settings;
    bool isCase = isKind(chooser, {"_SwitchN"});
    if (isCase) {
      settings.set("branches", builder.getArrayAttr(names));
    } else {
      settings.set("else_branch", names.front());
      settings.set("then_branch", names.back());
    }
    edges.append(outliner.edges());
    NodeOp branch = makeNode(builder, nodes.back()->getLoc(), isCase ? "Case" : "If", edges,
                             results.size(), settings);
    for (auto [merge, result] : llvm::zip(results, branch.getResults()))
      merge->getResult(0).replaceAllUsesWith(result);
    // A new node may get the address of an erased one.
    for (Operation *op : nodes)
      for (Value output : op->getResults())
        guards.erase(output);
    eraseOutlined(nodes, branch);
    return outliner.functions;
  }

  mlir::SymbolTable &symbols;
  llvm::DenseMap<Value, Guard> guards;
  /// For an outermost Switch and for each Identity right behind it, that Switch.
  llvm::DenseMap<Operation *, Operation *> switchBehind;
  /// The other nodes behind such a Switch, up to and with their `merges`.
  std::vector<Operation *> members;
  llvm::DenseSet<Operation *> merges;
  llvm::EquivalenceClasses<Operation *> connected;
};

const Pass structureBranchesPass("tf-structure-branches", "Turns Switch and Merge into If nodes",
                                 structureBranches);

} // namespace

void structureBranches(ModuleOp module) {
  structureInward(module, [](FuncOp function, mlir::SymbolTable &symbols) {
    bool hasSwitch = llvm::any_of(llvm::make_pointer_range(function.front()), isSwitch);
    return hasSwitch ? BranchRewriter(function, symbols).rewrite() : SmallVector<FuncOp>();
  });
  prune(module);
}

} // namespace graphkiln::tf
