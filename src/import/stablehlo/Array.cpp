#include "import/stablehlo/Array.h"

#include "decompose/nn/Window.h"

namespace graphkiln::stablehlo {
namespace {

using namespace lite;

/// Reshapes the data to `rank` axes, with each axis that has a source at its place.
Value laidOut(Builder &b, const Array &array, ArrayRef<int64_t> places, int64_t rank) {
  SmallVector<Operand> sizes(rank, 1);
  Dims dims(rank, 1);
  for (auto [axis, place] : llvm::zip(array.axes, places))
    if (axis.source >= 0)
      dims[place] = shapeOf(array.data)[axis.source];
  Shape shape(dims);
  if (shape == shapeOf(array.data))
    return array.data;
  if (Ints known = shape.sizesOrDynamic();
      shape.isStatic() || (llvm::count(known, -1) == 1 && !llvm::is_contained(known, 0)))
    return b.reshape(array.data, known);
  for (auto [axis, place] : llvm::zip(array.axes, places))
    if (axis.source >= 0)
      sizes[place] = b.dim(array.data, axis.source);
  return b.reshapeTo(array.data, b.vector(sizes));
}

/// Whether broadcasting alone would bring each axis to its place.
bool isInPlace(const Array &array, ArrayRef<int64_t> places, int64_t rank) {
  int64_t missing = rank - rankOf(array.data);
  return missing >= 0 && llvm::all_of(llvm::seq(array.rank()), [&](int64_t i) {
           return array.axes[i].source < 0 || array.axes[i].source + missing == places[i];
         });
}

/// Leading axes of size 1 are left to broadcasting.
Value broadcastable(Builder &b, const Array &array, Ints places, int64_t rank) {
  if (isInPlace(array, places, rank))
    return array.data;
  int64_t first = rank;
  for (auto [axis, place] : llvm::zip(array.axes, places))
    if (axis.source >= 0)
      first = std::min(first, place);
  for (int64_t &place : places)
    place -= first;
  return laidOut(b, array, places, rank - first);
}

/// The operand whose data has every axis along which any varies, so that it can stay as it is.
const Array *leadingOperand(ArrayRef<Array> operands, int64_t rank) {
  const Array *leader = nullptr;
  for (const Array &candidate : operands) {
    auto isCovered = [&](const Array &other) {
      return llvm::all_of(llvm::seq(other.rank()), [&](int64_t i) {
        return other.axes[i].source < 0 || candidate.axes[i].source >= 0;
      });
    };
    if (candidate.rank() == rank && llvm::all_of(operands, isCovered) &&
        (!leader || constantOf(leader->data) ||
         (!constantOf(candidate.data) && rankOf(candidate.data) > rankOf(leader->data))))
      leader = &candidate;
  }
  return leader;
}

} // namespace

Array::Axis Array::Axis::repeated(Operand size) {
  if (Dim known = size.value ? nn::knownSize(size.value) : Dim::anonymous(); known.isStatic())
    return {-1, known.size()};
  return {-1, size};
}

void Array::describe() {
  Shape shape = shapeOf(data);
  for (int64_t axis = 0; axis < shape.rank(); ++axis)
    axes.push_back({shape[axis] == 1 ? -1 : axis});
}

Dim Array::dim(int64_t axis) const {
  const Axis &own = axes[normalizeAxis(axis, rank())];
  if (own.source >= 0)
    return shapeOf(data)[own.source];
  return own.repeats.value ? nn::knownSize(own.repeats.value)
                           : Dim(static_cast<int64_t>(own.repeats.number));
}

Shape Array::shape() const {
  return llvm::map_to_vector<4>(llvm::seq(rank()), [&](int64_t axis) { return dim(axis); });
}

Value Array::size(Builder &b, int64_t axis) const {
  const Axis &own = axes[normalizeAxis(axis, rank())];
  if (own.source >= 0)
    return b.dim(data, own.source);
  return own.repeats.value ? own.repeats.value : b.intScalar(dim(axis).size());
}

Value Array::unrepeated(Builder &b) const { return laidOut(b, *this, sequence(0, rank()), rank()); }

Value Array::dense(Builder &b) const {
  if (llvm::all_of(axes, [](const Axis &axis) { return axis.source >= 0 || axis.isUnit(); }))
    return unrepeated(b);
  Value sizes = b.vector(
      llvm::map_to_vector(llvm::seq(rank()), [&](int64_t i) { return Operand(size(b, i)); }));
  if (llvm::all_of(axes, [](const Axis &axis) { return axis.source < 0; }))
    return b.fill(sizes, b.reshape(data, {}));
  return b.broadcastTo(isInPlace(*this, sequence(0, rank()), rank()) ? data : unrepeated(b), sizes);
}

Values denseValues(Builder &b, ArrayRef<Array> arrays) {
  return llvm::map_to_vector<4>(arrays, [&](const Array &array) { return array.dense(b); });
}

Array transposed(Builder &b, const Array &array, ArrayRef<int64_t> order) {
  require(std::ssize(checkedAxes(order, array.rank())) == array.rank(), order,
          " is no order of the axes of ", array.shape());
  Array result(array.data, llvm::map_to_vector(order, [&](int64_t i) { return array.axes[i]; }));
  Ints sources;
  for (const Array::Axis &axis : result.axes)
    if (axis.source >= 0)
      sources.push_back(axis.source);
  if (llvm::is_sorted(sources))
    return result;
  // With all its axes, it is the transpose that layouts are chosen around.
  Array moved = b.transpose(array.unrepeated(b), order);
  for (auto [own, before] : llvm::zip(moved.axes, result.axes))
    if (before.source < 0)
      own = before;
  return moved;
}

Array mapElements(Builder &b, ArrayRef<Array> operands,
                  function_ref<Value(ArrayRef<Value>)> apply) {
  const Array &widest = *std::ranges::max_element(operands, {}, &Array::rank);
  int64_t rank = widest.rank();
  for (const Array &operand : operands)
    if (operand.rank() > 0 && &operand != &widest)
      merge(widest.shape(), operand.shape());

  const Array *leader = leadingOperand(operands, rank);
  int64_t layoutRank = leader ? rankOf(leader->data) : rank;
  Ints places = sequence(0, rank);
  if (leader)
    places = llvm::map_to_vector<6>(leader->axes, [](const Array::Axis &a) { return a.source; });
  Array result(apply(llvm::map_to_vector(operands,
                                         [&](const Array &operand) {
                                           return broadcastable(b, operand, places, layoutRank);
                                         })),
               {});
  Shape shape = shapeOf(result.data);
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t source = places[axis] < 0 ? -1 : places[axis] - (layoutRank - shape.rank());
    if (source >= 0 && shape[source] != 1)
      result.axes.push_back({source});
    else if (widest.axes[axis].source < 0)
      result.axes.push_back(widest.axes[axis]);
    else
      result.axes.push_back(Array::Axis::repeated(widest.size(b, axis)));
  }
  return result;
}

Ints checkedAxes(ArrayRef<int64_t> axes, int64_t rank) {
  for (int64_t axis : axes)
    require(axis >= 0 && axis < rank && llvm::count(axes, axis) == 1, "the axes ", axes,
            " do not fit rank ", rank);
  return Ints(axes);
}

Ints otherAxes(ArrayRef<int64_t> axes, int64_t rank) {
  checkedAxes(axes, rank);
  return llvm::filter_to_vector<6>(sequence(0, rank),
                                   [&](int64_t axis) { return !llvm::is_contained(axes, axis); });
}

Ints placesOf(ArrayRef<int64_t> wanted, ArrayRef<int64_t> present) {
  return llvm::map_to_vector<6>(
      wanted, [&](int64_t item) -> int64_t { return llvm::find(present, item) - present.begin(); });
}

} // namespace graphkiln::stablehlo
