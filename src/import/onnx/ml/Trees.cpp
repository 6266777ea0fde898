// Tree ensembles: the two ops that list nodes by their ids, and the later one that numbers them.

#include "decompose/classical/Forest.h"
#include "decompose/nn/Elementary.h"
#include "import/onnx/ml/Common.h"

#include "llvm/Support/Format.h"

namespace graphkiln::onnx::ml {
namespace {

using classical::Forest;

/// In the order of `TreeEnsemble`'s numbers for them.
enum class Mode : uint8_t { AtMost, Below, AtLeast, Above, Equal, Unequal, Member, Leaf };

struct TreeNode {
  Mode mode = Mode::Leaf;
  int64_t feature = 0;
  float threshold = 0;
  bool takesMissing = false;
  /// Positions in `Ensemble::nodes`.
  int64_t onTrue = 0, onFalse = 0;
  std::vector<float> members{};
  SmallVector<Forest::Weight, 1> weights{};
};

struct Ensemble {
  std::vector<TreeNode> nodes;
  Ints roots;
  int64_t targets = 0;
};

std::vector<float> floatsOf(const Tensor &tensor) {
  return tensor.convertedTo(DType::Float32).values<float>().vec();
}

/// A list of floats, or the tensor `NAME_as_tensor`. A float64 is rounded, as a float64 input is.
std::vector<float> numbersAttr(const Node &node, StringRef name) {
  std::string tensor = text(name, "_as_tensor");
  return node.hasAttr(tensor) ? floatsOf(node.tensorAttr(tensor)) : node.floatsAttr(name).vec();
}

Forest::Id addNode(Forest &forest, const TreeNode &node, Forest::Id onTrue, Forest::Id onFalse) {
  Forest::Branches branches{onTrue, onFalse, node.takesMissing};
  if (node.mode == Mode::Member)
    return forest.splitByMembership(node.feature, node.members, branches);
  if (node.mode == Mode::Unequal)
    return forest.split(node.feature, Forest::Relation::Equal, node.threshold,
                        {onFalse, onTrue, false});
  return forest.split(node.feature, static_cast<Forest::Relation>(node.mode), node.threshold,
                      branches);
}

Forest forestOf(const Ensemble &ensemble, Forest::Aggregate aggregate) {
  Forest forest(ensemble.targets, aggregate);
  enum State : uint8_t { New, Open, Built };
  std::vector<State> states(ensemble.nodes.size(), New);
  std::vector<Forest::Id> ids(ensemble.nodes.size());
  for (int64_t root : ensemble.roots) {
    for (Ints path{root}; !path.empty();) {
      int64_t at = path.back();
      const TreeNode &node = ensemble.nodes[at];
      if (node.mode != Mode::Leaf && states[at] != Built) {
        states[at] = Open;
        int64_t next = states[node.onTrue] != Built ? node.onTrue : node.onFalse;
        require(states[next] != Open, "the nodes of a tree form a cycle");
        if (states[next] == New) {
          path.push_back(next);
          continue;
        }
      }
      ids[at] = node.mode == Mode::Leaf
                    ? forest.leaf(node.weights)
                    : addNode(forest, node, ids[node.onTrue], ids[node.onFalse]);
      states[at] = Built;
      path.pop_back();
    }
    forest.addTree(ids[root]);
  }
  return forest;
}

/// A float64 input arrives as float32, which skips whole numbers from 2^24 on.
void requireFloat32Decides(const Node &node, const Ensemble &ensemble) {
  for (const TreeNode &split : ensemble.nodes)
    if (double size = std::abs(split.threshold); node.session().computesFloat64 &&
                                                 split.mode != Mode::Leaf && size >= 0x1p24 &&
                                                 size < 0x1p63)
      unsupported("float32 is too coarse for float64 features that are compared with ",
                  llvm::format("%.15g", split.threshold), "\nexport the model for float32 inputs");
}

Value scoresOf(const Node &node, Builder &b, const Ensemble &ensemble,
               Forest::Aggregate aggregate = Forest::Aggregate::Sum) {
  requireFloat32Decides(node, ensemble);
  return forestOf(ensemble, aggregate).evaluate(b, featureRows(node, b));
}

Ints missingTracks(const Node &node, size_t count) {
  Ints tracks = node.intsAttr("nodes_missing_value_tracks_true", Ints());
  if (tracks.empty())
    tracks.resize(count);
  return tracks;
}

Mode modeNamed(StringRef name) {
  constexpr std::array<StringRef, 8> names{"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE", "BRANCH_GT",
                                           "BRANCH_EQ",  "BRANCH_NEQ", "",           "LEAF"};
  const auto *found = llvm::find(names, name);
  require(found != names.end() && !name.empty(), "mode ", quote(name), " is unknown");
  return static_cast<Mode>(found - names.begin());
}

/// The attributes of the weights start with `stem`.
Ensemble ensembleByIds(const Node &node, StringRef stem, int64_t targets) {
  node.ignoreAttrs({"nodes_hitrates", "nodes_hitrates_as_tensor"});
  Ints trees = node.intsAttr("nodes_treeids"), ids = node.intsAttr("nodes_nodeids");
  Ints features = node.intsAttr("nodes_featureids"), tracks = missingTracks(node, ids.size());
  Ints onTrue = node.intsAttr("nodes_truenodeids"), onFalse = node.intsAttr("nodes_falsenodeids");
  ArrayRef<StringRef> modes = node.stringsAttr("nodes_modes");
  std::vector<float> thresholds = numbersAttr(node, "nodes_values");
  require(llvm::all_equal({trees.size(), ids.size(), features.size(), tracks.size(), onTrue.size(),
                           onFalse.size(), modes.size(), thresholds.size()}),
          "the lists of the nodes differ in length");

  Ensemble ensemble{.nodes = std::vector<TreeNode>(ids.size()), .roots = {}, .targets = targets};
  llvm::DenseMap<std::pair<int64_t, int64_t>, int64_t> positions;
  llvm::DenseSet<int64_t> begun;
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    require(positions.try_emplace({trees[i], ids[i]}, i).second, "tree ", trees[i],
            " has two nodes ", ids[i]);
    if (begun.insert(trees[i]).second)
      ensemble.roots.push_back(i);
  }
  auto positionOf = [&](int64_t tree, int64_t id) {
    auto found = positions.find({tree, id});
    require(found != positions.end(), "tree ", tree, " has no node ", id);
    return found->second;
  };
  for (size_t i = 0; i < ids.size(); ++i)
    if (Mode mode = modeNamed(modes[i]); mode != Mode::Leaf)
      ensemble.nodes[i] = {mode,
                           features[i],
                           thresholds[i],
                           tracks[i] != 0,
                           positionOf(trees[i], onTrue[i]),
                           positionOf(trees[i], onFalse[i])};

