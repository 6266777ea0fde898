#pragma once

#include "builder/Builder.h"

namespace graphkiln::tf {

/// A TensorList or a TensorArray, made of plain tensors. It is a value: a change gives a new list.
/// Indices and lengths are int32 scalars, and an element that was never set holds zeros.
class List {
public:
  /// What is known of a list from its making.
  struct Traits {
    DType type = DType::Float32;
    /// As much of the elements' shape as the graph declares.
    lite::Shape declared = lite::Shape::unranked();
    /// Whether writing past the end makes it longer.
    bool grows = false;
  };

  /// The tensors that a list consists of. Each form can stand for those before it.
  enum class Form : uint8_t {
    Blank,   ///< Only a length, as no element is set.
    Uniform, ///< The elements, stacked.
    Ragged,  ///< The elements, padded to one shape and stacked, and then a row of sizes for each.
  };

  List(Traits traits, Value length) : traits(std::move(traits)), count(length) {}
  /// `element` is what holds for the shape of every element.
  List(Traits traits, Form form, const lite::Shape &element, ArrayRef<Value> parts);
  static List ofRows(Traits traits, Value rows);

  Value length(Builder &b) const;
  Value element(Builder &b, Value index) const;
  Value stacked(Builder &b) const;
  /// The elements joined along their first axis, and the size of each along it.
  std::pair<Value, Value> concatenated(Builder &b) const;

  List withElement(Builder &b, Value index, Value element) const;
  List withRows(Builder &b, Value indices, Value rows) const;
  List appended(Builder &b, Value element) const;
  List resized(Builder &b, Value length) const;

  /// Until a list is settled, the elements at constant indices may be tensors of their own. The
  /// functions below need a settled one.
  List settled(Builder &b) const;
  Form form() const;
  lite::Shape elementShape() const;
  /// For a blank list, `sizesOfElement` gives the shape of the zeros that fill it.
  Values partsAs(Builder &b, Form wanted, function_ref<Values()> sizesOfElement) const;

  Traits traits;

private:
  /// Nothing unless every element is a tensor of its own.
  std::optional<Values> looseElements() const;
  Values declaredSizes(Builder &b) const;
  List filledWithZeros(Builder &b, ArrayRef<Value> sizesOfElement) const;
  List madeRagged(Builder &b) const;
  List storing(Builder &b, Value index, Value element) const;
  List atLeast(Builder &b, Value length) const;

  /// These two hold until there is a buffer.
  Value count;
  /// By index, up to the last that is set; null where none is.
  std::vector<Value> loose;
  Value buffer;
  /// These two are for a ragged list.
  Value sizes;
  lite::Shape common;
};

} // namespace graphkiln::tf
