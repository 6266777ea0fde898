#pragma once

// What the models of the `ai.onnx.ml` domain share.

#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx::ml {

/// Input 0 as float32 [rows, features]. A vector is one row.
Value featureRows(const Node &node, Builder &b);
/// A list of floats as a constant of that shape. Refuses a list of another length.
Tensor floatsShaped(const Node &node, StringRef name, ArrayRef<int64_t> shape);
/// A vector of the strings of one attribute, or else of the integers of another.
Tensor stringsOrInts(const Node &node, StringRef strings, StringRef ints);

/// In the order of `TreeEnsemble`'s numbers for them.
enum class Transform : uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit };
Transform transformOf(const Node &node);
/// As in ONNX Runtime, only `Probit` changes a single column.
Value transformed(Builder &b, Value scores, Transform transform);

/// The columns of both classes, from the one score of the second. Unless that is a chance, the
/// first has its negation.
Value scoresOfBoth(Builder &b, Value score, Transform transform, bool isChance);
/// The position of the first best column.
Value bestColumn(Builder &b, Value scores);
/// 1 for each row whose one score is above `bound`, else 0.
Value exceeds(Builder &b, Value score, double bound);
/// A classifier's outputs: the class at each of `positions`, and `scores`.
Values classified(const Node &node, Builder &b, const Tensor &classes, Value positions,
                  Value scores);

} // namespace graphkiln::onnx::ml
