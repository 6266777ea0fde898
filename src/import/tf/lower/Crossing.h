#pragma once

#include "import/tf/lower/Step.h"

namespace graphkiln::tf {

/// Only tensors can go round a loop or come out of a branch. This finds the tensors that stand for
/// some items on every path, by starting with the simplest and building again when a path needs
/// more.
class Crossing {
public:
  /// `step` is the loop or the branch.
  explicit Crossing(const Step &step) : step(step) {}

  /// Calls `build` until every call of `flatten` in it has agreed with the first.
  Items settle(function_ref<Values()> build);
  Values flatten(Builder &b, ArrayRef<Item> items);
  Items rebuild(ArrayRef<Value> values) const;

private:
  struct TensorSlot {};
  struct ListSlot {
    List::Traits traits;
    List::Form form = List::Form::Blank;
    lite::Shape element;
  };
  /// A failure and a handle need no tensor.
  using Slot = std::variant<Failure, Handle, TensorSlot, ListSlot>;

  static Slot slotFor(const Item &item);
  /// Returns whether the slot had to change.
  static bool widen(Slot &slot, const Slot &other);
  Value sizeFromInputs(Builder &b, const lite::Dim &dim) const;

  const Step &step;
  std::vector<Slot> slots;
  bool isInUse = false;
};

/// A condition as TensorFlow reads it: a scalar that is not zero, or any other tensor with
/// elements.
Value truthOf(Builder &b, Value condition);

} // namespace graphkiln::tf
