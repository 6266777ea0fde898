#pragma once

// Ways to make up inputs. Many models need sizes or signs that their types do not tell.

#include "lite/Ops.h"

namespace graphkiln::data {

struct Recipe {
  /// An open first axis, and any other.
  int64_t first, other;
  /// Each further open size is one more than the last.
  bool varies = false;
  /// The axis that has no elements, in the inputs where it is open.
  std::optional<int64_t> emptyAxis;
  bool isPositive = false;
};

/// The shapes of the inputs of `function`. `reference` says which open sizes are one and the same.
std::vector<Ints> shapesFor(const Recipe &recipe, FuncOp function, FuncOp reference);

std::vector<Tensor> inputsFor(const Recipe &recipe, FuncOp function, FuncOp reference,
                              uint64_t seed);

/// Whether the open sizes leave each input quick to make.
bool areModest(ArrayRef<Ints> shapes, FuncOp function);

} // namespace graphkiln::data
