// conv(f(x)) [1x1, stride s]  ->  conv(f(x) at every s-th pixel) [1x1]
// Where only such convolutions read a map, as between the stages of the first ResNets, most of its
// pixels need not be computed.

#include "lite/QuantizedTypes.h"
#include "optimize/Match.h"
#include "runtime/speed/Window.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

bool isPointwise(const Convolution &layer) {
  return llvm::all_of(layer.sweeps, [](const Sweep &sweep) {
    return sweep.taps == 1 && sweep.before == 0 && sweep.after == 0;
  });
}

/// The ops before a map that can skip its unread pixels.
class SkippingOps {
public:
  SkippingOps(Operation *last, const Sweeps &steps) : steps(steps) { admit(last); }

  /// In the order in which they run.
  llvm::SetVector<Operation *> ops;

  Value build(Draft &b, Value map) const {
    Operation *op = map.getDefiningOp();
    if (!ops.contains(op))
      return pickPixels(b, map);
    Values operands(op->getOperands());
    std::optional<Convolution> layer = matchConvolution(op);
    if (!layer) {
      for (Value &operand : operands)
        operand = isSameEverywhere(operand) ? operand : build(b, operand);
    } else if (ops.contains(layer->input.getDefiningOp())) {
      layer->input = build(b, layer->input);
    } else {
      for (auto [sweep, step] : llvm::zip(layer->sweeps, steps))
        sweep.stride *= step.stride;
    }
    b.setLocation(op->getLoc());
    return layer ? buildConvolution(b, *layer, isa<DepthwiseConv2DOp>(op), elementTypeOf(map))
                 : b.recreate(op, operands)[0];
  }

private:
  static bool isSameEverywhere(Value operand) {
    Shape shape = shapeOf(operand);
    return shape.hasRank() && (shape.rank() < 2 || shape[-2] == 1) &&
           (shape.rank() < 3 || shape[-3] == 1);
  }

  void admit(Operation *op, int depth = 0) {
    constexpr int deepest = 8;
    if (!op || depth > deepest || op->hasAttr("version"))
      return;
    if (std::optional<Convolution> layer = matchConvolution(op)) {
      if (layer->padding)
        ops.insert(layer->padding);
      else if (isPointwise(*layer) && layer->sweeps[0].stride * layer->sweeps[1].stride == 1)
        admit(optimizer::soleProducer(layer->input), depth + 1);
      ops.insert(op);
      return;
    }
    auto fits = [&](Value operand) {
      return isSameEverywhere(operand) ||
             (isComputed(undequantized(operand)) && shapeOf(operand) == shapeOf(op->getResult(0)) &&
              (isFloat32(operand) || (gridOf(operand) && dtypeOf(operand) == DType::Int8)));
    };
    if (!optimizer::isElementwise(op) || !llvm::all_of(op->getOperands(), fits) ||
        isSameEverywhere(op->getResult(0)))
      return;
    for (Value operand : op->getOperands())
      if (!isSameEverywhere(operand))
        admit(optimizer::soleProducer(operand), depth + 1);
    ops.insert(op);
  }

  /// XNNPACK takes no slice with a stride.
  Value pickPixels(Draft &b, Value map) const {
    int64_t channels = shapeOf(map)[3].size();
    auto filled = [&](double number, ArrayRef<int64_t> shape, DType storage, double scale) {
      return isFloat32(map) ? b.constant(Tensor::fromDoubles(DType::Float32, shape, number))
                            : b.constant(Tensor::fromDoubles(storage, shape, number),
                                         quantizedType(b.context(), storage, scale, {0}));
    };
    Value ones = filled(1, {1, 1, 1, channels}, DType::Int8, 1);
    Value zeros = filled(0, channels, DType::Int32, gridOf(map) ? gridOf(map).getScale() : 1);
    return buildConvolution(b, {map, ones, zeros, steps, Activation::None}, /*isDepthwise=*/true);
  }

  Sweeps steps;
};

/// A reader's weights may be made later than the map.
Value broughtForward(Draft &b, Value weights) {
  Value stored = undequantized(weights);
  Value copy = b.constant(*constantOf(stored), elementTypeOf(stored));
  return stored == weights ? copy : b.op<DequantizeOp>(copy);
}

} // namespace

void strideEarlier(Operation *op, Tuner &tuner) {
  if (op->getNumResults() != 1 || op->use_empty())
    return;
  Value map = op->getResult(0);
  auto readers = llvm::to_vector(map.getUsers());
  SmallVector<Convolution, 2> layers;
  for (Operation *reader : readers) {
    std::optional<Convolution> layer =
        isa<Conv2DOp>(reader) ? matchConvolution(reader) : std::nullopt;
    if (!layer || layer->input != map || !isPointwise(*layer) ||
        !optimizer::isWeights(layer->filter) || !optimizer::isWeights(layer->bias))
      return;
    layers.push_back(*layer);
  }
  Sweeps steps{Sweep{1, layers[0].sweeps[0].stride}, Sweep{1, layers[0].sweeps[1].stride}};
  auto skipsAlike = [&](const Convolution &layer) {
    return layer.sweeps[0].stride == steps[0].stride && layer.sweeps[1].stride == steps[1].stride;
  };
  if (steps[0].stride * steps[1].stride == 1 || !llvm::all_of(layers, skipsAlike))
    return;
  SkippingOps skipping(op, steps);
  if (skipping.ops.empty())
    return;
  Replaced replaced(skipping.ops.getArrayRef(), {}, op);
  for (Operation *reader : readers) {
    replaced.ops.push_back(reader);
    replaced.results.push_back(reader->getResult(0));
  }
  tuner.choose(replaced, {[&](Draft &b) {
                 Value sparse = skipping.build(b, map);
                 Values results;
                 for (auto [reader, layer] : llvm::zip(readers, layers)) {
                   b.setLocation(reader->getLoc());
                   results.push_back(buildConvolution(b,
                                                      {sparse,
                                                       broughtForward(b, layer.filter),
                                                       broughtForward(b, layer.bias),
                                                       {},
                                                       layer.activation},
                                                      false, elementTypeOf(reader->getResult(0))));
                 }
                 return results;
               }});
}

} // namespace graphkiln::runtime
