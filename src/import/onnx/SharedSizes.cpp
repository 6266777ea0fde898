#include "import/onnx/SharedSizes.h"

#include "lite/Functions.h"
#include "lite/Values.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace graphkiln::onnx {
namespace {

using namespace lite;

/// Which symbols must be equal, given equations between sizes.
class SizeEquations {
public:
  using Symbol = Dim::Symbol;

  void equate(const Dim &x, const Dim &y) {
    if (!x.symbols().empty() && !y.symbols().empty() && x != y)
      equations.emplace_back(x, y);
  }
  /// The sum's own symbol tells nothing of its terms.
  void addSum(const Dim &x, const Dim &y) {
    if (Dim sum = x + y; !sum.symbols().empty() && x.symbols() != y.symbols() && x != 0 && y != 0)
      sums.push_back({sum, x, y});
  }

  void solve() {
    constexpr int mostRounds = 4;
    for (int round = 0; round < mostRounds; ++round) {
      for (const auto &[x, y] : equations)
        cancel(x, y);
      // Of a sum and its two terms, any two settle the third.
      std::map<std::tuple<bool, Key, Key>, Dim> thirds;
      auto settle = [&](bool isSum, const Dim &x, const Dim &y, const Dim &third) {
        cancel(thirds.try_emplace({isSum, keyOf(x), keyOf(y)}, third).first->second, third);
      };
      for (const auto &[sum, x, y] : sums) {
        settle(true, x, y, sum);
        settle(true, y, x, sum);
        settle(false, sum, x, y);
        settle(false, sum, y, x);
      }
    }
  }

  Symbol leaderOf(Symbol symbol) { return classes.getOrInsertLeaderValue(symbol); }
  bool isAlone(Symbol symbol) {
    return leaderOf(symbol) == symbol &&
           std::next(classes.findLeader(symbol)) == classes.member_end();
  }

  /// The leaders of `symbols`, and of the terms of those that are sums.
  std::set<Symbol> leadersWithin(std::set<Symbol> symbols) {
    for (const auto &[sum, x, y] : llvm::reverse(sums))
      if (symbols.contains(sum.symbols().front()))
        for (Symbol term : llvm::concat<const Symbol>(x.symbols(), y.symbols()))
          symbols.insert(term);
    std::set<Symbol> leaders;
    for (Symbol symbol : symbols)
      leaders.insert(leaderOf(symbol));
    return leaders;
  }

private:
  using Key = std::pair<int64_t, std::vector<Symbol>>;

  Key keyOf(const Dim &size) {
    Key key{size.factor(), {}};
    for (Symbol symbol : size.symbols())
      key.second.push_back(leaderOf(symbol));
    llvm::sort(key.second);
    return key;
  }

  /// Joins the symbols that are left of two equal products, if that is one of each.
  void cancel(const Dim &x, const Dim &y) {
    Key left = keyOf(x), right = keyOf(y);
    std::vector<Symbol> rest;
    std::ranges::set_symmetric_difference(left.second, right.second, std::back_inserter(rest));
    if (left.first == right.first && left.second.size() == right.second.size() && rest.size() == 2)
      classes.unionSets(rest[0], rest[1]);
  }

  std::vector<std::pair<Dim, Dim>> equations;
  std::vector<std::array<Dim, 3>> sums;
  llvm::EquivalenceClasses<Symbol> classes;
};

ArrayRef<Dim> dimsOrNone(const Shape &shape) {
  return shape.hasRank() ? ArrayRef(shape.dims()) : ArrayRef<Dim>();
}

bool isDynamicSize(Value value) {
  return llvm::any_of(symbolicInts(value).value_or(Dims()),
                      [](const Dim &size) { return !size.symbols().empty(); });
}

/// What the ops that always run say about sizes. Branches and loops may not run.
class SizeTies {
public:
  explicit SizeTies(FuncOp function) {
    for (Operation &op : function.front()) {
      if (infoOf(&op) && op.getNumResults() == 1)
        addTies(&op);
      addReadings(&op);
    }
    equal.solve();
    aligned.solve();
    // Of the lengths that share a size, the first that is measured stands for all.
    std::map<Dim::Symbol, Dim::Symbol> firstMeasured;
    for (Dim::Symbol length : measured)
      if (firstMeasured.try_emplace(aligned.leaderOf(length), length).first->second != length &&
          shown.contains(length) && equal.isAlone(length))
        read.insert(length);
    read = equal.leadersWithin(read);
  }

  /// The same for axes that can share a size. Broadcasting also lets one of two be 1, which only
  /// shows where the model reads that length for its own sake.
  std::pair<bool, Dim::Symbol> groupOf(const Dim &axis) {
    Dim::Symbol leader = equal.leaderOf(axis.symbols().front());
    return read.contains(leader) ? std::pair(true, leader)
                                 : std::pair(false, aligned.leaderOf(leader));
  }

private:
  void tie(const Dim &x, const Dim &y, bool mayBroadcast) {
    aligned.equate(x, y);
    if (!mayBroadcast)
      equal.equate(x, y);
  }

  /// From the last axes on, without the `skipped` last ones.
  void tieAxes(const Shape &x, const Shape &y, bool mayBroadcast, size_t skipped = 0) {
    for (auto [index, pair] :
         llvm::enumerate(llvm::zip(llvm::reverse(dimsOrNone(x)), llvm::reverse(dimsOrNone(y)))))
      if (index >= skipped)
        tie(std::get<0>(pair), std::get<1>(pair), mayBroadcast);
  }

  void addSum(const Dim &x, const Dim &y) {
    equal.addSum(x, y);
    aligned.addSum(x, y);
  }

