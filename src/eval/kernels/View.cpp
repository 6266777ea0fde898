#include "eval/kernels/View.h"

#include "eval/kernels/Transposition.h"
#include "support/Parallel.h"

namespace graphkiln::eval {
namespace {

/// Elements that are worth starting a thread for.
constexpr int64_t taskElements = int64_t{1} << 18U;
constexpr int64_t tileSize = 64;
constexpr int64_t slabBytes = 128 << 20;

struct Loop {
  int64_t count;
  Offsets step;
};

/// Nested loops over several views, outermost first. Neighbouring axes are merged where every view
/// allows it.
struct LoopNest {
  explicit LoopNest(ArrayRef<View> views) {
    ArrayRef<int64_t> shape = views.front().shape();
    for (auto [view, offset] : llvm::zip(views, origin)) {
      require(view.shape() == shape, "shapes ", view.shape(), " and ", shape, " do not match");
      offset = view.offset();
    }
    for (auto [axis, size] : llvm::enumerate(shape)) {
      Loop loop{size, {}};
      for (auto [view, step] : llvm::zip(views, loop.step))
        step = view.strides()[axis];
      if (size != 1)
        append(loop);
    }
    if (loops.empty())
      loops.push_back({1, {}});
  }

  void append(Loop loop) {
    auto continues = [&](int64_t outer, int64_t inner) { return outer == inner * loop.count; };
    if (!loops.empty() && std::ranges::equal(loops.back().step, loop.step, continues))
      loop.count *= loops.pop_back_val().count;
    loops.push_back(loop);
  }

  int64_t iterations() const {
    int64_t total = 1;
    for (const Loop &loop : loops)
      total *= loop.count;
    return total;
  }

  /// Runs the iterations `[begin, end)`. The body is also given the index of the innermost loop.
  template <typename Body> void run(int64_t begin, int64_t end, Body body) const {
    Ints index(loops.size());
    Offsets at = origin;
    auto advance = [&](size_t level, int64_t by) {
      index[level] += by;
      for (size_t view = 0; view < at.size(); ++view)
        at[view] += by * loops[level].step[view];
    };
    for (int64_t level = std::ssize(loops) - 1, rest = begin; rest > 0; --level) {
      advance(level, rest % loops[level].count);
      rest /= loops[level].count;
    }
    for (int64_t i = begin; i < end; ++i) {
      body(at, index.back());
      size_t level = loops.size() - 1;
      for (; level > 0 && index[level] + 1 == loops[level].count; --level)
        advance(level, -index[level]);
      advance(level, 1);
    }
  }

  /// Appends a loop over the pieces of `loop` that have `length` iterations.
  void appendPieces(Loop loop, int64_t length) {
    for (int64_t &step : loop.step)
      step *= length;
    loops.push_back({ceilDiv(loop.count, length), loop.step});
  }

