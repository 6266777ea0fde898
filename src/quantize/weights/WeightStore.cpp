#include "quantize/weights/WeightStore.h"

namespace graphkiln::quantize {
namespace {

constexpr size_t mostExamples = 256;
constexpr int64_t patchBudget = int64_t{256} << 20U;
/// The covariance of longer rows would take minutes and gigabytes.
constexpr int64_t longestRow = 16384;

int64_t patchesWanted(const Layer &layer) {
  return std::clamp<int64_t>(8 * layer.rowLength(), 1024, 4096);
}

bool respects(const QuantizedWeights &weights, ArrayRef<double> leastScales) {
  std::optional<Grid> grid = Grid::of(weights.type);
  return !grid || llvm::all_of(llvm::enumerate(leastScales), [&](const auto &least) {
    return grid->scales[grid->isPerTensor() ? 0 : least.index()] >=
           static_cast<float>(least.value());
  });
}

} // namespace

WeightStore::WeightStore(ModuleOp module, const Options &options, ArrayRef<Example> examples)
    : module(module), options(options), examples(spreadSubset(examples, mostExamples)) {
  module.walk([&](lite::ConstOp constant) {
    readers[lite::constantOf(constant)->bytes().data()] += constant.getResult().getNumUses();
  });
}

WeightStore::Key WeightStore::keyOf(const Tensor &weights, WeightFormat format) {
  return {weights.bytes().data(), weights.shape(), format};
}

QuantizedWeights WeightStore::rounded(Value constant, WeightFormat format) {
  const Tensor &weights = *lite::constantOf(constant);
  QuantizedWeights &result = made[keyOf(weights, format)];
  if (!result.stored)
    result = quantizeWeights(module.getContext(), weights, format);
  return result;
}

QuantizedWeights WeightStore::rounded(const Layer &layer, WeightFormat format,
                                      std::vector<double> leastScales) {
  const Tensor &weights = *lite::constantOf(layer.filter());
  QuantizedWeights &result = made[keyOf(weights, format)];
  if (result.stored && respects(result, leastScales))
    return result;
  bool compensates = (format.storage == DType::Int4 || options.highEffort) && canCompensate(layer);
  LayerInputs inputs{compensates ? takePatches(layer) : Tensor(), std::move(leastScales)};
  result = quantizeWeights(module.getContext(), weights, format, inputs);
  return result;
}

/// Shared weights are rounded for no one layer, so that they stay shared.
bool WeightStore::canCompensate(const Layer &layer) const {
  return options.methods.compensation && !examples.empty() && isFloat32(layer.input()) &&
         layer.rowLength() <= longestRow &&
         readers.lookup(lite::constantOf(layer.filter())->bytes().data()) == 1;
}

Tensor WeightStore::takePatches(const Layer &layer) {
  if (!patches.contains(layer.operation()))
    collectPatchesFrom(layer);
  Tensor taken = patches.lookup(layer.operation());
  patches.erase(layer.operation());
  return taken.dim(0) > 1 ? taken : Tensor();
}

void WeightStore::collectPatchesFrom(const Layer &first) {
  struct Collection {
    Layer layer;
    int64_t perExample;
    std::vector<std::vector<float>> ofExample;
  };
  llvm::DenseMap<Operation *, Collection> collections;
  int64_t bytes = 0;
  for (Operation *op = first.operation(); op && bytes < patchBudget; op = op->getNextNode()) {
    std::optional<Layer> layer = Layer::of(op);
    if (!layer || !canCompensate(*layer))
      continue;
    int64_t perExample = ceilDiv(patchesWanted(*layer), std::ssize(examples));
    collections.try_emplace(
        op, Collection{*layer, perExample, std::vector<std::vector<float>>(examples.size())});
    bytes += patchesWanted(*layer) * layer->patchLength() * int64_t{sizeof(float)};
  }

  Network network(module);
  forEachWave(examples, "sampling activations", [&](const Wave &wave) {
    network.run(wave, [&](size_t position, Value value, const Tensor &tensor) {
      for (Operation *user : value.getUsers()) {
        auto found = collections.find(user);
        if (found == collections.end())
          continue;
        auto &[layer, perExample, ofExample] = found->second;
        std::vector<float> &rows = ofExample[wave.begin + position];
        // A layer in a loop is seen again and again.
        int64_t room = perExample - std::ssize(rows) / layer.patchLength();
        if (room > 0)
          llvm::append_range(
              rows, layer.patches(tensor, value.getType(), room, wave.examples[position].index)
                        .values<float>());
      }
    });
  });

  patches.clear();
  for (auto &[op, collection] : collections) {
    std::vector<float> all;
    for (std::vector<float> &rows : collection.ofExample)
      llvm::append_range(all, std::exchange(rows, {}));
    int64_t length = collection.layer.patchLength();
    patches[op] = Tensor::from<float>({std::ssize(all) / length, length}, all);
  }
}

} // namespace graphkiln::quantize