  void addTies(Operation *op) {
    Shape result = shapeOf(op->getResult(0));
    if (!result.hasRank() || op->getNumOperands() == 0)
      return;
    Shape first = shapeOf(op->getOperand(0));
    if (infoOf(op)->role == Role::Binary || isa<SelectV2Op>(op)) {
      for (Value operand : op->getOperands()) {
        tieAxes(shapeOf(operand), result, true);
        tieAxes(shapeOf(operand), shapeOf(op->getOperands().back()), true);
      }
      if (isa<AddOp>(op) && isDynamicSize(op->getResult(0)))
        for (auto [x, y] : llvm::zip(symbolicInts(op->getOperand(0)).value_or(Dims()),
                                     symbolicInts(op->getOperand(1)).value_or(Dims())))
          addSum(x, y);
    } else if (isa<BroadcastToOp>(op)) {
      tieAxes(first, result, true);
    } else if (isa<ReshapeOp>(op) && first.hasRank() && first.rank() == result.rank()) {
      // `mask.view(batch, -1)` gives a tensor the shape that it has.
      auto isAlike = [](const Dim &x, const Dim &y) {
        return x.factor() == y.factor() && x.symbols().size() == y.symbols().size();
      };
      if (std::ranges::equal(first.dims(), result.dims(), isAlike))
        tieAxes(first, result, true);
    } else if (isa<PackOp>(op)) {
      for (Value operand : op->getOperands())
        tieAxes(shapeOf(operand), first, false);
    } else if (isa<ConcatenationOp>(op)) {
      addJoin(op, result);
    } else if (isa<BatchMatMulOp>(op)) {
      Shape second = shapeOf(op->getOperand(1));
      tie(first[intOption(op, "adj_x") != 0 ? -2 : -1],
          second[intOption(op, "adj_y") != 0 ? -1 : -2], false);
      tieAxes(first, second, true, 2);
      tieAxes(first, result, true, 2);
    }
  }

  void addJoin(Operation *op, const Shape &result) {
    int64_t joined = normalizeAxis(intOption(op, "axis"), result.rank());
    Dim length = 0;
    for (Value operand : op->getOperands()) {
      Shape part = shapeOf(operand);
      for (auto [axis, size] : llvm::enumerate(dimsOrNone(part))) {
        if (std::cmp_not_equal(axis, joined)) {
          tie(size, result.dims()[axis], false);
        } else {
          addSum(length, size);
          length = length + size;
        }
      }
    }
  }

  /// Notes the lengths that become numbers, decisions or outputs.
  void addReadings(Operation *op) {
    auto note = [&](ArrayRef<Dim> sizes) {
      for (const Dim &size : sizes)
        read.insert(size.symbols().begin(), size.symbols().end());
    };
    if (isa<ShapeOp>(op))
      for (Shape shape = shapeOf(op->getOperand(0)); const Dim &size : dimsOrNone(shape))
        llvm::append_range(measured, size.symbols());
    bool isEnd = op->hasTrait<mlir::OpTrait::IsTerminator>();
    bool compares = isComparison(op) && llvm::all_of(op->getOperands(), isDynamicSize);
    if (!isEnd && !compares && !(isa<CastOp>(op) && isFloat(dtypeOf(op->getResult(0)))))
      return;
    for (Value operand : op->getOperands()) {
      note(symbolicInts(operand).value_or(Dims()));
      if (Shape shape = shapeOf(operand); isEnd)
        for (const Dim &size : dimsOrNone(shape))
          shown.insert(size.symbols().begin(), size.symbols().end());
    }
  }

  SizeEquations equal, aligned;
  /// Lengths that are read for their own sake, and those in the shapes of the outputs.
  std::set<Dim::Symbol> read, shown;
  /// Lengths that a SHAPE gives, in order.
  std::vector<Dim::Symbol> measured;
};

/// Gives each named axis the size that `rename` makes of its name and of the input's position.
Interface withSizes(Interface interface, function_ref<Dim(const Dim &name, int64_t input)> rename) {
  for (auto [index, port] : llvm::enumerate(interface.inputs)) {
    if (!port.shape.hasRank())
      continue;
    Dims dims = port.shape.dims();
    for (Dim &dim : dims)
      if (!dim.symbols().empty())
        dim = rename(dim, static_cast<int64_t>(index));
    port.shape = dims;
  }
  return interface;
}

Dim sizeOfOneInput(const Dim &name, int64_t input) { return Dim::derived("axis", {name, input}); }

} // namespace

OwnedModule lowerWithSharedSizes(const Interface &declared,
                                 function_ref<OwnedModule(const Interface &)> lower) {
  std::set<std::vector<Dim::Symbol>> names;
  bool repeatsName = false;
  OwnedModule module = lower(withSizes(declared, [&](const Dim &name, int64_t input) {
    repeatsName |= !names.insert(name.symbols().vec()).second;
    return sizeOfOneInput(name, input);
  }));
  if (!repeatsName)
    return module;

  SizeTies ties(entryFunctions(*module).front());
  std::map<std::pair<std::vector<Dim::Symbol>, std::pair<bool, Dim::Symbol>>, int64_t> firstInputs;
  bool sharesAny = false;
  Interface shared = withSizes(declared, [&](const Dim &name, int64_t input) {
    auto group = std::pair(name.symbols().vec(), ties.groupOf(sizeOfOneInput(name, input)));
    int64_t first = firstInputs.try_emplace(group, input).first->second;
    sharesAny |= first != input;
    return sizeOfOneInput(name, first);
  });
  if (!sharesAny)
    return module;
  module = {};
  return lower(shared);
}

} // namespace graphkiln::onnx
