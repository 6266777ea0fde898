#include "runtime/speed/CostModel.h"

#include "lite/Functions.h"
#include "lite/Pass.h"
#include "optimize/Match.h"
#include "runtime/rules/Rules.h"

#include <numeric>

namespace graphkiln::runtime {
using namespace lite;

namespace {

enum Term : uint8_t {
  Calls,
  /// Steps of a product's kernel, each of which updates one tile of the result.
  Steps,
  /// The same for a result of at most half a tile's columns, which has a kernel of its own.
  NarrowSteps,
  /// Changes of that kernel to another tap of the window.
  TileTaps,
  Tiles,
  WeightBytes,
  DepthwiseProducts,
  DepthwiseTaps,
  /// Read or written by ops other than layers.
  MovedBytes,
  /// Read or written by any op, as far as they outgrow a core's own cache.
  FarBytes,
  /// Separate runs of bytes that are copied.
  Runs,
  /// Steps of a transposed convolution with a stride, which takes a single image pixel by pixel.
  PixelSteps,
  ResizedPixels,
  /// Elements of the ops in `hasSlowIntegerKernel`.
  SlowIntegers,
  FloatSoftmaxes,
  /// Multiplications of a product that XNNPACK leaves out.
  IntegerProducts,
  /// Moved by ops too small for threads to share. It has no rate of its own.
  SmallBytes,
  TermCount
};
using Work = std::array<double, TermCount>;

struct Machine {
  const char *name;
  /// The tile of a product's kernel, which has other rows where it reads through a window.
  double rows, windowRows, columns;
  /// Nanoseconds for one of each term.
  Work rates;
};

constexpr std::array<Machine, machineCount / 2> machines{{
#include "runtime/speed/Rates.inc"
}};

double productOfAll(ArrayRef<double> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies());
}

/// `count` products of [rows, taps x depth] and [taps x depth, columns].
struct Product {
  double count, rows, taps, depth, columns;
};

/// Adds up the work of ops on one machine.
struct Counter {
  const CostModel &model;
  const Machine &machine;
  Work work{};

  double elementsOf(Value tensor) const { return productOfAll(model.sizesOf(tensor)); }
  double bytesIn(Value tensor) const {
    return elementsOf(tensor) * static_cast<double>(elementSize(dtypeOf(tensor)));
  }

  void multiply(Product p) {
    double columnTiles = std::ceil(p.columns / machine.columns);
    // A single row has a kernel of its own, which its loads bound.
    double rowTiles =
        p.rows == 1 ? 0.3 : std::ceil(p.rows / (p.taps > 1 ? machine.windowRows : machine.rows));
    double tiles = p.count * rowTiles * columnTiles;
    work[2 * p.columns <= machine.columns ? NarrowSteps : Steps] += tiles * p.taps * p.depth;
    work[TileTaps] += p.taps > 1 ? tiles * p.taps : 0;
    work[Tiles] += tiles;
  }

  void convolve(Operation *op) {
    auto filter = model.sizesOf(op->getOperand(1));
    double channels = model.sizesOf(op->getOperand(0)).back();
    double outputs = model.sizesOf(op->getResult(0)).back();
    double pixels = elementsOf(op->getResult(0)) / outputs;
    double taps = filter[1] * filter[2];
    double groups = isa<Conv2DOp>(op) ? channels / filter[3] : channels;
    if (groups == channels && groups == outputs)
      for (double kernelTaps : {3, 4, 9, 25})
        if (taps <= kernelTaps) {
          work[DepthwiseProducts] += pixels * 16 * std::ceil(channels / 16) * (kernelTaps + 1);
          work[DepthwiseTaps] += pixels * kernelTaps;
          return;
        }
    multiply({groups, pixels, taps, channels / groups, outputs / groups});
  }

  void convolveTransposed(TransposeConvOp op) {
    auto filter = model.sizesOf(op.getFilter());
    double phases = 1.0 * op.getStrideH() * op.getStrideW();
    double pixels = elementsOf(op.getOutput()) / filter[0];
    double taps = filter[1] * filter[2] / phases;
    if (phases == 1)
      return multiply({1, pixels, taps, filter[3], filter[0]});
    auto input = model.sizesOf(op.getInput());
    if (input[0] > 1)
      return multiply({pixels / input[2], input[2], taps, filter[3], filter[0]});
    work[PixelSteps] += pixels * std::ceil(filter[0] / machine.columns) * (taps * filter[3] + 8);
  }

