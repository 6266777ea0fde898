// Kernels that combine or rank the elements along some axes.

#include "eval/kernels/RealValues.h"
#include "eval/kernels/Vectorize.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

struct Sum {
  static constexpr auto combine = plus;
  template <typename T> static T identity() { return 0; }
};
struct Product {
  static constexpr auto combine = times;
  template <typename T> static T identity() { return 1; }
};
struct Largest {
  static constexpr auto combine = [](auto best, auto x) { return larger(x, best); };
  template <typename T> static T identity() { return std::numeric_limits<T>::lowest(); }
};
struct Smallest {
  static constexpr auto combine = [](auto best, auto x) { return smaller(x, best); };
  template <typename T> static T identity() { return std::numeric_limits<T>::max(); }
};

template <typename Reducer>
constexpr bool isExtreme = llvm::is_one_of<Reducer, Largest, Smallest>::value;

/// Fills `numbers` with what the reduction gives for no elements of the first operand's type.
template <typename Reducer> void fillWithIdentity(const KernelCall &call, const Tensor &numbers) {
  DType type = numbers.dtype() == DType::Int64 ? call.inputs[0].dtype() : numbers.dtype();
  Tensor identity = Tensor::fromDoubles(type == DType::UInt64 ? DType::Int64 : type, {},
                                        Reducer::template identity<double>());
  if (isa<ReduceMaxOp, ReduceMinOp>(call.op) && isFloat(type) && call.inputs[0].size() == 0)
    identity = Tensor::fromDoubles(type, {}, Reducer::template identity<double>() * INFINITY);
  else if (type == DType::Float32)
    identity = Tensor::from<float>({}, Reducer::template identity<float>());
  else if (type == DType::Bool && std::same_as<Reducer, Largest>)
    identity = Tensor::zeros(type, {});
  fill(numbers, identity.convertedTo(numbers.dtype()));
}

template <typename Reducer, typename T> void reduceInto(const Tensor &totals, const Tensor &input) {
  const T *in = input.values<T>().data();
  T *out = totals.mutableValues<T>().data();
  using Wide = std::conditional_t<std::integral<T>, T, double>;
  forEachRow({input, View(totals).broadcast(input.shape())}, Order::Sequential,
             [&](const Row &row) {
               ArrayRef<T> values(in + row.start[0], row.count);
               T *total = out + row.start[1];
               if (row.step[1] != 0) {
                 std::transform(total, total + row.count, values.begin(), total, Reducer::combine);
                 return;
               }
               Wide start = isExtreme<Reducer> ? *total : Reducer::template identity<Wide>();
               Wide folded = foldInLanes(values, start, Reducer::combine);
               *total = static_cast<T>(Reducer::combine(Wide{*total}, folded));
             });
}

template <typename Reducer> Tensor reduced(const KernelCall &call, const Tensor &input) {
  Ints kept = reducedShape(call);
  Tensor totals = allocateNumbers(call, input.dtype());
  visitNumeric(call, input.dtype(), [&]<typename T>(T) {
    // Starting from an element lets an extreme be infinite.
    if (input.size() > 0 && isExtreme<Reducer>) {
      View firsts(input);
      for (int64_t axis = 0; axis < input.rank(); ++axis)
        firsts.take(axis, 0, kept[axis]);
      copy(firsts, totals.reshaped(kept));
    } else {
      fillWithIdentity<Reducer>(call, totals);
    }
    reduceInto<Reducer, T>(totals.reshaped(kept), input);
  });
  return totals;
}

template <typename Reducer> void reduce(const KernelCall &call) {
  setNumbers(call, reduced<Reducer>(call, numericInput(call, 0)));
}

void mean(const KernelCall &call) {
  Tensor totals = reduced<Sum>(call, numericInput(call, 0));
  int64_t count = call.inputs[0].size() / totals.size();
  visitNumeric(call, totals.dtype(), [&]<typename T>(T) {
    if (count != 0 || std::floating_point<T>)
      for (T &total : totals.mutableValues<T>())
        total /= static_cast<T>(count);
  });
  setNumbers(call, totals);
}

template <typename Compare> void argExtremum(const KernelCall &call) {
  Tensor input = foldedAround(numericInput(call, 0), call.integer(1));
  Tensor indices = allocateNumbers(call, DType::Int64);
  int64_t size = input.dim(1), inner = input.dim(2);
  require(size > 0, "an empty axis has no extreme");
  visitNumeric(call, input.dtype(), [&]<typename T>(T) {
    for (auto [i, best] : llvm::enumerate(indices.mutableValues<int64_t>())) {
      const T *line = input.values<T>().data() + i / inner * size * inner + i % inner;
      best = 0;
      for (int64_t j = 1; j < size; ++j)
        if (Compare()(line[j * inner], line[best * inner]))
          best = j;
    }
  });
  setNumbers(call, indices);
}

