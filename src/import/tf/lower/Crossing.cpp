#include "import/tf/lower/Crossing.h"

#include "import/tf/lower/Interpreter.h"
#include "import/tf/lower/Variables.h"

namespace graphkiln::tf {
namespace {

/// An `Error`, so that the builder removes what it had begun.
struct SlotsWidened : Error {
  SlotsWidened() : Error(ErrorKind::Unsupported, "") {}
};

int64_t knownSizeCount(const lite::Shape &shape) {
  return shape.rank() - std::ranges::count_if(shape.dims(), &lite::Dim::isAnonymous);
}

} // namespace

Items Crossing::settle(function_ref<Values()> build) {
  while (true) {
    try {
      isInUse = false;
      return rebuild(build());
    } catch (const SlotsWidened &) {
      continue;
    }
  }
}

Crossing::Slot Crossing::slotFor(const Item &item) {
  if (const auto *list = std::get_if<List>(&item)) {
    bool isBlank = list->form() == List::Form::Blank;
    return ListSlot{list->traits, list->form(), isBlank ? lite::Shape() : list->elementShape()};
  }
  if (const auto *failure = std::get_if<Failure>(&item))
    return *failure;
  if (const auto *handle = std::get_if<Handle>(&item))
    return *handle;
  return TensorSlot();
}

bool Crossing::widen(Slot &slot, const Slot &other) {
  if (std::holds_alternative<Failure>(slot))
    return false;
  if (std::holds_alternative<Failure>(other)) {
    slot = other;
    return true;
  }
  require(slot.index() == other.index(), "a value is of different kinds on different paths");
  if (const auto *handle = std::get_if<Handle>(&slot); handle && *handle != std::get<Handle>(other))
    unsupported("it chooses between variables or tables at run time");
  auto *list = std::get_if<ListSlot>(&slot);
  if (!list || std::get<ListSlot>(other).form == List::Form::Blank)
    return false;
  const auto &next = std::get<ListSlot>(other);
  if (list->form == List::Form::Blank) {
    *list = next;
    return true;
  }
  if (list->element.rank() != next.element.rank())
    unsupported("the elements of a list differ in rank");
  ListSlot before = *list;
  list->form = std::max(list->form, next.form);
  list->element = lite::join(list->element, next.element);
  return list->form != before.form ||
         knownSizeCount(list->element) < knownSizeCount(before.element);
}

/// Zero if no input has that size. The list then becomes ragged when it is first written.
Value Crossing::sizeFromInputs(Builder &b, const lite::Dim &dim) const {
  if (dim.isStatic())
    return b.intScalar(dim.size());
  for (const Item &item : step.items) {
    Value tensor;
    if (const auto *list = std::get_if<List>(&item); list && list->form() == List::Form::Uniform)
      tensor = list->stacked(b);
    else if (const auto *value = std::get_if<Value>(&item))
      tensor = *value;
    if (!tensor || !lite::shapeOf(tensor).hasRank())
      continue;
    for (int64_t axis = 0; axis < lite::rankOf(tensor); ++axis)
      if (std::optional<lite::Dim> times = dim.dividedBy(lite::shapeOf(tensor)[axis]);
          times && times->isStatic())
        return *times == 1 ? b.dim(tensor, axis) : b.mul(b.dim(tensor, axis), times->size());
  }
  return b.intScalar(0);
}

Values Crossing::flatten(Builder &b, ArrayRef<Item> items) {
  Items settled(items);
  bool widened = false;
  for (auto [index, item] : llvm::enumerate(settled)) {
    if (const auto *list = std::get_if<List>(&item))
      item = list->settled(b);
    else if (refVariableIn(item))
      item = step.interpreter.tensorOf(b, item);
    if (index == slots.size())
      slots.push_back(slotFor(item));
    widened |= widen(slots[index], slotFor(item));
  }
  if (std::exchange(isInUse, true) && widened)
    throw SlotsWidened();

  Values values;
  for (auto [slot, item] : llvm::zip(slots, settled)) {
    if (std::holds_alternative<TensorSlot>(slot))
      values.push_back(std::get<Value>(item));
    if (const auto *list = std::get_if<ListSlot>(&slot))
      values.append(std::get<List>(item).partsAs(b, list->form, [&] {
        return llvm::map_to_vector<4>(list->element.dims(),
                                      [&](const lite::Dim &dim) { return sizeFromInputs(b, dim); });
      }));
  }
  return values;
}

Items Crossing::rebuild(ArrayRef<Value> values) const {
  Items items;
  for (const Slot &slot : slots) {
    if (const auto *failure = std::get_if<Failure>(&slot)) {
      items.emplace_back(*failure);
    } else if (const auto *handle = std::get_if<Handle>(&slot)) {
      items.emplace_back(*handle);
    } else if (const auto *list = std::get_if<ListSlot>(&slot)) {
      size_t count = list->form == List::Form::Ragged ? 2 : 1;
      items.emplace_back(List(list->traits, list->form, list->element, values.take_front(count)));
      values = values.drop_front(count);
    } else {
      items.emplace_back(values.consume_front());
    }
  }
  return items;
}

Value truthOf(Builder &b, Value condition) {
  lite::Shape shape = lite::shapeOf(condition);
  DType type = lite::dtypeOf(condition);
  if (type == DType::Bool && (!shape.hasRank() || shape.rank() == 0))
    return condition;
  if (shape.rank() > 0)
    return b.greater(array::countOf(b, condition), 0);
  return b.notEqual(condition, array::zeroScalar(b, type));
}

} // namespace graphkiln::tf
