#include "quantize/Grid.h"
#include "quantize/Network.h"
#include "quantize/guard/Guard.h"

namespace graphkiln::quantize {
namespace {

/// One of each run of about five, at a varying place: data sets often cycle through their classes.
bool isHeldOut(const Example &example) {
  constexpr int64_t share = 5;
  constexpr int64_t mostHeldOut = 200;
  int64_t total = example.samples->size();
  int64_t runs = std::clamp<int64_t>(total / share, 1, mostHeldOut);
  int64_t run = example.index * runs / total;
  int64_t begin = ceilDiv(run * total, runs);
  int64_t end = ceilDiv((run + 1) * total, runs);
  return total > 1 && example.index == begin + scatteredPosition(run + 1, end - begin);
}

} // namespace

Split::Split(ArrayRef<Example> examples) : all(examples) {
  for (const Example &example : examples)
    (isHeldOut(example) ? heldOut : used).push_back(example);
}

Examples Split::toMeasure(size_t most) const {
  Examples chosen = spreadSubset(heldOut, most);
  llvm::DenseSet<unsigned> covered;
  for (const Example &example : chosen)
    covered.insert(example.entry);
  Examples measured;
  ArrayRef<Example> rest = chosen;
  for (const Example &example : all) {
    bool isChosen = !rest.empty() && rest.front() == example;
    rest = rest.drop_front(isChosen ? 1 : 0);
    if (isChosen || !covered.contains(example.entry))
      measured.push_back(example);
  }
  return measured;
}

} // namespace graphkiln::quantize
