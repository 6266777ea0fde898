// Kernels that read or write at positions given by another tensor.

#include "eval/kernels/ProductArithmetic.h"
#include "eval/kernels/RealValues.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

int64_t checkedIndex(int64_t index, int64_t size) {
  require(index >= 0 && index < size, "index ", index, " is outside an axis of size ", size);
  return index;
}

/// Copies runs of `length` elements between two tensors, by the index of the run.
class RunCopier {
public:
  RunCopier(const Tensor &from, const Tensor &to, int64_t length)
      : from(from.bytes().str()), to(to.bytes().mutableData(), to.byteSize()),
        runBytes(length * elementSize(to.dtype())) {
    requireSameType(from, to);
  }

  void operator()(int64_t source, int64_t target) const {
    require((source + 1) * runBytes <= from.size() && (target + 1) * runBytes <= to.size(),
            "the shapes of the operands do not fit");
    std::memcpy(to.data() + target * runBytes, from.data() + source * runBytes, runBytes);
  }

private:
  StringRef from;
  MutableArrayRef<char> to;
  size_t runBytes;
};

void gatherInto(const Tensor &output, const Tensor &input, const Tensor &indices, int64_t axis,
                int64_t batchRank) {
  if (output.size() == 0)
    return;
  Tensor source = foldedAround(input, axis);
  int64_t batches = product(input.shape().take_front(batchRank));
  int64_t perBatch = indices.size() / batches;
  int64_t outer = source.dim(0), size = source.dim(1);
  Ints positions = indices.toInts();
  RunCopier copyRun(input, output, source.dim(2));
  for (int64_t i = 0, next = 0; i < outer; ++i)
    for (int64_t index : ArrayRef(positions).slice(i / (outer / batches) * perBatch, perBatch))
      copyRun(i * size + checkedIndex(index, size), next++);
}

void gather(const KernelCall &call) {
  int64_t batchRank = intOption(call.op, "batch_dims");
  gatherInto(call.allocate(), call.inputs[0], call.inputs[1], intOption(call.op, "axis"),
             batchRank < 0 ? batchRank + call.inputs[1].rank() : batchRank);
}

/// The row-major position within `shape` of each of `count` tuples of coordinates.
Ints flatPositions(const Tensor &indices, int64_t count, ArrayRef<int64_t> shape) {
  require(checkedMul(count, std::ssize(shape)) == indices.size(), "indices of shape ",
          indices.shape(), " do not fit the shape ", shape);
  Ints coordinates = indices.toInts();
  const int64_t *next = coordinates.begin();
  Ints positions(count);
  for (int64_t &position : positions)
    for (int64_t size : shape)
      position = position * size + checkedIndex(*next++, size);
  return positions;
}

/// Where the tuples along the last axis of `indices` point in `target`, and to how many elements.
std::pair<Ints, int64_t> indexedRuns(const Tensor &indices, const Tensor &target) {
  int64_t depth = indices.dim(-1);
  require(depth <= target.rank(), "indices of depth ", depth, " do not fit rank ", target.rank());
  int64_t length = product(target.shape().drop_front(depth));
  int64_t count = length == 0 ? 0 : product(indices.shape().drop_back());
  if (count == 0)
    return {{}, length};
  return {flatPositions(indices, count, target.shape().take_front(depth)), length};
}

void gatherNd(const KernelCall &call) {
  Tensor &output = call.allocate();
  auto [positions, length] = indexedRuns(call.inputs[1], call.inputs[0]);
  RunCopier copyRun(call.inputs[0], output, length);
  int64_t next = 0;
  for (int64_t position : positions)
    copyRun(position, next++);
}

void scatterNd(const KernelCall &call) {
  Tensor updates = numericInput(call, 1);
  Tensor sums = Tensor::zeros(updates.dtype(), call.shapes[0].sizes());
  auto [positions, length] = indexedRuns(call.inputs[0], sums);
  require(checkedMul(std::ssize(positions), length) == updates.size(),
          "the updates do not fit the indices");
  visitNumeric(call, updates.dtype(), [&]<typename T>(T) {
    const T *update = updates.values<T>().data();
    for (int64_t position : positions)
      for (T &sum : sums.mutableValues<T>().slice(position * length, length))
        sum = plus(sum, *update++);
  });
  setNumbers(call, sums);
}

void sparseToDense(const KernelCall &call) {
  const Tensor &indices = call.inputs[0], &values = call.inputs[2];
  Tensor &output = call.allocate();
  fill(output, call.inputs[3]);
  RunCopier copyRun(values, output, 1);
  int64_t count = indices.rank() == 0 ? 1 : indices.dim(0);
  int64_t next = 0;
  for (int64_t position : flatPositions(indices, count, output.shape()))
    copyRun(values.rank() == 0 ? 0 : next++, position);
}

void oneHot(const KernelCall &call) {
  Tensor output = foldedAround(call.allocate(), intOption(call.op, "axis"));
  fill(output, call.inputs[3]);
  RunCopier copyRun(call.inputs[2], output, 1);
  int64_t depth = output.dim(1), inner = output.dim(2);
  int64_t i = 0;
  for (int64_t index : call.inputs[0].toInts()) {
    if (index >= 0 && index < depth)
      copyRun(0, (i / inner * depth + index) * inner + i % inner);
    ++i;
  }
}

