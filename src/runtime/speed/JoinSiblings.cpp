#include "runtime/speed/Tuner.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

bool isPlainLayer(Operation *op) {
  auto isFloats = [](Value weights) { return constantOf(weights) && isFloat32(weights); };
  return isa<Conv2DOp, FullyConnectedOp>(op) && isFloat32(op->getOperand(0)) &&
         isFloats(op->getOperand(1)) &&
         (isAbsent(op->getOperand(2)) || isFloats(op->getOperand(2))) &&
         whyXnnpackDeclines(op).empty() &&
         shapeOf(op->getOperand(0))[-1] == shapeOf(op->getOperand(1))[-1];
}

/// The operands at `index`, one after another along their first axis. An absent one is zeros.
Value stackOperands(Draft &b, ArrayRef<Operation *> layers, unsigned index, Ints shape) {
  std::vector<Tensor> parts;
  for (Operation *layer : layers)
    parts.push_back(isAbsent(layer->getOperand(index))
                        ? Tensor::zeros(DType::Float32, shapeOf(layer->getResult(0))[-1].size())
                        : *constantOf(layer->getOperand(index)));
  Tensor stack = Tensor::allocate(DType::Float32, shape);
  b.ifKept([stack, parts = std::move(parts)] {
    float *next = stack.mutableValues<float>().data();
    for (const Tensor &part : parts)
      next = llvm::copy(part.values<float>(), next);
  });
  return b.constant(stack);
}

} // namespace

// layer(x, w1), layer(x, w2)  ->  slices of layer(x, concat(w1, w2))
// For float layers without groups that differ only in their channels. It pays where they are too
// narrow to fill a kernel's tile.
void joinSiblings(Operation *op, Tuner &tuner) {
  constexpr int64_t widest = 64, mostReaders = 64;
  auto isNarrow = [](Operation *layer) {
    return isPlainLayer(layer) && shapeOf(layer->getOperand(1))[0].size() < widest;
  };
  if (!isNarrow(op) || op->getOperand(0).hasNUsesOrMore(mostReaders))
    return;
  Value input = op->getOperand(0);
  Ints filter = shapeOf(op->getOperand(1)).sizes();
  auto layers = llvm::filter_to_vector(input.getUsers(), [&](Operation *other) {
    return other->getName() == op->getName() && isNarrow(other) && other->getOperand(0) == input &&
           other->getAttrDictionary() == op->getAttrDictionary() &&
           constantOf(other->getOperand(1))->shape().drop_front() == ArrayRef(filter).drop_front();
  });
  llvm::sort(layers, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  if (layers.size() < 2 || layers.back() != op || constantOf(input))
    return;
  Values results;
  filter[0] = 0;
  for (Operation *layer : layers) {
    results.push_back(layer->getResult(0));
    filter[0] += shapeOf(results.back())[-1].size();
  }
  tuner.choose({layers, results, layers.front()}, {[&](Draft &b) {
                 Value all = b.recreate(op, {input, stackOperands(b, layers, 1, filter),
                                             stackOperands(b, layers, 2, {filter[0]})})[0];
                 Values parts;
                 int64_t first = 0;
                 for (Value result : results) {
                   int64_t channels = shapeOf(result)[-1].size();
                   b.setLocation(result.getLoc());
                   parts.push_back(
                       b.slice(all, -1, std::exchange(first, first + channels), channels));
                 }
                 return parts;
               }});
}

} // namespace graphkiln::runtime