  SmallVector<Loop, 6> loops;
  Offsets origin = {};
};

/// Copies in tiles if the two views are contiguous along different axes.
template <typename T> bool copyInTiles(const T *from, T *to, LoopNest nest) {
  Loop columns = nest.loops.pop_back_val();
  auto *found = llvm::find_if(nest.loops, [](const Loop &loop) { return loop.step[0] == 1; });
  if (columns.step[0] <= 1 || columns.step[1] != 1 || found == nest.loops.end())
    return false;
  Loop rows = *found;
  nest.loops.erase(found);
  nest.appendPieces(rows, tileSize);
  int64_t cost = std::min(rows.count, tileSize) * columns.count;
  forEachRange(nest.iterations(), cost, [&](int64_t begin, int64_t end) {
    nest.run(begin, end, [&](const Offsets &at, int64_t strip) {
      transposeStrip(Strip<T>{from + at[0], columns.step[0], to + at[1], rows.step[1]},
                     std::min(tileSize, rows.count - strip * tileSize), columns.count);
    });
  });
  return true;
}

template <typename T> void copyRow(const T *from, T *to, const Row &row) {
  from += row.start[0];
  to += row.start[1];
  if (row.step[0] == 1 && row.step[1] == 1)
    std::copy_n(from, row.count, to);
  else if (row.step[0] == 0 && row.step[1] == 1)
    std::fill_n(to, row.count, T(*from));
  else
    for (int64_t i = 0; i < row.count; ++i)
      to[i * row.step[1]] = from[i * row.step[0]];
}

void copyElements(const View &from, const View &to) {
  std::array views = {from, to};
  visitElementSize(to.tensor().dtype(), [&]<typename T>(T) {
    const T *source = from.tensor().values<T>().data();
    T *target = to.tensor().mutableValues<T>().data();
    if (!copyInTiles(source, target, LoopNest(views)))
      forEachRow(views, Order::Any, [&](const Row &row) { copyRow(source, target, row); });
  });
}

/// A weight may be most of its model, so its file is never in memory whole beside the copy.
void copyInSlabs(const View &from, const View &to) {
  int64_t axis = 0;
  auto reachOf = [&](int64_t i) { return from.strides()[i] * (from.shape()[i] - 1); };
  for (int64_t i = 1; i < std::ssize(from.shape()); ++i)
    axis = reachOf(i) > reachOf(axis) ? i : axis;
  int64_t size = from.shape()[axis];
  int64_t slabs = ceilDiv(static_cast<int64_t>(from.tensor().byteSize()), slabBytes);
  for (int64_t start = 0, length = ceilDiv(size, slabs); start < size; start += length) {
    int64_t count = std::min(length, size - start);
    copyElements(View(from).take(axis, start, count), View(to).take(axis, start, count));
    from.tensor().bytes().evict();
  }
}

} // namespace

View::View(const Tensor &tensor) : base(tensor), sizes(tensor.shape()), steps(sizes.size()) {
  require(static_cast<bool>(tensor), "a tensor is missing");
  int64_t stride = tensor.size() == 0 ? 0 : 1;
  for (size_t axis = sizes.size(); axis-- > 0; stride *= sizes[axis])
    steps[axis] = stride;
}

View &View::take(int64_t axis, int64_t start, int64_t count, int64_t step) {
  axis = normalizeAxis(axis, std::ssize(sizes));
  if (count != 0) {
    int64_t last = checkedAdd(start, checkedMul(count - 1, step));
    require(count > 0 && std::min(start, last) >= 0 && std::max(start, last) < sizes[axis],
            "indices ", start, " to ", last, " lie outside an axis of size ", sizes[axis]);
    first += start * steps[axis];
    steps[axis] *= count > 1 ? step : 1;
  }
  sizes[axis] = count;
  return *this;
}

View &View::permute(ArrayRef<int64_t> order) {
  Ints axes, newSizes, newSteps;
  for (int64_t axis : order) {
    axes.push_back(normalizeAxis(axis, std::ssize(sizes)));
    newSizes.push_back(sizes[axes.back()]);
    newSteps.push_back(steps[axes.back()]);
  }
  llvm::sort(axes);
  require(axes == sequence(0, std::ssize(sizes)), order, " is no permutation of the axes");
  sizes = newSizes;
  steps = newSteps;
  return *this;
}

View &View::broadcast(ArrayRef<int64_t> target) {
  require(target.size() >= sizes.size(), "shape ", sizes, " does not broadcast to ", target);
  steps.insert(steps.begin(), target.size() - sizes.size(), 0);
  for (auto [size, wanted, step] :
       llvm::zip(llvm::reverse(sizes), llvm::reverse(target), llvm::reverse(steps))) {
    require(size == wanted || size == 1, "shape ", sizes, " does not broadcast to ", target);
    if (size != wanted)
      step = 0;
  }
  sizes.assign(target);
  return *this;
}

void forEachRange(int64_t count, int64_t cost, function_ref<void(int64_t, int64_t)> body) {
  int64_t length = ceilDiv(taskElements, std::max<int64_t>(cost, 1));
  if (count < 2 * length || availableThreads() == 1)
    return body(0, count);
  parallelFor(ceilDiv(count, length), [&](int64_t task, unsigned) {
    body(task * length, std::min(count, (task + 1) * length));
  });
}

void forEachRow(ArrayRef<View> views, Order order, function_ref<void(const Row &)> body) {
  if (llvm::is_contained(views.front().shape(), 0))
    return;
  LoopNest nest(views);
  Loop inner = nest.loops.pop_back_val();
  int64_t length = order == Order::Any ? std::min(inner.count, taskElements) : inner.count;
  nest.appendPieces(inner, length);
  auto run = [&](int64_t begin, int64_t end) {
    nest.run(begin, end, [&](const Offsets &at, int64_t piece) {
      body({at, inner.step, std::min(length, inner.count - piece * length)});
    });
  };
  if (order == Order::Any)
    forEachRange(nest.iterations(), length, run);
  else
    run(0, nest.iterations());
}

void copy(const View &from, const View &to) {
  DType type = to.tensor().dtype();
  require(from.tensor().dtype() == type, "a tensor of ", from.tensor().dtype(),
          " is used where one of ", type, " is needed");
  require(from.shape() == to.shape(), "shapes ", from.shape(), " and ", to.shape(),
          " do not match");
  if (llvm::is_contained(to.shape(), 0))
    return;
  bool isLarge =
      std::min(from.tensor().byteSize(), product(to.shape()) * elementSize(type)) > slabBytes;
  (isLarge && from.tensor().bytes().isMapped() ? copyInSlabs : copyElements)(from, to);
}

Tensor materialize(const View &view) {
  Tensor result = Tensor::allocate(view.tensor().dtype(), view.shape());
  copy(view, result);
  return result;
}

Tensor transposed(const Tensor &tensor, ArrayRef<int64_t> order) {
  return materialize(View(tensor).permute(order));
}

Tensor transposedMatrices(const Tensor &stack) {
  Ints order = sequence(0, stack.rank());
  std::swap(order.end()[-1], order.end()[-2]);
  return transposed(stack, order);
}

void fill(const View &view, const Tensor &scalar) {
  require(scalar.size() == 1, "a fill value has shape ", scalar.shape());
  copy(View(scalar.reshaped({})).broadcast(view.shape()), view);
}

Tensor foldedAround(const Tensor &tensor, int64_t axis) {
  axis = normalizeAxis(axis, tensor.rank());
  ArrayRef<int64_t> shape = tensor.shape();
  return tensor.reshaped(
      {product(shape.take_front(axis)), shape[axis], product(shape.drop_front(axis + 1))});
}

} // namespace graphkiln::eval
