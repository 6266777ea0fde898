#include "import/tf/lower/List.h"

#include "decompose/array/Axes.h"
#include "decompose/array/Indexing.h"

namespace graphkiln::tf {
namespace {

/// Every change copies the loose elements, so a list longer than any unrolled loop goes into a
/// buffer.
constexpr int64_t mostLooseElements = 1 << 14;

std::optional<int64_t> knownNumber(Value scalar) {
  std::optional<Ints> numbers = lite::constantInts(scalar);
  return numbers && numbers->size() == 1 ? std::optional(numbers->front()) : std::nullopt;
}

bool areSameNumber(Value a, Value b) {
  std::optional<lite::Dims> first = lite::symbolicInts(a);
  return a == b || (first && first == lite::symbolicInts(b));
}

lite::Shape shapeOfRow(Value rows) {
  require(lite::rankOf(rows) > 0, "a scalar has no rows");
  return ArrayRef(lite::shapeOf(rows).dims()).drop_front();
}

Value zerosOfSizes(Builder &b, ArrayRef<Value> sizes, DType type) {
  return b.fill(array::vectorOf(b, sizes), array::zeroScalar(b, type));
}

/// Pads one axis with zeros, unless it is long enough.
Value paddedTo(Builder &b, Value input, int64_t axis, Value size) {
  Values sizes = b.dims(input);
  if (areSameNumber(sizes[axis], size))
    return input;
  sizes[axis] = b.maximum(b.sub(size, sizes[axis]), 0);
  if (knownNumber(sizes[axis]) == 0)
    return input;
  return b.concat({input, zerosOfSizes(b, sizes, lite::dtypeOf(input))}, axis);
}

/// Cuts the last axes of `padded` down to `sizes`, where `known` does not tell them.
Value trimmed(Builder &b, Value padded, Value sizes, const lite::Shape &known) {
  for (int64_t axis = 0; axis < known.rank(); ++axis) {
    Value size = known[axis].isStatic() ? b.intScalar(known[axis].size())
                                        : b.gather(sizes, b.intScalar(axis));
    padded = b.slice(padded, axis - known.rank(), 0, size);
  }
  return padded;
}

bool countsFromZero(Value indices) {
  if (std::optional<Ints> known = lite::constantInts(indices))
    return *known == sequence(0, std::ssize(*known));
  auto range = indices.getDefiningOp<lite::RangeOp>();
  return range && knownNumber(range.getStart()) == 0 && knownNumber(range.getDelta()) == 1;
}

} // namespace

List::List(Traits traits, Form form, const lite::Shape &element, ArrayRef<Value> parts)
    : traits(std::move(traits)), common(element) {
  (form == Form::Blank ? count : buffer) = parts.front();
  if (form == Form::Ragged)
    sizes = parts.back();
}

List List::ofRows(Traits traits, Value rows) {
  require(lite::dtypeOf(rows) == traits.type, "a list of ", traits.type, " is given ",
          lite::dtypeOf(rows));
  return {std::move(traits), Form::Uniform, shapeOfRow(rows), rows};
}

Value List::length(Builder &b) const { return buffer ? b.dim(buffer, 0) : count; }

List::Form List::form() const {
  if (!buffer)
    return Form::Blank;
  return sizes ? Form::Ragged : Form::Uniform;
}

lite::Shape List::elementShape() const { return sizes ? common : shapeOfRow(buffer); }

std::optional<Values> List::looseElements() const {
  if (loose.empty() || knownNumber(count) != std::ssize(loose) ||
      llvm::is_contained(loose, Value()))
    return {};
  return Values(ArrayRef(loose));
}

Values List::declaredSizes(Builder &b) const {
  bool isEmpty = knownNumber(count) == 0;
  if (!traits.declared.isStatic() && !isEmpty)
    unsupported("the list is read before anything tells the shape of its elements");
  Values declared;
  if (traits.declared.hasRank())
    for (int64_t size : traits.declared.sizesOrDynamic())
      declared.push_back(b.intScalar(std::max<int64_t>(size, 0)));
  return declared;
}

List List::filledWithZeros(Builder &b, ArrayRef<Value> sizesOfElement) const {
  Values all{count};
  llvm::append_range(all, sizesOfElement);
  return ofRows(traits, zerosOfSizes(b, all, traits.type));
}

List List::settled(Builder &b) const {
  if (loose.empty())
    return *this;
  Value first = *llvm::find_if(loose, [](Value element) { return element != nullptr; });
  auto isLikeFirst = [&](Value other) { return lite::shapeOf(other) == lite::shapeOf(first); };
  if (std::optional<Values> all = looseElements(); all && llvm::all_of(*all, isLikeFirst))
    return ofRows(traits, b.pack(*all, 0));
  List result = filledWithZeros(b, b.dims(first));
  for (int64_t index = 0; index < std::ssize(loose); ++index)
    if (loose[index])
      result = result.storing(b, b.intScalar(index), loose[index]);
  return result;
}

List List::madeRagged(Builder &b) const {
  if (sizes)
    return *this;
  int64_t rank = lite::rankOf(buffer);
  Value table = b.broadcastTo(array::sizesOf(b, buffer, 1, rank), b.vector({length(b), rank - 1}));
  return {traits, Form::Ragged, elementShape(), {buffer, table}};
}

Values List::partsAs(Builder &b, Form wanted, function_ref<Values()> sizesOfElement) const {
  if (wanted == Form::Blank)
    return {count};
  List filled = buffer ? *this : filledWithZeros(b, sizesOfElement());
  if (wanted == Form::Uniform)
    return {filled.buffer};
  filled = filled.madeRagged(b);
  return {filled.buffer, filled.sizes};
}

Value List::element(Builder &b, Value index) const {
  if (std::optional<int64_t> position = knownNumber(index);
      position >= 0 && position < std::ssize(loose) && loose[*position])
    return loose[*position];
  if (!buffer && loose.empty())
    return zerosOfSizes(b, declaredSizes(b), traits.type);
  List whole = settled(b);
  Value row = b.gather(whole.buffer, index);
  return whole.sizes ? trimmed(b, row, b.gather(whole.sizes, index), whole.common) : row;
}

Value List::stacked(Builder &b) const {
  if (std::optional<Values> all = looseElements())
    return b.pack(*all, 0);
  List whole = settled(b);
  if (!whole.buffer)
    return filledWithZeros(b, declaredSizes(b)).buffer;
  if (!whole.sizes)
    return whole.buffer;
  Value largest = b.maximum(b.reduce<lite::ReduceMaxOp>(whole.sizes, 0), 0);
  return trimmed(b, whole.buffer, largest, whole.common);
}

std::pair<Value, Value> List::concatenated(Builder &b) const {
  if (std::optional<Values> all = looseElements()) {
    auto lengths = llvm::map_to_vector(*all, [&](Value part) { return b.dim(part, 0); });
    return {b.concat(*all, 0), b.pack(lengths, 0)};
  }
  List whole = settled(b);
  Value padded = whole.stacked(b);
  if (lite::rankOf(padded) < 2) {
    require(lite::shapeOf(padded)[0] == 0, "scalars cannot be concatenated");
    return {padded, b.ints({})};
  }
  Value rows = array::mergeLeadingAxes(b, padded, 2);
  if (!whole.sizes)
    return {rows, b.fill(b.vector({length(b)}), b.dim(padded, 1))};
  Value lengths = b.slice(whole.sizes, 1, 0, 1);
  Value isUsed = b.less(b.range(b.dim(padded, 1)), lengths);
  return {b.gather(rows, array::truePositions(b, array::flatten(b, isUsed))),
          array::flatten(b, lengths)};
}

List List::storing(Builder &b, Value index, Value element) const {
  lite::Shape shape = lite::shapeOf(element);
  if (shape.rank() != elementShape().rank())
    unsupported("the elements of the list differ in rank");
  auto stored = [&](Value rows, Value row) {
    return array::withRowsAt(b, rows, b.expandDims(row, 0), index);
  };
  if (!sizes && shape == elementShape())
    return ofRows(traits, stored(buffer, element));
  List ragged = madeRagged(b);
  Value padded = buffer;
  for (int64_t axis = 0; axis < shape.rank(); ++axis)
    padded = paddedTo(b, padded, axis + 1, b.dim(element, axis));
  return {traits,
          Form::Ragged,
          lite::join(ragged.common, shape),
          {stored(padded, element), stored(ragged.sizes, b.shape(element))}};
}

List List::atLeast(Builder &b, Value length) const {
  List result = *this;
  if (!buffer) {
    if (areSameNumber(count, length))
      return result;
    Value longer = b.maximum(count, length);
    if (loose.empty() || knownNumber(longer))
      result.count = longer;
    else
      result = settled(b).atLeast(b, length);
    return result;
  }
  result.buffer = paddedTo(b, buffer, 0, length);
  if (sizes)
    result.sizes = paddedTo(b, sizes, 0, length);
  return result;
}

List List::withElement(Builder &b, Value index, Value element) const {
  require(lite::dtypeOf(element) == traits.type, "a list of ", traits.type, " is given ",
          lite::dtypeOf(element));
  List result = traits.grows ? atLeast(b, b.add(index, 1)) : *this;
  std::optional<int64_t> position = knownNumber(index);
  std::optional<int64_t> limit = knownNumber(result.length(b));
  if (position && limit) {
    require(*position >= 0 && *position < *limit, "index ", *position, " is outside a list of ",
            *limit);
    if (!result.buffer && *position < mostLooseElements) {
      result.loose.resize(std::max<size_t>(result.loose.size(), *position + 1));
      result.loose[*position] = element;
      return result;
    }
  }
  result = result.settled(b);
  if (!result.buffer)
    result = result.filledWithZeros(b, b.dims(element));
  return result.storing(b, index, element);
}

List List::withRows(Builder &b, Value indices, Value rows) const {
  List whole = settled(b);
  if (!whole.buffer && countsFromZero(indices))
    return ofRows(traits, rows).atLeast(b, count);
  if (traits.grows) {
    Value last = b.reduce<lite::ReduceMaxOp>(indices, 0);
    whole = whole.atLeast(b, b.add(last, 1));
  }
  if (!whole.buffer)
    whole = whole.filledWithZeros(b, ArrayRef(b.dims(rows)).drop_front());
  if (whole.sizes)
    unsupported("the elements of the list may differ in shape");
  lite::merge(whole.elementShape(), shapeOfRow(rows));
  return ofRows(traits,
                array::scatterRows(b, whole.buffer, indices, rows, array::Combiner::Replace));
}

List List::appended(Builder &b, Value element) const {
  if (form() == Form::Uniform && lite::shapeOf(element) == elementShape())
    return ofRows(traits, b.concat({buffer, b.expandDims(element, 0)}, 0));
  Value end = length(b);
  return atLeast(b, b.add(end, 1)).withElement(b, end, element);
}

List List::resized(Builder &b, Value length) const {
  std::optional<int64_t> known = knownNumber(length);
  require(known.value_or(0) >= 0, "a list cannot have a negative length");
  if (!buffer && (known || loose.empty())) {
    List result = *this;
    result.count = length;
    while (!result.loose.empty() && (std::ssize(result.loose) > known || !result.loose.back()))
      result.loose.pop_back();
    return result;
  }
  List result = settled(b).atLeast(b, length);
  result.buffer = b.slice(result.buffer, 0, 0, length);
  if (result.sizes)
    result.sizes = b.slice(result.sizes, 0, 0, length);
  return result;
}

} // namespace graphkiln::tf
