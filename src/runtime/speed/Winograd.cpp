// A convolution by Winograd's method, in ops that XNNPACK takes. Strided depthwise convolutions
// transform the input, a smaller convolution forms each product, and sums of those are the results.

#include "optimize/Match.h"
#include "runtime/speed/Window.h"
#include "runtime/speed/WinogradTile.h"

#include <numeric>

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// One way to run one convolution.
class WinogradForm {
public:
  WinogradForm(Draft &b, Convolution layer, const std::array<WinogradTile, 2> &tiles, bool batches)
      : b(b), layer(layer), tiles(tiles), batches(batches), filter(*constantOf(layer.filter)),
        channels(filter.dim(0)) {}

  /// `result` has the sizes wanted.
  Value build(const Shape &result) {
    bool isDilated = false;
    for (auto [tile, sweep] : llvm::zip(tiles, layer.sweeps))
      isDilated |= tile.transforms() && sweep.dilation > 1;
    return cut(isDilated ? undilated() : tiled(), result);
  }

private:
  /// The taps of a dilated filter meet only every so many pixels, which make an image of their own.
  Value undilated() {
    Ints steps, sizes = shapeOf(layer.input).sizesOrDynamic();
    SmallVector<Operand> zeros(8, 0);
    for (auto [axis, sweep] : llvm::zip(std::array{1, 2}, layer.sweeps)) {
      int64_t step = sweep.stride == 1 ? sweep.dilation : 1;
      int64_t outputs = ceilDiv(sweep.outputs(sizes[axis]), step);
      int64_t before = sweep.before % step;
      int64_t size = ceilDiv(sizes[axis] + before, step);
      zeros[2 * axis] = before;
      zeros[2 * axis + 1] = size * step - sizes[axis] - before;
      sweep.dilation /= step;
      sweep.before /= step;
      sweep.after = (outputs - 1) * sweep.stride + sweep.span() - size - sweep.before;
      sizes[axis] = size;
      steps.push_back(step);
    }
    Value x = b.reshape(b.pad(layer.input, zeros), {-1, steps[0], sizes[2], steps[1], sizes[3]});
    layer.input = b.reshape(b.transpose(x, {1, 3, 0, 2, 4}), {-1, sizes[1], sizes[2], sizes[3]});
    Value y = tiled();
    sizes = shapeOf(y).sizesOrDynamic();
    y = b.transpose(b.reshape(y, {steps[0], steps[1], -1, sizes[2], channels}), {2, 0, 3, 1, 4});
    return b.reshape(y, {-1, sizes[1] * steps[0], sizes[2] * steps[1], channels});
  }

  /// The result, in whole tiles.
  Value tiled() {
    auto &[h, w] = tiles;
    Values filters(h.products() * w.products());
    std::vector<float *> targets(filters.size());
    // Batched products have one tensor for each column.
    for (int64_t y = 0; y < (batches ? 1 : h.products()); ++y) {
      for (int64_t x = 0; x < w.products(); ++x) {
        Tensor weights = Tensor::allocate(
            DType::Float32, batches ? Ints{h.products(), channels, filter.dim(3)}
                                    : Ints{channels, h.tapsLeft(), w.tapsLeft(), filter.dim(3)});
        filters[y * w.products() + x] = b.constant(weights);
        for (int64_t row = 0; row < (batches ? h.products() : 1); ++row)
          targets[(y + row) * w.products() + x] =
              weights.mutableValues<float>().data() + row * channels * filter.dim(3);
      }
    }
    b.ifKept([filter = filter, tiles = tiles, targets] {
      transformFilter(filter, tiles[0], tiles[1], targets);
    });
    return batches ? inBatches(filters) : oneByOne(filters);
  }

