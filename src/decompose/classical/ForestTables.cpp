// Lays a forest out as tables, and walks them with the few ops that Micro has too.

#include "decompose/classical/Forest.h"
#include "support/Limits.h"

namespace graphkiln::classical {
using namespace lite;

namespace {

/// Deeper forests are a loop, which ends when every tree has reached a leaf.
constexpr int32_t mostUnrolledLevels = 8;

/// Micro gathers only int8 and float32.
Value tableOfIndices(Builder &b, ArrayRef<int64_t> numbers) {
  int64_t largest = *llvm::max_element(numbers);
  DType type = largest <= INT8_MAX  ? DType::Int8
               : largest <= 1 << 24 ? DType::Float32
                                    : DType::Int32;
  return b.constant(Tensor::fromInts(type, std::ssize(numbers), numbers));
}

} // namespace

/// Nodes are numbered with the leaves first, and a leaf leads to itself.
class ForestTables {
  using enum Forest::Aggregate;

public:
  explicit ForestTables(const Forest &forest) : forest(forest) {
    require(!forest.roots.empty(), "there are no trees");
    groupTrees();
    numberLeaves();
    for (const std::vector<Forest::Id> &trees : groups) {
      for (Forest::Id root : trees) {
        roots.push_back(numberOf(root));
        depth = std::max(depth, forest.reachOf(root).depth);
      }
      roots.resize(roots.size() + groupSize - trees.size(), emptyLeaf);
    }
  }

  Value evaluate(Builder &b, Value x) const {
    Value table = b.constant(Tensor::from<float>({leafCount, width}, leafRows));
    Value reached = b.gather(table, walk(b, x));
    if (groups.size() > 1)
      reached = b.reshapeTo(reached, b.vector({b.dim(x, 0), forest.targets, groupSize}));
    int64_t axis = groups.size() > 1 ? 2 : 1;
    if (forest.aggregate == Sum) {
      Value total = groupSize == 1 ? b.squeeze(reached, {axis}) : b.reduce<SumOp>(reached, {axis});
      return countsVotes ? b.div(total, forest.roots.size()) : total;
    }
    Value best = forest.aggregate == Min ? b.reduce<ReduceMinOp>(reached, {axis})
                                         : b.reduce<ReduceMaxOp>(reached, {axis});
    return b.select(b.equal(best, unnamed()), 0, best);
  }

private:
  /// What a leaf holds for a target that it does not name.
  float unnamed() const {
    constexpr float largest = std::numeric_limits<float>::max();
    return forest.aggregate == Sum ? 0 : forest.aggregate == Min ? largest : -largest;
  }

  /// In boosting, each tree serves one target, and its leaves need only one number.
  void groupTrees() {
    groups.resize(forest.targets);
    bool isMixed = false;
    for (Forest::Id root : forest.roots) {
      int32_t target = forest.reachOf(root).target;
      isMixed |= target == Forest::manyTargets;
      std::vector<Forest::Id> &trees = groups[std::max(target, 0)];
      trees.push_back(root);
      groupSize = std::max<int64_t>(groupSize, std::ssize(trees));
    }
    if (isMixed || groupSize * forest.targets > 2 * std::ssize(forest.roots)) {
      groups = {forest.roots};
      groupSize = std::ssize(forest.roots);
      width = forest.targets;
    }
  }

  /// A random forest's votes of 1/n become 1, whose sums are exact in any order. Ties then stay
  /// ties.
  float findVote() {
    float largest = 0, least = 0;
    for (const auto &[weights, id] : forest.leaves)
      for (auto [target, value] : weights) {
        largest = std::max(largest, value);
        least = std::min(least, value);
      }
    auto count = static_cast<double>(forest.roots.size());
    countsVotes = forest.aggregate == Sum && count > 1 && least == 0 &&
                  std::abs(largest * count - 1) <= std::numeric_limits<float>::epsilon();
    return countsVotes ? largest : 1;
  }

