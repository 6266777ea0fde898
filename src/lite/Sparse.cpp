#include "lite/Sparse.h"

#include "lite/Values.h"

namespace graphkiln::lite {
namespace {

/// One axis of the tensor, or of its blocks, in the order of storage.
struct Level {
  int64_t extent = 0;
  /// In elements of the dense tensor.
  int64_t stride = 0;
  bool isDense = true;
  ArrayRef<int32_t> segments, indices;
};

void requireSound(bool holds) { require(holds, "the indices of a sparse tensor are damaged"); }

ArrayRef<int32_t> listIn(mlir::Attribute attrs, StringRef name) {
  auto list = cast<mlir::DictionaryAttr>(attrs).getAs<mlir::DenseI32ArrayAttr>(name);
  return list ? list.asArrayRef() : ArrayRef<int32_t>();
}

SmallVector<Level, 4> levelsOf(mlir::DictionaryAttr sparsity, ArrayRef<int64_t> shape) {
  ArrayRef<int32_t> order = listIn(sparsity, "traversal_order");
  ArrayRef<int32_t> blockMap = listIn(sparsity, "block_map");
  auto stored = sparsity.getAs<mlir::ArrayAttr>("levels");
  requireSound(stored && stored.size() == order.size() && blockMap.size() <= shape.size() &&
               order.size() == shape.size() + blockMap.size() &&
               std::ranges::is_permutation(order, sequence(0, std::ssize(order))));

  std::vector<Level> axes(order.size());
  for (auto [axis, attrs] : llvm::zip(order, stored)) {
    auto size = cast<mlir::DictionaryAttr>(attrs).getAs<mlir::IntegerAttr>("dense_size");
    axes[axis] = {size ? size.getInt() : 0, 0, static_cast<bool>(size), listIn(attrs, "segments"),
                  listIn(attrs, "indices")};
  }
  for (auto [axis, size] : llvm::enumerate(shape)) {
    axes[axis].extent = size;
    axes[axis].stride = product(shape.drop_front(axis + 1));
  }
  for (auto [axis, block] : llvm::zip(blockMap, llvm::drop_begin(axes, shape.size()))) {
    requireSound(axis >= 0 && axis < std::ssize(shape) && block.extent > 0 &&
                 axes[axis].extent % block.extent == 0);
    block.stride = axes[axis].stride;
    axes[axis].stride *= block.extent;
    axes[axis].extent /= block.extent;
  }
  return llvm::map_to_vector<4>(order, [&](int32_t axis) { return axes[axis]; });
}

/// Copies the elements under one node of the tree that the levels form. Nodes are numbered within
/// their level, so the number of a leaf is its position among the stored values.
void scatter(ArrayRef<Level> levels, int64_t node, int64_t offset, const Bytes &values,
             const Tensor &dense) {
  if (levels.empty()) {
    size_t size = elementSize(dense.dtype());
    llvm::copy(values.slice(node * size, size).str(), dense.bytes().mutableData() + offset * size);
    return;
  }
  const Level &level = levels.front();
  if (level.isDense) {
    for (int64_t i = 0; i < level.extent; ++i)
      scatter(levels.drop_front(), node * level.extent + i, offset + i * level.stride, values,
              dense);
    return;
  }
  requireSound(node + 1 < std::ssize(level.segments) && level.segments[node] >= 0 &&
               level.segments[node] <= level.segments[node + 1] &&
               level.segments[node + 1] <= std::ssize(level.indices));
  for (int64_t child = level.segments[node]; child < level.segments[node + 1]; ++child) {
    int64_t index = level.indices[child];
    requireSound(index >= 0 && index < level.extent);
    scatter(levels.drop_front(), child, offset + index * level.stride, values, dense);
  }
}

} // namespace

Tensor densified(StoredOp stored) {
  auto sparsity = stored->getAttrOfType<mlir::DictionaryAttr>(sparsityAttr);
  DType type = dtypeOf(stored.getOutput());
  if (!sparsity || type == DType::String || bitWidth(type) < 8)
    unsupported("the tensor ", quote(sourceName(stored.getLoc())), " has no readable value");
  Tensor dense = Tensor::zeros(type, shapeOf(stored.getOutput()).sizes());
  if (dense.size() > 0)
    scatter(levelsOf(sparsity, dense.shape()), 0, 0, stored.getProperties().bytes.bytes(), dense);
  return dense;
}

} // namespace graphkiln::lite
