#pragma once

// These rewrites only say that two forms are equal. `fitToTarget` tries them on an op that meets an
// obstacle, and keeps the outcome if the target likes it better.

#include "builder/Rewrite.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {

namespace group {
/// Bring an op within the types and ranks of its record.
constexpr const char *limits = "kernel-limits";
constexpr const char *forms = "target-forms";
/// These cost size or speed, and are only for an op that would not run at all.
constexpr const char *weights = "target-weights";
constexpr const char *floats = "target-floats";
} // namespace group

/// The most axes that every runtime and delegate takes.
constexpr int64_t portableRank = 4;
/// The most elements of a constant that a rewrite makes from a size alone.
constexpr int64_t longestTable = 1 << 20;

/// Whether all the op's tensors may be reshaped: each has fixed sizes, elements, and at most one
/// scale.
inline bool hasPlainTensors(Operation *op) {
  return llvm::all_of(tensorsOf(op), [](Value tensor) {
    lite::Shape shape = lite::shapeOf(tensor);
    return shape.isStatic() && shape.elementCount() != 0 &&
           (!lite::isQuantized(tensor) || gridOf(tensor));
  });
}

inline bool givesFloat32(Operation *op) {
  return op->getNumResults() == 1 && lite::dtypeOf(op->getResult(0)) == DType::Float32;
}

/// `sizes` with axes of size 1 in front, up to `rank`.
inline Ints withRank(Ints sizes, int64_t rank, int64_t filler = 1) {
  sizes.insert(sizes.begin(), std::max<int64_t>(rank - std::ssize(sizes), 0), filler);
  return sizes;
}

// add_n(a, b, c)  ->  add(add(a, b), c)
inline LogicalResult addInPairs(lite::AddNOp op, Rewriter &rewriter) {
  Value sum = op->getOperand(0);
  for (Value term : op->getOperands().drop_front())
    sum = rewriter.add(sum, term);
  return rewriter.replaceWith(sum);
}

/// Replaces the matched op by `values`, each reshaped to the result that it stands for.
inline LogicalResult replaceReshaped(Operation *op, Rewriter &rewriter, Values values) {
  for (auto [value, result] : llvm::zip(values, op->getResults()))
    value = rewriter.reshape(value, loadedSizes(result));
  return rewriter.replaceWith(values);
}

} // namespace graphkiln::runtime
