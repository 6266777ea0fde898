#include "decompose/classical/Forest.h"

#include "support/Limits.h"

namespace graphkiln::classical {
namespace {

constexpr float endless = std::numeric_limits<float>::infinity();

/// The least float32 that is no less than `bound`, or greater if `isStrict`; NaN if there is none.
float leastPassing(float bound, bool isStrict) {
  float least = !isStrict ? bound : bound == endless ? NAN : std::nextafter(bound, endless);
  // LiteRT reads a subnormal number as 0, so that 0 would pass the least positive one.
  if (std::fpclassify(least) == FP_SUBNORMAL)
    return least > 0 ? std::numeric_limits<float>::min() : 0;
  return least;
}

} // namespace

Forest::Forest(int64_t targets, Aggregate aggregate) : targets(targets), aggregate(aggregate) {
  require(targets > 0 && targets <= limits::results, "trees cannot have ", targets, " targets");
}

Forest::Id Forest::leaf(ArrayRef<Weight> weights) {
  std::map<int64_t, float> merged;
  for (auto [target, value] : weights) {
    require(target >= 0 && target < targets, "a leaf names target ", target, " of ", targets);
    require(!std::isnan(value), "a leaf holds NaN");
    auto [entry, isNew] = merged.try_emplace(target, value);
    if (!isNew)
      entry->second = aggregate == Aggregate::Sum   ? entry->second + value
                      : aggregate == Aggregate::Min ? std::min(entry->second, value)
                                                    : std::max(entry->second, value);
  }
  std::vector<Weight> row;
  for (auto [target, value] : merged)
    row.push_back({target, value});
  int64_t target = row.empty() ? noTarget : row.size() == 1 ? row.front().target : manyTargets;
  auto [entry, isNew] = leaves.try_emplace(std::move(row), ~static_cast<Id>(leaves.size()));
  if (isNew)
    leafReaches.push_back({0, static_cast<int32_t>(target)});
  return entry->second;
}

Forest::Id Forest::atLeast(int64_t feature, bool isNegated, float bound, bool isStrict, Id low,
                           Id high) {
  require(feature >= 0 && feature < INT32_MAX / 2, "a tree reads feature ", feature);
  float least = leastPassing(isNegated ? -bound : bound, isStrict);
  if (low == high || std::isnan(least))
    return low;
  auto [entry, isNew] = splits.try_emplace(
      {static_cast<int32_t>(feature), isNegated, least, low, high}, static_cast<Id>(splits.size()));
  if (isNew) {
    Reach first = reachOf(low), second = reachOf(high);
    bool agree = second.target == noTarget || second.target == first.target;
    splitReaches.push_back({std::max(first.depth, second.depth) + 1, agree ? first.target
                                                                     : first.target == noTarget
                                                                         ? second.target
                                                                         : manyTargets});
  }
  return entry->second;
}

Forest::Id Forest::split(int64_t feature, Relation relation, float threshold, Branches branches) {
  auto [onTrue, onFalse, takesMissing] = branches;
  if (std::isnan(threshold))
    return takesMissing ? atLeast(feature, false, -endless, false, onTrue, onFalse) : onFalse;
  if (relation == Relation::Equal) {
    branches.onTrue = split(feature, Relation::AtMost, threshold, branches);
    return split(feature, Relation::AtLeast, threshold, branches);
  }
  bool isUpperBound = relation == Relation::AtMost || relation == Relation::Below;
  bool isStrict = relation == Relation::Below || relation == Relation::Above;
  // NaN fails every comparison, so where it is to pass, the opposite is asked.
  return takesMissing ? atLeast(feature, !isUpperBound, threshold, !isStrict, onTrue, onFalse)
                      : atLeast(feature, isUpperBound, threshold, isStrict, onFalse, onTrue);
}

Forest::Id Forest::searchMembers(int64_t feature, ArrayRef<float> sorted, Branches branches) {
  if (sorted.size() <= 1)
    return split(feature, Relation::Equal, sorted.empty() ? NAN : sorted.front(), branches);
  size_t half = sorted.size() / 2;
  Id lower = searchMembers(feature, sorted.take_front(half), branches);
  Id upper = searchMembers(feature, sorted.drop_front(half), branches);
  return split(feature, Relation::AtLeast, sorted[half], {upper, lower, false});
}

Forest::Id Forest::splitByMembership(int64_t feature, std::vector<float> members,
                                     Branches branches) {
  std::erase_if(members, [](float member) { return std::isnan(member); });
  llvm::sort(members);
  return searchMembers(feature, members, branches);
}

} // namespace graphkiln::classical
