#pragma once

// The runtime has no sequences or optionals, so they exist only while lowering. A sequence is a
// placeholder op over its tensors, and an optional is its content or `lite.none`.

#include "builder/Builder.h"

namespace graphkiln::onnx {

bool isTensor(Value value);
bool isSequence(Value value);

Value makeSequence(Builder &b, ArrayRef<Value> elements);
/// A sequence of the rows of a tensor, for one whose length is known only at run time.
Value makeSequenceOfRows(Builder &b, Value rows);
/// Null unless the sequence was made of rows.
Value rowsOf(Value sequence);
/// Refuses a value that is no sequence, and one made of rows.
Values elementsOf(Value sequence);
void eraseSequences(ModuleOp module);

} // namespace graphkiln::onnx
