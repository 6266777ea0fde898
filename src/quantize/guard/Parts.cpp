#include "quantize/guard/Outputs.h"

namespace graphkiln::quantize {
namespace {

/// Parts are this far apart, with no channel between them.
constexpr double leastGap = 8;
/// Any wide layer has a few quiet channels.
constexpr double leastQuietShare = 0.1;
/// The peak of fewer values is chance.
constexpr int64_t leastValuesOfChannel = 4;
constexpr size_t mostParts = 4;

/// Empty if the axis has several sizes, or too few values.
std::vector<float> peaksAlong(int64_t axis, ArrayRef<Tensor> seen) {
  const Tensor &first = seen.front();
  std::vector<float> peaks(first.size() > 0 ? first.dim(axis) : 0);
  int64_t total = 0;
  for (const Tensor &tensor : seen) {
    if (tensor.rank() != first.rank() || tensor.dim(axis) != std::ssize(peaks))
      return {};
    total += tensor.size();
    int64_t run = product(tensor.shape().drop_front(axis + 1));
    for (ArrayRef<float> rest = tensor.values<float>(); !rest.empty();) {
      for (float &peak : peaks) {
        for (float value : rest.take_front(run))
          peak = std::isfinite(value) ? std::max(peak, std::abs(value)) : peak;
        rest = rest.drop_front(run);
      }
    }
  }
  return total >= leastValuesOfChannel * std::ssize(peaks) ? peaks : std::vector<float>();
}

/// The largest peak of each part but the first.
SmallVector<float> topsOfQuietParts(std::vector<float> peaks, double leastShare) {
  llvm::erase(peaks, 0);
  llvm::sort(peaks, std::greater());
  SmallVector<float> tops;
  for (size_t i = 1; i < peaks.size() && tops.size() + 1 < mostParts; ++i) {
    // The scores of classes that never occur are no further part.
    bool areScores = !tops.empty() && tops.back() <= 1;
    double share = 1 - static_cast<double>(i) / static_cast<double>(peaks.size());
    if (peaks[i - 1] >= leastGap * peaks[i] && share >= leastShare && !areScores)
      tops.push_back(peaks[i]);
  }
  return tops;
}

} // namespace

Parts::Parts(const OutputKind &kind, ArrayRef<Tensor> seen) {
  if (!kind.mayMixUnits || seen.empty() || seen.front().dtype() != DType::Float32)
    return;
  double widest = 0;
  for (int64_t tried = 0; tried < seen.front().rank(); ++tried) {
    if (seen.front().dim(tried) < 2)
      continue;
    std::vector<float> peaks = peaksAlong(tried, seen);
    SmallVector<float> tops = topsOfQuietParts(peaks, kind.isJoined ? 0 : leastQuietShare);
    // An axis of units is short beside one of places, some of which are empty.
    double gap = tops.empty() ? 0 : *llvm::max_element(peaks) / tops.front();
    if (double worth = gap / static_cast<double>(peaks.size() + 1); worth > widest) {
      widest = worth;
      axis = tried;
      count = tops.size() + 1;
      partOfChannel.clear();
      for (float peak : peaks)
        partOfChannel.push_back(llvm::count_if(tops, [&](float top) { return peak <= top; }));
    }
  }
}

std::string Parts::describe(size_t part) const {
  constexpr size_t mostRuns = 3;
  std::string list;
  size_t runs = 0;
  for (size_t first = 0, last = 0; first < partOfChannel.size(); first = ++last) {
    while (last + 1 < partOfChannel.size() && partOfChannel[last + 1] == partOfChannel[first])
      ++last;
    if (partOfChannel[first] == part && ++runs <= mostRuns)
      list += text(runs > 1 ? ", " : "", first, last > first ? text("..", last) : "");
  }
  return text(list, runs > mostRuns ? " and more" : "", " of axis ", axis);
}

void Parts::forEachRun(const Tensor &tensor,
                       function_ref<void(size_t, int64_t, int64_t)> body) const {
  if (count == 1 || tensor.rank() <= axis || tensor.dim(axis) != std::ssize(partOfChannel))
    return body(0, 0, tensor.size());
  int64_t run = product(tensor.shape().drop_front(axis + 1));
  for (int64_t begin = 0; begin < tensor.size();)
    for (size_t part : partOfChannel) {
      body(part, begin, begin + run);
      begin += run;
    }
}

} // namespace graphkiln::quantize
