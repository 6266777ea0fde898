// A value costs one transpose unless its producer and all its users agree on its layout, so the
// best choice of layouts is a minimum cut. The present cost is never overrated and no other is
// underrated, which is why a change cannot add transposes.

#include "optimize/layout/Region.h"

#include "optimize/Permutation.h"
#include "optimize/Weights.h"

namespace graphkiln::optimizer {
namespace {

// Each cost outweighs any likely sum of those below it. Last comes the logarithm of the size.
constexpr int64_t transposeCost = int64_t{1} << 32U;
constexpr int64_t reshapeCost = int64_t{1} << 16U;
/// A transpose right after a layer keeps scales and activations from folding into it. This is less
/// than a doubling in size.
constexpr int64_t separationCost = 1;

int64_t costOfTransposing(Value value, ArrayRef<int64_t> permutation) {
  constexpr int64_t assumedDynamicSize = 16;
  if (isIdentity(permutation))
    return 0;
  Shape shape = shapeOf(value);
  int64_t cost = matchWeighted(value.getDefiningOp()) ? separationCost : 0;
  if (keepsOrder(shape, permutation))
    return cost + reshapeCost;
  double elements = 1;
  for (const Dim &dim : shape.dims())
    elements *= static_cast<double>(dim.isStatic() ? dim.size() : assumedDynamicSize);
  return cost + transposeCost + 2 * std::llround(std::log2(elements + 1));
}

} // namespace

Region::Region(Value seed, ArrayRef<int64_t> permutation, function_ref<bool(Operation *)> admits) {
  addValue(seed, permutation);
  for (size_t next = 0; next < values.size(); ++next) {
    auto [value, layout] = values.begin()[static_cast<ptrdiff_t>(next)];
    auto isNew = [&](Operation *op) { return op && !members.contains(op) && admits(op); };
    if (Operation *producer = value.getDefiningOp(); isNew(producer))
      if (std::optional<Relayout> relayout = relayoutForOutput(producer, layout))
        addOp(producer, *relayout);
    for (mlir::OpOperand &use : value.getUses())
      if (isNew(use.getOwner()))
        if (std::optional<Relayout> relayout = relayoutForInput(use.getOwner(), layout))
          if (llvm::is_contained(dataUses(use.getOwner()), &use))
            addOp(use.getOwner(), *relayout);
  }
}

void Region::addValue(Value value, ArrayRef<int64_t> permutation) {
  if (!isIdentity(permutation) && !isWeights(value))
    values.try_emplace(value, permutation);
}

void Region::addOp(Operation *op, const Relayout &relayout) {
  MinCut::Node node = cut.addNode();
  members.insert({op, {relayout, node}});
  for (mlir::OpOperand *use : dataUses(op)) {
    if (hasRank(use->get(), std::ssize(relayout.input))) {
      addValue(use->get(), relayout.input);
      followingUses.insert(use);
    } else if (!isWeights(use->get())) {
      // A broadcast operand of a lower rank needs a reshape, and perhaps a transpose, of its own.
      Shape shape = shapeOf(use->get());
      bool isVector = llvm::count(shape.dims(), Dim(1)) + 1 >= shape.rank();
      cut.tie({node, MinCut::source}, reshapeCost + (isVector ? 0 : transposeCost));
    }
  }
  for (Value result : op->getResults())
    addValue(result, relayout.output);
}

MinCut::Node Region::nodeFor(Value value, MinCut::Node member, ArrayRef<int64_t> permutation) {
  if (sameOrder(shapeOf(value), permutation, values.lookup(value)))
    return member;
  cut.tie({member, MinCut::source}, costOfTransposing(value, permutation));
  return MinCut::source;
}

/// Such a transpose would be counted as saved on each of its sides.
bool Region::linksBothLayouts(Operation *transpose, ArrayRef<int64_t> permutation) const {
  Value input = transpose->getOperand(0);
  Value output = transpose->getResult(0);
  return values.contains(input) && values.contains(output) &&
         (sameOrder(shapeOf(input), permutation, values.lookup(input)) ||
          sameOrder(shapeOf(output), inverse(permutation), values.lookup(output)));
}

std::optional<MinCut::Node> Region::sideOfTranspose(Operation *transpose,
                                                    ArrayRef<int64_t> permutation) {
  Value input = transpose->getOperand(0);
  if (linksBothLayouts(transpose, permutation))
    return MinCut::source;
  if (sameOrder(shapeOf(input), permutation, values.lookup(input)))
    return MinCut::sink;
  return keepsOrder(shapeOf(input), permutation) ? std::optional(MinCut::source) : std::nullopt;
}

void Region::chargeProducer(Value value, SmallVector<MinCut::Node> users) {
  auto tieTo = [&](MinCut::Node node, int64_t cost) {
    users.push_back(node);
    cut.tie(users, cost);
    users.pop_back();
  };
  Ints layout = values.lookup(value);
  Operation *producer = value.getDefiningOp();
  std::optional<Ints> permutation = permutationOf(producer);
  if (permutation && !linksBothLayouts(producer, *permutation)) {
    // Each layout is made straight from the transpose's operand, if any user wants it.
    Value origin = producer->getOperand(0);
    tieTo(MinCut::sink, costOfTransposing(origin, *permutation));
    tieTo(MinCut::source, costOfTransposing(origin, permuted(*permutation, layout)));
    return;
  }
  const auto *member = members.find(producer);
  tieTo(member == members.end()
            ? MinCut::source
            : nodeFor(value, member->second.node, member->second.relayout.output),
        costOfTransposing(value, layout));
}

SmallVector<std::pair<Operation *, Relayout>>
Region::bestChanges(function_ref<bool(Operation *, ArrayRef<int64_t>)> absorbs) {
  if (members.empty())
    return {};
  for (const auto &[value, layout] : values) {
    SmallVector<MinCut::Node> users;
    for (mlir::OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      if (followingUses.contains(&use)) {
        const Member &member = members[user];
        users.push_back(nodeFor(value, member.node, member.relayout.input));
      } else if (std::optional<Ints> permutation = permutationOf(user)) {
        if (std::optional<MinCut::Node> side = sideOfTranspose(user, *permutation))
          users.push_back(*side);
      } else if (use.getOperandNumber() != 0 || !absorbs(user, inverse(layout))) {
        users.push_back(MinCut::source);
      }
    }
    chargeProducer(value, users);
  }

  llvm::BitVector changes = cut.solve();
  SmallVector<std::pair<Operation *, Relayout>> result;
  for (const auto &[op, member] : members)
    if (changes[member.node])
      result.emplace_back(op, member.relayout);
  return result;
}

} // namespace graphkiln::optimizer
