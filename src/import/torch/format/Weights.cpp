#include "eval/kernels/View.h"
#include "import/torch/format/Program.h"
#include "support/Limits.h"

namespace graphkiln::torch {
namespace {

/// For the few weights that skip or repeat elements of their storage.
Tensor gathered(DType type, const Bytes &storage, ArrayRef<int64_t> sizes,
                ArrayRef<int64_t> strides) {
  size_t width = elementSize(type);
  require(
      std::cmp_less_equal(product(sizes), std::max(storage.size(), limits::foldedBytes) / width),
      "it repeats its elements too often");
  Tensor result = Tensor::allocate(type, sizes);
  for (int64_t index = 0; index < result.size(); ++index) {
    int64_t position = 0;
    for (int64_t axis = result.rank() - 1, rest = index; axis >= 0; rest /= sizes[axis--])
      position += rest % sizes[axis] * strides[axis];
    std::memcpy(result.bytes().mutableData() + index * width, storage.data() + position * width,
                width);
  }
  return result;
}

Tensor stridedTensor(const Bytes &file, const Declaration &layout) {
  DType type = layout.type();
  Ints sizes = layout.shape().sizes();
  if (product(sizes) == 0)
    return Tensor::zeros(type, sizes);
  Ints strides;
  int64_t span = 1;
  for (auto [size, stride] : llvm::zip_equal(sizes, layout.strides)) {
    require(stride.isStatic() && stride.number >= 0, "a stride is out of range");
    size = stride.number == 0 ? 1 : size;
    strides.push_back(size == 1 ? 0 : stride.number);
    span = checkedAdd(span, checkedMul(size - 1, stride.number));
  }
  auto width = static_cast<int64_t>(elementSize(type));
  int64_t start = checkedMul(layout.offset.number, width);
  require(start >= 0 &&
              std::cmp_less_equal(checkedAdd(start, checkedMul(span, width)), file.size()),
          "its data are missing, as for a model on the meta device");
  Bytes storage = file.slice(start, span * width);

  Ints order = sequence(0, std::ssize(sizes));
  auto isLong = [&](int64_t axis) { return sizes[axis] > 1; };
  llvm::erase_if(order, std::not_fn(isLong));
  llvm::stable_sort(order, [&](int64_t a, int64_t b) { return strides[a] > strides[b]; });
  int64_t dense = 1;
  for (int64_t axis : llvm::reverse(order)) {
    if (strides[axis] != dense)
      return gathered(type, storage, sizes, strides);
    dense *= sizes[axis];
  }
  if (llvm::is_sorted(order))
    return {type, sizes, storage};
  Ints back = sequence(0, std::ssize(order));
  llvm::sort(back, [&](int64_t a, int64_t b) { return order[a] < order[b]; });
  Ints stored = llvm::map_to_vector<6>(order, [&](int64_t axis) { return sizes[axis]; });
  return eval::transposed({type, stored, storage}, back).reshaped(sizes);
}

} // namespace

Tensor loadWeight(const Archive &archive, const Weight &weight) {
  try {
    if (weight.isPickled)
      unsupported("it is a pickled subclass of tensors, which is never loaded\nunwrap it before "
                  "the export");
    Tensor tensor = stridedTensor(archive.read(weight.file), weight.layout);
    if (tensor.dtype() != DType::Bool)
      return tensor;
    // Only 0 and 1 may be read as a bool.
    return Tensor(DType::UInt8, tensor.shape(), tensor.bytes()).convertedTo(DType::Bool);
  } catch (const Error &error) {
    throw error.within(text("weight ", quote(weight.attribute)));
  }
}

} // namespace graphkiln::torch