  void multiplyBatches(BatchMatMulOp op) {
    auto lhs = model.sizesOf(op.getLhs());
    auto result = model.sizesOf(op.getOutput());
    double rows = result.end()[-2];
    double depth = lhs.end()[op.getAdjX() ? -2 : -1];
    if (isQuantized(op.getLhs()) && !whyXnnpackDeclines(op).empty())
      work[IntegerProducts] += productOfAll(result) * (depth + 64);
    else
      multiply({productOfAll(result) / rows / result.back(), rows, 1, depth, result.back()});
    // A computed operand is packed at each call.
    work[MovedBytes] += isComputed(op.getRhs()) ? 3 * bytesIn(op.getRhs()) : 0;
  }

  /// The runs in which `tensor` is copied, if the axes from `axis` on are contiguous.
  void copy(Value tensor, int64_t axis) {
    work[Runs] += productOfAll(ArrayRef(model.sizesOf(tensor)).take_front(axis));
  }

  void move(Operation *op) {
    Value input = op->getOperand(infoOf(op)->typedOperand);
    Value result = op->getResult(0);
    auto from = model.sizesOf(input);
    auto to = model.sizesOf(result);
    if (isa<ConcatenationOp>(op)) {
      for (Value part : op->getOperands())
        copy(part, normalizeAxis(intOption(op, "axis"), std::ssize(to)));
    } else if (isa<DepthToSpaceOp>(op)) {
      work[Runs] += to[0] * to[1] * from[2];
    } else if (std::optional<Ints> order = optimizer::permutationOf(op)) {
      int64_t axis = std::ssize(to);
      while (axis > 0 && (*order)[axis - 1] == axis - 1)
        --axis;
      // Single elements go through a kernel that moves several at once.
      if (axis == std::ssize(to))
        work[Runs] += productOfAll(to) / 4;
      else
        copy(result, axis);
    } else if (isa<SliceOp, StridedSliceOp, PadOp>(op) && from.size() == to.size()) {
      int64_t axis = std::ssize(to) - 1;
      while (axis > 0 && from[axis] == to[axis])
        --axis;
      copy(result, std::max<int64_t>(axis, 0));
    }
  }

  /// XNNPACK fuses a padding into the one convolution that reads it, and reshapes in place.
  static bool isFree(Operation *op) {
    if (!infoOf(op) || op->getNumResults() == 0 || isa<ShapeOp>(op))
      return true;
    Value result = op->getResult(0);
    if (isa<DequantizeOp>(op))
      return isStored(op->getOperand(0));
    if (isa<PadOp>(op))
      return result.hasOneUse() && isa<Conv2DOp, DepthwiseConv2DOp>(*result.user_begin());
    return isa<ReshapeOp>(op) && op->getOperand(0).hasOneUse() && !result.hasNUsesOrMore(2);
  }

  void add(Operation *op) {
    if (isFree(op) || llvm::any_of(tensorsOf(op), [&](Value tensor) {
          return !shapeOf(tensor).hasRank() || elementsOf(tensor) == 0;
        }))
      return;
    Value result = op->getResult(0);
    double bytes = 0;
    for (Value tensor : tensorsOf(op)) {
      if (hasWeights(op) && isStored(undequantized(tensor)))
        work[WeightBytes] += isa<EmbeddingLookupOp>(op) ? 0 : bytesIn(tensor);
      else if (isa<SliceOp, StridedSliceOp, GatherOp>(op))
        bytes += std::min(bytesIn(tensor), bytesIn(result));
      else
        bytes += bytesIn(tensor);
    }
    constexpr double cacheBytes = 1 << 20, sharedBytes = 1 << 17;
    work[Calls] += 1;
    work[FarBytes] += bytes * std::min(bytes / cacheBytes, 1.0);
    if (isa<Conv2DOp, DepthwiseConv2DOp>(op))
      return convolve(op);
    if (auto transposed = dyn_cast<TransposeConvOp>(op))
      return convolveTransposed(transposed);
    if (auto matmul = dyn_cast<BatchMatMulOp>(op))
      return multiplyBatches(matmul);
    if (isa<FullyConnectedOp>(op)) {
      auto filter = model.sizesOf(op->getOperand(1));
      return multiply({1, elementsOf(result) / filter[0], 1, filter[1], filter[0]});
    }
    work[MovedBytes] += bytes;
    work[SmallBytes] += bytes < sharedBytes ? bytes : 0;
    if (isa<ResizeNearestNeighborOp>(op))
      work[ResizedPixels] += elementsOf(result) / model.sizesOf(result).back();
    else if (hasSlowIntegerKernel(op) && isQuantized(result))
      work[SlowIntegers] += elementsOf(result);
    else if (isa<SoftmaxOp>(op))
      work[FloatSoftmaxes] += elementsOf(result);
    else if (infoOf(op)->role == Role::Movement)
      move(op);
  }
};

Work workOf(const CostModel &model, const Machine &machine, ArrayRef<Operation *> ops) {
  Counter counter{model, machine};
  for (Operation *op : ops)
    counter.add(op);
  return counter.work;
}

/// An estimate: arithmetic is shared evenly, memory less so, and the runtime's own kernels and
/// small ops not at all. Each op must wake the second thread.
double onTwoThreads(const Work &work, const Work &rates) {
  constexpr double wakingTime = 2000, memoryShare = 0.7;
  double time = work[Calls] * wakingTime + work[SmallBytes] * rates[MovedBytes] * (1 - memoryShare);
  for (size_t term = 0; term < TermCount; ++term) {
    bool isAlone = llvm::is_contained({Calls, ResizedPixels, SlowIntegers}, term);
    bool isMemory = llvm::is_contained({WeightBytes, MovedBytes, FarBytes}, term);
    time += work[term] * rates[term] * (isAlone ? 1 : isMemory ? memoryShare : 0.5);
  }
  return time;
}

void printWork(ModuleOp module) {
  FuncOp function = entryFunctions(module).front();
  for (const Machine &machine : machines) {
    llvm::errs() << machine.name << ' ' << machine.rows << ' ' << machine.windowRows << ' '
                 << machine.columns;
    Work work = workOf(CostModel(function), machine, operatorsOf(function));
    for (double count : ArrayRef(work).take_front(SmallBytes))
      llvm::errs() << ' ' << count;
    llvm::errs() << '\n';
  }
}

const Pass printWorkPass("print-work", "Prints the counts from which the cost model is fitted",
                         printWork);

} // namespace

