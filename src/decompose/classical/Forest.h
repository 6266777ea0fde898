#pragma once

// Decision trees as tables. All trees take each step together, so time goes by depth.

#include "builder/Builder.h"

#include <map>

namespace graphkiln::classical {

/// Trees are built from their leaves up. Equal leaves and subtrees are stored once.
class Forest {
public:
  using Id = int32_t;
  enum class Relation : uint8_t { AtMost, Below, AtLeast, Above, Equal };
  enum class Aggregate : uint8_t { Sum, Min, Max };

  struct Weight {
    int64_t target;
    float value;
    auto operator<=>(const Weight &) const = default;
  };
  struct Branches {
    Id onTrue, onFalse;
    /// Whether NaN takes `onTrue`.
    bool takesMissing;
  };

  explicit Forest(int64_t targets, Aggregate aggregate = Aggregate::Sum);

  Id leaf(ArrayRef<Weight> weights);
  Id split(int64_t feature, Relation relation, float threshold, Branches branches);
  Id splitByMembership(int64_t feature, std::vector<float> members, Branches branches);
  void addTree(Id root) { roots.push_back(root); }

  /// Whether no feature matters.
  bool isConstant() const { return splits.empty(); }
  /// float32 [rows, features]  ->  [rows, targets]. A target that no leaf names is 0.
  Value evaluate(Builder &b, Value x) const;

private:
  friend class ForestTables;

  /// Takes `high` if `x >= bound`, or with `isNegated` if `-x >= bound`. NaN takes `low`.
  struct Split {
    int32_t feature;
    bool isNegated;
    float bound;
    Id low, high;
    auto operator<=>(const Split &) const = default;
  };
  /// What is known of a subtree.
  struct Reach {
    int32_t depth;
    /// The one target of all its weights, `noTarget` or `manyTargets`.
    int32_t target;
  };
  static constexpr int32_t noTarget = -1, manyTargets = -2;

  Id atLeast(int64_t feature, bool isNegated, float bound, bool isStrict, Id low, Id high);
  Id searchMembers(int64_t feature, ArrayRef<float> sorted, Branches branches);
  /// Splits count up from 0, and leaves down from -1.
  Reach reachOf(Id id) const { return id < 0 ? leafReaches[~id] : splitReaches[id]; }

  int64_t targets;
  Aggregate aggregate;
  std::map<Split, Id> splits;
  std::map<std::vector<Weight>, Id> leaves;
  std::vector<Reach> splitReaches, leafReaches;
  std::vector<Id> roots;
};

} // namespace graphkiln::classical