  trees = node.intsAttr(text(stem, "_treeids"));
  ids = node.intsAttr(text(stem, "_nodeids"));
  Ints named = node.intsAttr(text(stem, "_ids"));
  std::vector<float> weights = numbersAttr(node, text(stem, "_weights"));
  require(llvm::all_equal({trees.size(), ids.size(), named.size(), weights.size()}),
          "the lists of the weights differ in length");
  for (auto [tree, id, target, weight] : llvm::zip_equal(trees, ids, named, weights))
    // Of one target ONNX Runtime reads only the first weight, and scikit-learn's export repeats it.
    if (auto &own = ensemble.nodes[positionOf(tree, id)].weights; own.empty() || targets > 1)
      own.push_back({target, weight});
  return ensemble;
}

Value plusBase(Builder &b, Value scores, std::vector<float> base) {
  int64_t targets = shapeOf(scores)[1].size();
  require(std::ssize(base) <= targets, "there are ", base.size(), " base values for ",
          counted(targets, "target"));
  if (base.empty())
    return scores;
  base.resize(targets);
  return b.add(scores, b.constant(Tensor::from<float>(targets, base)));
}

/// In the order of `TreeEnsemble`'s numbers for them.
enum class Combination : uint8_t { Average, Sum, Min, Max };

Value combined(const Node &node, Builder &b, const Ensemble &ensemble, Combination combination) {
  if (combination == Combination::Average)
    return b.div(scoresOf(node, b, ensemble), ensemble.roots.size());
  using enum Forest::Aggregate;
  return scoresOf(node, b, ensemble,
                  combination == Combination::Sum   ? Sum
                  : combination == Combination::Min ? Min
                                                    : Max);
}

Values treeRegressor(const Node &node, Builder &b) {
  using enum Combination;
  auto combination = node.choiceAttr<Combination>(
      "aggregate_function", {{"SUM", Sum}, {"AVERAGE", Average}, {"MIN", Min}, {"MAX", Max}});
  Ensemble ensemble = ensembleByIds(node, "target", node.intAttr("n_targets"));
  std::vector<float> base = numbersAttr(node, "base_values");
  require(base.empty() || std::ssize(base) == ensemble.targets, "there are ", base.size(),
          " base values for ", counted(ensemble.targets, "target"));
  Value scores = plusBase(b, combined(node, b, ensemble, combination), base);
  return {transformed(b, scores, transformOf(node))};
}

/// A class can win only if a leaf that was reached names it. That shows only where it would
/// otherwise win with its 0.
Value eligibleScores(const Node &node, Builder &b, Ensemble ensemble, Value scores) {
  bool namesAll = true, arePositive = true;
  for (TreeNode &leaf : ensemble.nodes) {
    namesAll &= leaf.mode != Mode::Leaf || std::ssize(leaf.weights) == ensemble.targets;
    for (Forest::Weight &weight : leaf.weights)
      arePositive &= std::exchange(weight.value, 1) > 0;
  }
  if (namesAll || arePositive)
    return scores;
  // Trees whose leaves name the same classes shrink to one leaf, as all do in boosting.
  Forest named = forestOf(ensemble, Forest::Aggregate::Sum);
  if (named.isConstant()) {
    Value counts = named.evaluate(b, b.constant(Tensor::zeros(DType::Float32, {1, 1})));
    Value areNamed = b.greater(counts, 0);
    return splatOf(areNamed) == 1.0 ? scores : b.select(areNamed, scores, -nn::infinity);
  }
  return b.select(b.greater(named.evaluate(b, featureRows(node, b)), 0), scores, -nn::infinity);
}

Values treeClassifier(const Node &node, Builder &b) {
  Tensor classes = stringsOrInts(node, "classlabels_strings", "classlabels_int64s");
  Ensemble ensemble = ensembleByIds(node, "class", classes.size());
  std::vector<float> base = numbersAttr(node, "base_values");
  Transform transform = transformOf(node);
  Ints named = node.intsAttr("class_ids");
  if (classes.size() != 2 || named.empty() || !llvm::all_equal(named)) {
    Value scores = plusBase(b, scoresOf(node, b, ensemble), base);
    Value eligible = base.empty() ? eligibleScores(node, b, std::move(ensemble), scores) : scores;
    return classified(node, b, classes, bestColumn(b, eligible), transformed(b, scores, transform));
  }

  // Two classes share one score, which is the second's whichever class the weights name.
  bool namesFirst = named.front() == 0;
  if (base.size() > (namesFirst ? 1 : 0) && (!namesFirst || base.front() != base.back()))
    unsupported("base values for two classes that share one score are not defined");
  base.resize(std::min<size_t>(base.size(), 1));
  bool isChance = transform != Transform::Logistic;
  ensemble.targets = 1;
  for (TreeNode &leaf : ensemble.nodes)
    for (Forest::Weight &weight : leaf.weights) {
      isChance &= weight.value >= 0;
      weight.target -= weight.target == 1 ? 1 : 0;
    }
  Value score = plusBase(b, scoresOf(node, b, ensemble), base);
  return classified(node, b, classes, exceeds(b, score, isChance ? 0.5 : 0),
                    namesFirst ? scoresOfBoth(b, score, transform, isChance)
                               : transformed(b, b.pad(score, {0, 0, 1, 0}), transform));
}

/// Each set of members ends with NaN.
void readMembers(const Node &node, Ensemble &ensemble) {
  std::vector<float> all;
  if (node.hasAttr("membership_values"))
    all = floatsOf(node.tensorAttr("membership_values"));
  auto next = all.begin();
  for (TreeNode &split : ensemble.nodes) {
    if (split.mode != Mode::Member)
      continue;
    require(next != all.end(), "there are too few membership_values");
    auto end = std::find_if(next, all.end(), [](float x) { return std::isnan(x); });
    split.members.assign(next, end);
    next = end == all.end() ? end : end + 1;
  }
}

template <typename Enum> Enum numbered(int64_t number, Enum last, StringRef what) {
  require(number >= 0 && number <= static_cast<int64_t>(last), what, ' ', number, " is unknown");
  return static_cast<Enum>(number);
}

Values treeEnsemble(const Node &node, Builder &b) {
  node.ignoreAttrs({"nodes_hitrates"});
  Ints modes = node.tensorAttr("nodes_modes").toInts();
  std::vector<float> thresholds = floatsOf(node.tensorAttr("nodes_splits"));
  Ints features = node.intsAttr("nodes_featureids"), tracks = missingTracks(node, modes.size());
  Ints onTrue = node.intsAttr("nodes_truenodeids"), onFalse = node.intsAttr("nodes_falsenodeids");
  Ints trueEnds = node.intsAttr("nodes_trueleafs"), falseEnds = node.intsAttr("nodes_falseleafs");
  Ints targets = node.intsAttr("leaf_targetids");
  std::vector<float> weights = floatsOf(node.tensorAttr("leaf_weights"));
  require(llvm::all_equal({modes.size(), thresholds.size(), features.size(), tracks.size(),
                           onTrue.size(), onFalse.size(), trueEnds.size(), falseEnds.size()}) &&
              targets.size() == weights.size(),
          "the lists of the nodes or of the leaves differ in length");

  auto positionOf = [&](int64_t id, bool isLeaf) {
    require(id >= 0 && std::cmp_less(id, isLeaf ? targets.size() : modes.size()), "there is no ",
            isLeaf ? "leaf " : "node ", id);
    return isLeaf ? std::ssize(modes) + id : id;
  };
  Ensemble ensemble{.nodes = {}, .roots = {}, .targets = node.intAttr("n_targets")};
  for (size_t i = 0; i < modes.size(); ++i)
    ensemble.nodes.push_back({numbered(modes[i], Mode::Member, "mode"), features[i], thresholds[i],
                              tracks[i] != 0, positionOf(onTrue[i], trueEnds[i] != 0),
                              positionOf(onFalse[i], falseEnds[i] != 0)});
  for (auto [target, weight] : llvm::zip_equal(targets, weights))
    ensemble.nodes.push_back({.weights = {{target, weight}}});
  for (int64_t root : node.intsAttr("tree_roots"))
    ensemble.roots.push_back(positionOf(root, false));
  readMembers(node, ensemble);

  auto combination =
      numbered(node.intAttr("aggregate_function", 1), Combination::Max, "aggregate_function");
  auto transform = numbered(node.intAttr("post_transform", 0), Transform::Probit, "post_transform");
  return {transformed(b, combined(node, b, ensemble, combination), transform)};
}

const Lowerings treeLowerings = {
    {"ai.onnx.ml.TreeEnsemble", treeEnsemble},
    {"ai.onnx.ml.TreeEnsembleClassifier", treeClassifier},
    {"ai.onnx.ml.TreeEnsembleRegressor", treeRegressor},
};

} // namespace
} // namespace graphkiln::onnx::ml