CostModel::CostModel(FuncOp function) {
  for (Value input : function.getArguments()) {
    Shape shape = shapeOf(input);
    if (!shape.hasRank())
      continue;
    // A batch is 1, and a sequence 128. A picture has a side of 224, and a map of features that
    // which it would have in a ResNet.
    double side = 224;
    if (shape.rank() == 4)
      for (const Dim &channels : {shape[1], shape[3]})
        if (channels.isStatic())
          side = std::clamp(3584.0 / static_cast<double>(channels.size() + 1), 7.0, side);
    for (auto [axis, size] : llvm::enumerate(shape.dims()))
      for (Dim::Symbol symbol : size.symbols())
        assumed.try_emplace(symbol, axis == 0 ? 1 : shape.rank() == 4 ? std::ceil(side) : 128);
  }
  for (Operation *op : operatorsOf(function))
    assumeSizes(op);
}

SmallVector<double> CostModel::sizesOf(Value tensor) const {
  SmallVector<double> sizes;
  if (Shape shape = shapeOf(tensor); shape.hasRank())
    for (const Dim &dim : shape.dims()) {
      double size = dim.isAnonymous() ? 1 : static_cast<double>(dim.factor());
      for (Dim::Symbol symbol : dim.symbols())
        size *= assumed.lookup_or(symbol, 1.0);
      sizes.push_back(size);
    }
  return sizes;
}

/// A new open size follows that of the op's input on the same axis, or else keeps its elements.
void CostModel::assumeSizes(Operation *op) {
  if (!infoOf(op) || op->getNumResults() == 0 || op->getNumOperands() == 0)
    return;
  Shape shape = shapeOf(op->getResult(0));
  if (!shape.hasRank() || shape.isStatic())
    return;
  auto input = sizesOf(op->getOperand(infoOf(op)->typedOperand));
  for (auto [axis, dim] : llvm::enumerate(shape.dims())) {
    if (dim.symbols().size() != 1 || assumed.contains(dim.symbols().front()))
      continue;
    double size = 1;
    if (input.size() == shape.dims().size()) {
      size = input[axis];
      if ((axis == 1 || axis == 2) && op->hasAttr("stride_h")) {
        auto stride = static_cast<double>(intOption(op, axis == 1 ? "stride_h" : "stride_w"));
        size = isa<TransposeConvOp>(op) ? size * stride : size / stride;
      } else if ((axis == 1 || axis == 2) && isa<ResizeNearestNeighborOp, ResizeBilinearOp>(op)) {
        size *= 2;
      }
    } else if (isa<ReshapeOp>(op)) {
      size = productOfAll(input) / std::max(productOfAll(sizesOf(op->getResult(0))), 1.0);
    }
    assumed[dim.symbols().front()] = std::ceil(size);
  }
}

Times CostModel::timesOf(ArrayRef<Operation *> ops) {
  for (Operation *op : ops)
    assumeSizes(op);
  Times times{};
  for (auto [index, machine] : llvm::enumerate(machines)) {
    Work work = workOf(*this, machine, ops);
    times[2 * index] = std::inner_product(work.begin(), work.end(), machine.rates.begin(), 0.0);
    times[2 * index + 1] = onTwoThreads(work, machine.rates);
  }
  return times;
}

} // namespace graphkiln::runtime