  /// Keeps its tensors small, and so in the cache.
  Value oneByOne(ArrayRef<Value> filters) {
    auto &[h, w] = tiles;
    Sweeps left{h.transforms() ? Sweep() : layer.sweeps[0],
                w.transforms() ? Sweep() : layer.sweeps[1]};
    Values rows;
    Value product;
    for (int64_t y = 0; y < h.products(); ++y) {
      Value band = transformInput(layer.input, 0, y);
      Values columns;
      for (int64_t x = 0; x < w.products(); ++x) {
        // Every result has the product at the point 1 once.
        bool hasBias = y == (h.transforms() ? 1 : 0) && x == (w.transforms() ? 1 : 0);
        product = buildConvolution(b,
                                   {transformInput(band, 1, x), filters[y * w.products() + x],
                                    hasBias ? layer.bias : Value(), left, Activation::None},
                                   /*isDepthwise=*/false);
        columns.push_back(product);
      }
      rows.push_back(b.join(combine(columns, w, !h.transforms()), 3));
    }
    Value y = b.join(combine(rows, h, true), 2);
    Shape grid = shapeOf(product);
    if (auto sizes =
            optimizer::reshapeSizes({grid[0], grid[1] * h.outputs, grid[2] * w.outputs, channels}))
      return b.reshape(y, *sizes);
    return b.reshapeTo(y,
                       b.vector({-1, b.mul(b.dim(y, 1), h.outputs),
                                 b.mul(b.floorDiv(b.dim(y, 2), h.outputs), w.outputs), channels}));
  }

  /// Has few ops, which are large enough for threads to share even on a small map.
  Value inBatches(ArrayRef<Value> filters) {
    auto &[h, w] = tiles;
    Values bands, columns;
    std::vector<double> sums;
    for (int64_t y = 0; y < h.products(); ++y)
      bands.push_back(transformInput(layer.input, 0, y));
    for (const std::vector<double> &row : h.ofProducts)
      llvm::append_range(sums, row);
    Value stack = b.join(bands, 0);
    Value summer = b.constant(Tensor::fromDoubles(DType::Float32, {h.outputs, h.products()}, sums));
    Ints grid;
    for (int64_t x = 0; x < w.products(); ++x) {
      Value inputs = transformInput(stack, 1, x);
      grid = shapeOf(inputs).sizesOrDynamic();
      Value products = b.op<BatchMatMulOp>(
          {b.reshape(inputs, {h.products(), -1, grid[3]}), filters[x]}, {{"adj_y", true}});
      Value column = b.op<BatchMatMulOp>({summer, b.reshape(products, {h.products(), -1})});
      if (x == 1)
        column = b.reshape(b.add(b.reshape(column, {-1, channels}), layer.bias), {h.outputs, -1});
      columns.push_back(column);
    }
    Value y = b.reshape(b.join(combine(columns, w, true), 0),
                        {w.outputs, h.outputs, -1, grid[2], channels});
    return b.reshape(b.transpose(y, {2, 1, 3, 0, 4}),
                     {-1, grid[1] * h.outputs, grid[2] * w.outputs, channels});
  }

  /// What one product of each tile reads along an axis.
  Value transformInput(Value x, int64_t axis, int64_t product) {
    const WinogradTile &tile = tiles[axis];
    if (!tile.transforms())
      return x;
    // Zeros are skipped where that needs no cut of the input.
    const std::vector<double> &row = tile.ofInput[product];
    const Sweep &whole = layer.sweeps[axis];
    int64_t first = std::min<int64_t>(row[0] == 0 ? 1 : 0, whole.before), last = 0, step = 0;
    for (int64_t i = first; i < std::ssize(row); ++i)
      if (row[i] != 0) {
        last = i;
        step = std::gcd(step, i - first);
      }
    step = std::max<int64_t>(step, 1);
    Sweeps sweeps;
    Sweep &sweep = sweeps[axis];
    sweep = {(last - first) / step + 1, tile.outputs, step, whole.before - first,
             whole.after + last + 1 - whole.taps};
    int64_t depth = shapeOf(x)[3].size();
    Tensor taps = Tensor::allocate(DType::Float32, {1, sweeps[0].taps, sweeps[1].taps, depth});
    for (int64_t i = 0; i < sweep.taps; ++i)
      std::ranges::fill(taps.mutableValues<float>().slice(i * depth, depth), row[first + i * step]);
    return buildConvolution(b, {x, b.constant(taps), {}, sweeps, Activation::None},
                            /*isDepthwise=*/true);
  }

