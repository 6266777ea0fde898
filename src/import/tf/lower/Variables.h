#pragma once

#include "import/tf/lower/Step.h"

namespace graphkiln::tf {

/// Null unless the item is a variable of TensorFlow 1.
Resource *refVariableIn(const Item &item);
Value readVariable(Interpreter &interpreter, Builder &b, Resource &variable);
/// These two take the variable that is an input of the step. The ops of TensorFlow 1 give it again.
Value currentValue(const Step &step, size_t input);
Items writeVariable(const Step &step, size_t input, Value value);
/// Builds the ops that give a variable its first value.
void fillVariable(Builder &b, const Resource &variable);

/// Stores what the initialiser computed. Refuses values that are not constant.
void setContents(Interpreter &interpreter, Builder &b, Resource &resource, ArrayRef<Value> values);
/// Refuses a resource whose contents are not known.
ArrayRef<Tensor> contentsOf(const Resource &resource);

/// The same tensor, with a type that says `shape`.
Value withKnownShape(Builder &b, Value value, const lite::Shape &shape);

/// Builds the ops that fill LiteRT's table for a table with strings as keys.
void fillTable(Builder &b, const Resource &table);

} // namespace graphkiln::tf