/// Integers that are ordered as the numbers are, with NaN at one end.
Ints sortKeys(const Tensor &numbers) {
  if (numbers.dtype() == DType::Int64)
    return numbers.toInts();
  return llvm::map_to_vector<6>(numbers.toDoubles(), [](double value) {
    auto bits = std::bit_cast<int64_t>(value + 0.0);
    return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
  });
}

void topK(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  Ints keys = sortKeys(numericInput(call, 0));
  Tensor &values = call.allocate(0);
  requireSameType(input, values);
  Tensor indices = allocateNumbers(call, DType::Int64, 1);
  int64_t size = input.dim(-1), k = values.dim(-1);
  require(k <= size, "there are fewer than ", k, " elements to choose from");
  size_t width = elementSize(input.dtype());
  for (int64_t row = 0; row * k < values.size(); ++row) {
    const int64_t *key = keys.data() + row * size;
    Ints order = sequence(0, size);
    std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t a, int64_t b) {
      return key[a] != key[b] ? key[a] > key[b] : a < b;
    });
    for (int64_t i = 0; i < k; ++i) {
      indices.mutableValues<int64_t>()[row * k + i] = order[i];
      std::memcpy(values.bytes().mutableData() + (row * k + i) * width,
                  input.bytes().data() + (row * size + order[i]) * width, width);
    }
  }
  setNumbers(call, indices, 1);
}

void cumsum(const KernelCall &call) {
  auto op = cast<CumsumOp>(call.op);
  Tensor input = foldedAround(numericInput(call, 0), call.integer(1));
  Tensor sums = allocateNumbers(call, input.dtype());
  int64_t size = input.dim(1), inner = input.dim(2);
  bool exclusive = op.getExclusive(), reverse = op.getReverse();
  visitNumeric(call, input.dtype(), [&]<typename T>(T) {
    ArrayRef<T> in = input.values<T>();
    MutableArrayRef<T> out = sums.mutableValues<T>();
    for (int64_t line = 0; line * size < input.size(); ++line) {
      T sum = 0;
      for (int64_t i = 0; i < size; ++i) {
        int64_t at = (line / inner * size + (reverse ? size - 1 - i : i)) * inner + line % inner;
        T before = std::exchange(sum, plus(sum, in[at]));
        out[at] = exclusive ? before : sum;
      }
    }
  });
  setNumbers(call, sums);
}

/// Rows with a negative id are dropped.
template <typename Reducer> void reduceSegments(const KernelCall &call) {
  Tensor input = numericInput(call, 0);
  Ints ids = call.inputs[1].toInts();
  require(call.inputs[1].shape() == input.shape().take_front(call.inputs[1].rank()),
          "the segment ids do not fit the data");
  Ints shape(input.shape().drop_front(call.inputs[1].rank()));
  int64_t length = product(shape);
  int64_t used = ids.empty() ? 0 : checkedAdd(*llvm::max_element(ids), 1);
  shape.insert(shape.begin(), call.has(2) ? call.integer(2) : used);
  require(used <= shape[0], "segment ", used - 1, " is not among ", shape[0], " segments");
  Tensor totals = Tensor::allocate(input.dtype(), shape);
  visitNumeric(call, input.dtype(), [&]<typename T>(T) {
    fillWithIdentity<Reducer>(call, totals);
    for (auto [row, id] : llvm::enumerate(ids)) {
      if (id < 0)
        continue;
      const T *value = input.values<T>().data() + row * length;
      for (T &total : totals.mutableValues<T>().slice(id * length, length))
        total = Reducer::combine(total, *value++);
    }
  });
  setNumbers(call, totals);
}

const Kernels reductionKernels = {
    kernelFor<MeanOp>(mean),
    kernelFor<SumOp>(reduce<Sum>),
    kernelFor<ReduceProdOp>(reduce<Product>),
    kernelFor<ReduceMaxOp>(reduce<Largest>),
    kernelFor<ReduceMinOp>(reduce<Smallest>),
    kernelFor<ReduceAnyOp>(reduce<Largest>),
    kernelFor<ReduceAllOp>(reduce<Smallest>),
    kernelFor<ArgMaxOp>(argExtremum<std::greater<>>),
    kernelFor<ArgMinOp>(argExtremum<std::less<>>),
    kernelFor<TopKV2Op>(topK),
    kernelFor<CumsumOp>(cumsum),
    kernelFor<SegmentSumOp>(reduceSegments<Sum>),
    kernelFor<UnsortedSegmentSumOp>(reduceSegments<Sum>),
    kernelFor<UnsortedSegmentProdOp>(reduceSegments<Product>),
    kernelFor<UnsortedSegmentMaxOp>(reduceSegments<Largest>),
    kernelFor<UnsortedSegmentMinOp>(reduceSegments<Smallest>),
};

} // namespace
} // namespace graphkiln::eval