  void numberLeaves() {
    require(forest.leaves.size() * width * sizeof(float) <= limits::foldedBytes,
            "the table of leaves is too large");
    float vote = findVote();
    std::map<std::vector<float>, int64_t> numbers;
    auto numberRow = [&](ArrayRef<Forest::Weight> weights) {
      std::vector<float> row(width, unnamed());
      for (auto [target, value] : weights)
        row[width == 1 ? 0 : target] = value / vote;
      auto [entry, isNew] = numbers.try_emplace(row, leafCount);
      if (isNew) {
        llvm::append_range(leafRows, row);
        ++leafCount;
      }
      return entry->second;
    };
    emptyLeaf = numberRow({});
    leafNumbers.resize(forest.leaves.size());
    for (const auto &[weights, id] : forest.leaves)
      leafNumbers[~id] = numberRow(weights);
  }

  int64_t numberOf(Forest::Id id) const { return id < 0 ? leafNumbers[~id] : leafCount + id; }

  /// The leaf of each tree, as int32 [rows, trees].
  Value walk(Builder &b, Value x) const {
    int64_t features = 1;
    bool negatesAny = false, negatesAll = true;
    for (const auto &[split, id] : forest.splits) {
      features = std::max<int64_t>(features, split.feature + 1);
      negatesAny |= split.isNegated;
      negatesAll &= split.isNegated;
    }
    Dim given = shapeOf(x)[1];
    require(!given.isStatic() || given.size() >= features, "a tree reads feature ", features - 1,
            ", and the input has the shape ", shapeOf(x));
    if (negatesAny && !negatesAll) {
      x = b.slice(x, 1, 0, features);
      x = b.concat({x, b.op<NegOp>(x)}, 1);
    }

    int64_t count = leafCount + std::ssize(forest.splits);
    Ints columns(count), successors(2 * count);
    std::vector<float> bounds(count);
    for (int64_t leaf = 0; leaf < leafCount; ++leaf)
      successors[2 * leaf] = successors[2 * leaf + 1] = leaf;
    for (const auto &[split, id] : forest.splits) {
      int64_t node = numberOf(id);
      columns[node] = split.feature + (split.isNegated && !negatesAll ? features : 0);
      bounds[node] = negatesAll ? -split.bound : split.bound;
      successors[2 * node] = numberOf(split.low);
      successors[2 * node + 1] = numberOf(split.high);
    }
    Value columnTable = tableOfIndices(b, columns);
    Value boundTable = b.constant(Tensor::from<float>(count, bounds));
    Value successorTable = tableOfIndices(b, successors);

    // The roots are the same for all rows, and have no axis for them.
    auto descend = [&](Builder &at, Value nodes) {
      Value column = at.cast(at.gather(columnTable, nodes), DType::Int32);
      Value seen = at.gather(x, column, 1, rankOf(nodes) - 1);
      Value bound = at.gather(boundTable, nodes);
      Value passes = negatesAll ? at.lessEqual(seen, bound) : at.greaterEqual(seen, bound);
      Value edge = at.add(at.cast(passes, DType::Int32), at.add(nodes, nodes));
      return at.cast(at.gather(successorTable, edge), DType::Int32);
    };
    Value nodes = descend(b, b.ints(roots));
    if (depth <= mostUnrolledLevels) {
      for (int32_t level = 1; level < depth; ++level)
        nodes = descend(b, nodes);
      return nodes;
    }
    auto goesOn = [&](Builder &at, ArrayRef<Value> state) {
      return at.logicalNot(at.reduce<ReduceAllOp>(at.less(state[0], leafCount), {0, 1}));
    };
    return b.whileLoop(nodes, goesOn, [&](Builder &at, ArrayRef<Value> state) {
      return Values{descend(at, state[0])};
    })[0];
  }

  const Forest &forest;
  /// The trees of each target, or all in one.
  std::vector<std::vector<Forest::Id>> groups;
  int64_t groupSize = 0;
  /// Of a row of `leafRows`.
  int64_t width = 1;
  std::vector<float> leafRows;
  Ints leafNumbers, roots;
  int64_t leafCount = 0, emptyLeaf = 0;
  int32_t depth = 0;
  bool countsVotes = false;
};

Value Forest::evaluate(Builder &b, Value x) const { return ForestTables(*this).evaluate(b, x); }

} // namespace graphkiln::classical
