#pragma once

#include "lite/Values.h"

namespace graphkiln::lite {

/// On an argument, or as a list on an op: the sizes that open ones have until they are resized.
/// A kernel that does not size its results relies on them.
constexpr llvm::StringLiteral initialShapeAttr = "lite.initial_shape";

/// `stored` may be null. Without it, an open size is 1.
inline Ints initialSizes(const Shape &shape, mlir::DenseI64ArrayAttr stored) {
  if (!shape.hasRank())
    return stored ? Ints(stored.asArrayRef()) : Ints();
  Ints sizes = shape.sizesOrDynamic();
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (size < 0)
      size = stored && stored.size() == shape.rank() ? stored[axis] : 1;
  return sizes;
}

inline std::vector<Ints> initialInputSizes(FuncOp function) {
  std::vector<Ints> shapes;
  for (auto [i, input] : llvm::enumerate(function.getArguments()))
    shapes.push_back(initialSizes(
        shapeOf(input), function.getArgAttrOfType<mlir::DenseI64ArrayAttr>(i, initialShapeAttr)));
  return shapes;
}

} // namespace graphkiln::lite