void where(const KernelCall &call) {
  Tensor mask = call.inputs[0].convertedTo(DType::Bool);
  ArrayRef<uint8_t> flags = mask.values<uint8_t>();
  Tensor coordinates =
      Tensor::allocate(DType::Int64, {mask.size() - llvm::count(flags, 0), mask.rank()});
  int64_t *row = coordinates.mutableValues<int64_t>().data();
  for (int64_t i = 0; i < mask.size(); ++i) {
    if (flags[i] == 0)
      continue;
    for (int64_t axis = mask.rank() - 1, rest = i; axis >= 0; rest /= mask.dim(axis--))
      row[axis] = rest % mask.dim(axis);
    row += mask.rank();
  }
  setNumbers(call, coordinates);
}

void unique(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  Tensor numbers = numericInput(call, 0);
  // Adding zero makes the two zeros of a float one key.
  Ints keys = numbers.dtype() == DType::Int64
                  ? numbers.toInts()
                  : llvm::map_to_vector<6>(numbers.toDoubles(), [](double value) {
                      return std::bit_cast<int64_t>(value + 0.0);
                    });
  std::map<int64_t, int64_t> slots;
  Ints firsts, indices;
  for (int64_t key : keys) {
    auto [slot, isNew] = slots.try_emplace(key, firsts.size());
    if (isNew)
      firsts.push_back(std::ssize(indices));
    indices.push_back(slot->second);
  }
  int64_t count = std::ssize(firsts);
  gatherInto(call.allocate(0, count), input, Tensor::from<int64_t>(count, firsts), 0, 0);
  setNumbers(call, Tensor::from<int64_t>(input.shape(), indices), 1);
}

void setDiagonal(const Tensor &matrices, const Tensor &diagonal) {
  int64_t rows = matrices.dim(-2), columns = matrices.dim(-1);
  int64_t length = std::min(rows, columns);
  RunCopier copyRun(diagonal, matrices, 1);
  for (int64_t i = 0; length > 0 && i < diagonal.size(); ++i)
    copyRun(i, i / length * rows * columns + i % length * (columns + 1));
}

void matrixDiag(const KernelCall &call) {
  fill(call.allocate(), zeroOf(call.op->getResult(0).getType()));
  setDiagonal(call.outputs[0], call.inputs[0]);
}

void matrixSetDiag(const KernelCall &call) {
  copy(call.inputs[0], call.allocate());
  setDiagonal(call.outputs[0], call.inputs[1]);
}

void embeddingLookup(const KernelCall &call) {
  Tensor &output = call.allocate();
  const Tensor &table = call.inputs[1];
  if (output.dtype() == table.dtype())
    return gatherInto(output, table, call.inputs[0], 0, 0);
  auto prepared = call.prepared({1}, {}, [&] { return hybridWeights(call, 1); });
  gatherInto(output, *prepared, call.inputs[0], 0, 0);
}

void hashtableLookup(const KernelCall &call) {
  Ints wanted = call.inputs[0].toInts(), keys = call.inputs[1].toInts();
  const Tensor &values = call.inputs[2];
  Ints shape(values.shape());
  require(values.dim(0) == std::ssize(keys), "the keys and the values differ in number");
  shape[0] = std::ssize(wanted);
  Tensor &output = call.outputs[0] = Tensor::zeros(values.dtype(), shape);
  Tensor &hits = call.outputs[1] = Tensor::zeros(DType::UInt8, shape[0]);
  RunCopier copyRun(values, output, product(values.shape().drop_front()));
  for (int64_t i = 0; i < shape[0]; ++i) {
    const int64_t *found = llvm::lower_bound(keys, wanted[i]);
    if (found == keys.end() || *found != wanted[i])
      continue;
    copyRun(found - keys.begin(), i);
    hits.mutableValues<uint8_t>()[i] = 1;
  }
}

void select(const KernelCall &call) {
  Tensor condition = call.inputs[0];
  require(condition.dtype() == DType::Bool, "the condition is ", condition.dtype(), ", not bool");
  Tensor &output = call.allocate();
  requireSameType(call.inputs[1], output);
  requireSameType(call.inputs[2], output);
  ArrayRef<int64_t> shape = output.shape();
  if (isa<SelectOp>(call.op)) {
    Ints leading(condition.shape());
    leading.resize(shape.size(), 1);
    condition = condition.reshaped(leading);
  }
  const uint8_t *flags = condition.values<uint8_t>().data();
  visitElementSize(output.dtype(), [&]<typename T>(T) {
    const T *onTrue = call.inputs[1].values<T>().data();
    const T *onFalse = call.inputs[2].values<T>().data();
    T *out = output.mutableValues<T>().data();
    forEachRow({View(condition).broadcast(shape), View(call.inputs[1]).broadcast(shape),
                View(call.inputs[2]).broadcast(shape), output},
               Order::Any, [&](const Row &row) {
                 for (int64_t i = 0; i < row.count; ++i) {
                   auto at = [&](int view) { return row.start[view] + i * row.step[view]; };
                   out[at(3)] = flags[at(0)] != 0 ? onTrue[at(1)] : onFalse[at(2)];
                 }
               });
  });
}

const Kernels indexingKernels = {
    kernelFor<GatherOp>(gather),
    kernelFor<GatherNdOp>(gatherNd),
    kernelFor<ScatterNdOp>(scatterNd),
    kernelFor<SparseToDenseOp>(sparseToDense),
    kernelFor<OneHotOp>(oneHot),
    kernelFor<WhereOp>(where),
    kernelFor<UniqueOp>(unique),
    kernelFor<MatrixDiagOp>(matrixDiag),
    kernelFor<MatrixSetDiagOp>(matrixSetDiag),
    kernelFor<EmbeddingLookupOp>(embeddingLookup),
    kernelFor<HashtableLookupOp>(hashtableLookup),
    kernelFor<SelectOp>(select),
    kernelFor<SelectV2Op>(select),
};

} // namespace
} // namespace graphkiln::eval