  /// The results of a tile. Two opposite points add to even results, and differ in odd ones.
  Values combine(ArrayRef<Value> products, const WinogradTile &tile, bool isLast) {
    if (!tile.transforms())
      return Values(products);
    size_t infinity = products.size() - 1;
    Values even(products), odd(products), results;
    for (size_t i = 1; i + 1 < infinity; i += 2) {
      even[i] = b.add(products[i], products[i + 1]);
      odd[i] = b.sub(products[i], products[i + 1]);
    }
    for (auto [output, factors] : llvm::enumerate(tile.ofProducts)) {
      Values terms;
      for (auto [i, factor] : llvm::enumerate(factors)) {
        Value term = output % 2 == 0 ? even[i] : odd[i];
        if (factor != 0 && (i % 2 == 1 || i == 0 || i == infinity))
          terms.push_back(factor == 1 ? term : b.mul(term, factor));
      }
      if (terms.size() == 1 && isLast && layer.activation != Activation::None)
        terms.insert(terms.begin(), b.scalar(0, DType::Float32));
      Value sum = terms.pop_back_val();
      while (!terms.empty()) {
        Activation activation = isLast && terms.size() == 1 ? layer.activation : Activation::None;
        sum = b.op<AddOp>({sum, terms.pop_back_val()}, {{"activation", activation}});
      }
      results.push_back(sum);
    }
    return results;
  }

  /// Drops what the last tiles give beyond the edge.
  Value cut(Value y, const Shape &result) {
    Shape have = shapeOf(y);
    if (have[1] == result[1] && have[2] == result[2])
      return y;
    SmallVector<Operand> sizes{have[0].sizeOrDynamic()};
    for (auto [axis, tile, sweep] : llvm::zip(std::array{1, 2}, tiles, layer.sweeps)) {
      int64_t more = sweep.before + sweep.after + 1 - sweep.span();
      if (result[axis].isStatic() || !tile.transforms())
        sizes.emplace_back(result[axis].sizeOrDynamic());
      else if (Value size = b.dim(layer.input, axis); more == 0)
        sizes.emplace_back(size);
      else
        sizes.emplace_back(b.add(size, more));
    }
    sizes.emplace_back(channels);
    return b.op<SliceOp>({y, b.ints({0, 0, 0, 0}), b.vector(sizes)});
  }

  Draft &b;
  Convolution layer;
  const std::array<WinogradTile, 2> &tiles;
  bool batches;
  Tensor filter;
  int64_t channels;
};

/// With more products than this along an axis, the rounding error passes 1e-5.
constexpr int64_t mostProducts = 6;

SmallVector<WinogradTile> tilesFor(const Sweep &sweep, bool hasFixedSizes) {
  SmallVector<WinogradTile> tiles{{1, sweep.taps}};
  if (sweep.taps > 1 && sweep.stride == 1 && (sweep.dilation == 1 || hasFixedSizes))
    for (int64_t outputs = 2; outputs + sweep.taps - 1 <= mostProducts; ++outputs)
      tiles.emplace_back(outputs, sweep.taps);
  return tiles;
}

} // namespace

// Holds for float32 weights, unless a step such as FLOOR would soon magnify the other rounding.
void useWinograd(Operation *op, Tuner &tuner) {
  // Earlier releases of XNNPACK leave out a product with a constant.
  constexpr Release firstWithBatches{2, 19};
  std::optional<Convolution> layer = isa<Conv2DOp>(op) ? matchConvolution(op) : std::nullopt;
  if (!layer || !isFloat32(layer->input) || !isFloat32(layer->filter) || !isFloat32(layer->bias) ||
      !constantOf(layer->filter) || layer->sweeps[0].taps * layer->sweeps[1].taps == 1)
    return;
  if (optimizer::decidesSteps(op->getResult(0)) || !isSafeToTransform(*constantOf(layer->filter)))
    return;
  Shape input = shapeOf(layer->input);
  bool hasFixedSizes = input[1].isStatic() && input[2].isStatic();
  bool mayBatch = hasFixedSizes && input[3] == shapeOf(layer->filter)[3] &&
                  tuner.target.runtime.value_or(latestRelease) >= firstWithBatches;
  std::vector<Form> forms;
  for (const WinogradTile &h : tilesFor(layer->sweeps[0], hasFixedSizes))
    for (const WinogradTile &w : tilesFor(layer->sweeps[1], hasFixedSizes))
      for (bool batches : {false, true})
        if (batches ? mayBatch && h.transforms() && w.transforms()
                    : h.transforms() || w.transforms())
          forms.emplace_back([&, tiles = std::array{h, w}, batches](Draft &b) {
            return Values{WinogradForm(b, *layer, tiles, batches).build(shapeOf(op->getResult(0)))};
          });
  // Level is enough for the fastest machine: phones compute far less for each byte that they read.
  tuner.choose({op, layer->padding}, forms, /*share=*/1.02);
}

} // namespace graphkiln::runtime
