#include "optimize/Permutation.h"

namespace graphkiln::optimizer {
namespace {

using lite::Dim;
using lite::Shape;

Ints longAxes(const Shape &shape, ArrayRef<int64_t> order) {
  Ints axes;
  llvm::copy_if(order, std::back_inserter(axes), [&](int64_t axis) { return shape[axis] != 1; });
  return axes;
}

/// Axes on each side of a reshape that hold the same elements.
struct AxisGroup {
  Ints from, to;
};

/// The finest grouping of the axes that are not units.
std::optional<SmallVector<AxisGroup>> groupAxes(const Shape &from, const Shape &to) {
  Ints left = longAxes(from, sequence(0, from.rank()));
  Ints right = longAxes(to, sequence(0, to.rank()));
  SmallVector<AxisGroup> groups;
  size_t i = 0;
  size_t j = 0;
  Dim leftSize = 1;
  Dim rightSize = 1;
  while (i < left.size() || j < right.size()) {
    if (leftSize == rightSize) {
      groups.emplace_back();
      leftSize = rightSize = 1;
    }
    bool leftIsShort =
        rightSize.dividedBy(leftSize).has_value() ||
        (leftSize.symbols() == rightSize.symbols() && leftSize.factor() < rightSize.factor());
    if (i < left.size() && (leftIsShort || j == right.size())) {
      groups.back().from.push_back(left[i]);
      leftSize = leftSize * from[left[i++]];
    } else {
      groups.back().to.push_back(right[j]);
      rightSize = rightSize * to[right[j++]];
    }
  }
  return leftSize == rightSize ? std::optional(groups) : std::nullopt;
}

/// Leading unit axes stay in front, as a batch does. Others go with the next long axis, or with
/// the last one, which is where a unit height or width belongs.
Ints withUnitAxes(const Shape &shape, ArrayRef<int64_t> longOrder) {
  if (longOrder.empty())
    return sequence(0, shape.rank());
  auto [first, last] = std::ranges::minmax(longOrder);
  Ints order = sequence(0, first);
  for (int64_t axis : longOrder) {
    int64_t begin = axis;
    while (begin > first && shape[begin - 1] == 1)
      --begin;
    order.append(sequence(begin, axis == last ? shape.rank() : axis + 1));
  }
  return order;
}

} // namespace

Ints inverse(ArrayRef<int64_t> permutation) {
  Ints result(permutation.size());
  for (auto [position, axis] : llvm::enumerate(permutation))
    result[axis] = static_cast<int64_t>(position);
  return result;
}

bool isIdentity(ArrayRef<int64_t> permutation) { return llvm::is_sorted(permutation); }

bool sameOrder(const Shape &shape, ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  return longAxes(shape, a) == longAxes(shape, b);
}

bool keepsOrder(const Shape &shape, ArrayRef<int64_t> permutation) {
  return llvm::is_sorted(longAxes(shape, permutation));
}

Ints withoutAxes(ArrayRef<int64_t> permutation, ArrayRef<int64_t> dropped) {
  Ints result;
  for (int64_t axis : permutation)
    if (!llvm::is_contained(dropped, axis))
      result.push_back(llvm::count_if(
          sequence(0, axis), [&](int64_t before) { return !llvm::is_contained(dropped, before); }));
  return result;
}

std::optional<Ints> acrossReshape(const Shape &from, const Shape &to,
                                  ArrayRef<int64_t> permutation) {
  if (!from.hasRank() || !to.hasRank() || from.elementCount() == 0)
    return std::nullopt;
  std::optional<SmallVector<AxisGroup>> groups = groupAxes(from, to);
  if (!groups)
    return std::nullopt;
  Ints order = longAxes(from, permutation);
  Ints result;
  for (ArrayRef<int64_t> rest = order; !rest.empty();) {
    const auto *group = llvm::find_if(*groups, [&](const AxisGroup &candidate) {
      return !candidate.from.empty() &&
             llvm::equal(candidate.from, rest.take_front(candidate.from.size()));
    });
    if (group == groups->end())
      return std::nullopt;
    result.append(group->to);
    rest = rest.drop_front(group->from.size());
  }
  return withUnitAxes(to, result);
}

} // namespace graphkiln::optimizer
