// The ops of TensorList, and of TensorArray, whose list travels as its flow.

#include "import/tf/lower/Step.h"

namespace graphkiln::tf {
namespace {

/// An input that holds sizes with -1 for the unknown ones, or a single -1 if the rank is unknown.
lite::Shape declaredShape(const Step &step, size_t input) {
  Value sizes = step.tensor(input);
  std::optional<lite::Dims> dims = lite::symbolicInts(sizes);
  if (!dims || lite::rankOf(sizes) == 0)
    return lite::Shape::unranked();
  return lite::Shape::of(llvm::map_to_vector(*dims, std::mem_fn(&lite::Dim::sizeOrDynamic)));
}

List::Traits declaredTraits(const Step &step, size_t shapeInput) {
  return {step.typeAttr("element_dtype"), declaredShape(step, shapeInput)};
}

/// The list, with what a reader says of its elements.
List asDeclared(List list, const lite::Shape &shape) {
  list.traits.declared = lite::merge(list.traits.declared, shape);
  return list;
}

List listToRead(const Step &step, size_t shapeInput) {
  return asDeclared(step.list(0), declaredShape(step, shapeInput));
}

/// Applies `change` to a list that grows if `grows`, whatever it was made as.
List changing(List list, bool grows, function_ref<List(const List &)> change) {
  bool before = std::exchange(list.traits.grows, grows);
  List changed = change(list);
  changed.traits.grows = before;
  return changed;
}

Value rowsAt(Builder &b, const List &list, Value indices) {
  List whole = list.settled(b);
  if (whole.form() == List::Form::Ragged) {
    // Only the chosen elements have to agree in shape.
    Values parts = whole.partsAs(b, List::Form::Ragged, nullptr);
    for (Value &part : parts)
      part = b.gather(part, indices);
    return List(list.traits, List::Form::Ragged, whole.elementShape(), parts).stacked(b);
  }
  Value rows = list.stacked(b);
  lite::Dim count = lite::shapeOf(rows)[0];
  auto range = indices.getDefiningOp<lite::RangeOp>();
  bool takesAll = range ? lite::splatOf(range.getStart()) == 0.0 &&
                              lite::splatOf(range.getDelta()) == 1.0 &&
                              lite::symbolicInts(range.getLimit()) == lite::Dims{count}
                        : count.isStatic() && lite::shapeOf(indices)[0] == count &&
                              lite::constantInts(indices) == sequence(0, count.size());
  return takesAll ? rows : b.gather(rows, indices);
}

Items concatenatedItems(Builder &b, const List &list) {
  auto [joined, lengths] = list.concatenated(b);
  return {joined, b.cast(lengths, DType::Int64)};
}

List splitInto(Builder &b, List::Traits traits, Value input, Value lengths) {
  std::optional<Tensor> known = computeConstant(lengths);
  if (!known)
    unsupported("the lengths must be constant");
  List list(std::move(traits), b.intScalar(known->size()));
  int64_t start = 0;
  for (auto [index, length] : llvm::enumerate(known->toInts())) {
    require(length >= 0, "a length is negative");
    list = list.withElement(b, b.intScalar(static_cast<int64_t>(index)),
                            b.slice(input, 0, start, length));
    start = checkedAdd(start, length);
  }
  return list;
}

Items emptyList(const Step &step) { return {List(declaredTraits(step, 0), step.b.intScalar(0))}; }

Items reservedList(const Step &step) {
  List empty(declaredTraits(step, 0), step.b.intScalar(0));
  return {empty.resized(step.b, step.integer(1))};
}

Items listFromTensor(const Step &step) {
  return {List::ofRows(declaredTraits(step, 1), step.tensor(0))};
}

Items listFromSplit(const Step &step) {
  return {splitInto(step.b, declaredTraits(step, 1), step.tensor(0), step.tensor(2))};
}

List withScatteredRows(const Step &step, const List &list, size_t rowsInput) {
  return changing(list, /*grows=*/true, [&](const List &growing) {
    return growing.withRows(step.b, step.tensor(rowsInput + 1), step.tensor(rowsInput));
  });
}

Items listFromScatter(const Step &step) {
  Builder &b = step.b;
  Value length = step.items.size() > 3 ? b.maximum(step.integer(3), 0) : b.intScalar(0);
  return {withScatteredRows(step, List(declaredTraits(step, 2), length), 0)};
}

Items listScatter(const Step &step) { return {withScatteredRows(step, step.list(0), 1)}; }

Items listSet(const Step &step) {
  return {changing(
      step.list(0), step.boolAttr("resize_if_index_out_of_bounds", false),
      [&](const List &list) { return list.withElement(step.b, step.integer(1), step.tensor(2)); })};
}

Items listPush(const Step &step) { return {step.list(0).appended(step.b, step.tensor(1))}; }
Items listResize(const Step &step) { return {step.list(0).resized(step.b, step.integer(1))}; }
Items listLength(const Step &step) { return {step.list(0).length(step.b)}; }
Items listGet(const Step &step) { return {listToRead(step, 2).element(step.b, step.integer(1))}; }
Items listGather(const Step &step) { return {rowsAt(step.b, listToRead(step, 2), step.tensor(1))}; }

Items listPop(const Step &step) {
  List list = listToRead(step, 1);
  Value last = step.b.sub(list.length(step.b), 1);
  return {list.resized(step.b, last), list.element(step.b, last)};
}

Items listStack(const Step &step) {
  step.ignoreAttrs({"num_elements"});
  return {listToRead(step, 1).stacked(step.b)};
}

Items listConcat(const Step &step) {
  lite::Shape shape =
      step.items.size() > 1 ? declaredShape(step, 1) : step.shapeAttr("element_shape");
  return concatenatedItems(step.b, asDeclared(step.list(0), shape));
}

Items listElementShape(const Step &step) {
  const lite::Shape &shape = step.list(0).traits.declared;
  Value sizes = shape.hasRank() ? step.b.ints(shape.sizesOrDynamic()) : step.b.intScalar(-1);
  return {step.b.cast(sizes, step.typeAttr("shape_type"))};
}

Items makeArray(const Step &step) {
  step.ignoreAttrs({"clear_after_read", "identical_element_shapes", "tensor_array_name"});
  List empty({step.typeAttr("dtype"), step.shapeAttr("element_shape"),
              step.boolAttr("dynamic_size", false)},
             step.b.intScalar(0));
  return {Handle(), empty.resized(step.b, step.integer(0))};
}

/// TensorFlow changes an array in place, so a write that others only wait for would reach them.
const List &arrayToChange(const Step &step) {
  if (dataOutputs(step.node).use_empty())
    unsupported("the array that it gives must be the one that is read afterwards");
  return step.list(3);
}

Items arrayWrite(const Step &step) {
  return {arrayToChange(step).withElement(step.b, step.integer(1), step.tensor(2))};
}

Items arrayScatter(const Step &step) {
  return {arrayToChange(step).withRows(step.b, step.tensor(1), step.tensor(2))};
}

Items arraySplit(const Step &step) {
  return {splitInto(step.b, arrayToChange(step).traits, step.tensor(1), step.tensor(2))};
}

Items arrayRead(const Step &step) { return {step.list(2).element(step.b, step.integer(1))}; }
Items arraySize(const Step &step) { return {step.list(1).length(step.b)}; }
Items arrayClose(const Step &) { return {}; }

Items arrayGather(const Step &step) {
  return {
      rowsAt(step.b, asDeclared(step.list(2), step.shapeAttr("element_shape")), step.tensor(1))};
}

Items arrayConcat(const Step &step) {
  step.ignoreAttrs({"element_shape_except0"});
  return concatenatedItems(step.b, step.list(1));
}

const Handlers listHandlers{
    {"EmptyTensorList", emptyList},
    {"TensorListReserve", reservedList},
    {"TensorListFromTensor", listFromTensor},
    {"TensorListSplit", listFromSplit, HandlerEntry::Pure, "constant lengths"},
    {"TensorListScatter TensorListScatterV2", listFromScatter},
    {"TensorListScatterIntoExistingList", listScatter},
    {"TensorListSetItem", listSet},
    {"TensorListPushBack", listPush},
    {"TensorListPopBack", listPop},
    {"TensorListResize", listResize},
    {"TensorListLength", listLength},
    {"TensorListGetItem", listGet},
    {"TensorListGather", listGather},
    {"TensorListStack", listStack},
    {"TensorListConcat TensorListConcatV2", listConcat},
    {"TensorListElementShape", listElementShape},
    {"TensorArrayV3", makeArray},
    {"TensorArrayWriteV3", arrayWrite, HandlerEntry::Writes},
    {"TensorArrayScatterV3", arrayScatter, HandlerEntry::Writes},
    {"TensorArraySplitV3", arraySplit, HandlerEntry::Writes, "constant lengths"},
    {"TensorArrayReadV3", arrayRead},
    {"TensorArraySizeV3", arraySize},
    {"TensorArrayGatherV3", arrayGather},
    {"TensorArrayConcatV3", arrayConcat},
    {"TensorArrayCloseV3", arrayClose},
};

} // namespace
} // namespace graphkiln::tf
