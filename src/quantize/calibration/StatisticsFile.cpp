#include "quantize/Layer.h"
#include "quantize/calibration/Statistics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

namespace graphkiln::quantize {
namespace {

namespace json = llvm::json;

constexpr llvm::StringLiteral formatName = "graphkiln-statistics";
constexpr int64_t formatVersion = 1;
/// The format nests five deep. The parser recurses, so anything far deeper is refused unread.
constexpr int deepestNesting = 16;

/// Covers the ops, their wiring and their constants: everything that decides the activations.
std::string fingerprintOf(ModuleOp module) {
  llvm::DenseMap<Value, size_t> numbers;
  uint64_t hash = 0;
  module.walk<mlir::WalkOrder::PreOrder>([&](Operation *op) {
    std::string line = text(hash, op->getName().getStringRef());
    for (Value operand : op->getOperands())
      line += text(" ", numbers.try_emplace(operand, numbers.size()).first->second);
    if (lite::infoOf(op))
      line += text(op->getAttrDictionary());
    for (Value result : op->getResults()) {
      numbers.try_emplace(result, numbers.size());
      const Tensor *constant = lite::constantOf(result);
      if (constant && constant->dtype() != DType::String)
        line += text(constant->shape(), llvm::xxh3_64bits(constant->bytes().str()));
    }
    hash = llvm::xxh3_64bits(line);
  });
  return llvm::utohexstr(hash, /*LowerCase=*/true, /*Width=*/16);
}

std::vector<Layer> layersOf(ModuleOp module) {
  std::vector<Layer> layers;
  module.walk([&](Operation *op) {
    if (std::optional<Layer> layer = Layer::of(op))
      layers.push_back(*layer);
  });
  return layers;
}

/// JSON has no infinities, so they are written as null.
json::Value finiteOrNull(double number) {
  return std::isfinite(number) ? json::Value(number) : nullptr;
}

json::Value toJson(Value value, const TensorStatistics &statistics) {
  std::string name = lite::sourceName(value.getLoc());
  json::Object result{{"name", json::isUTF8(name) ? name : json::fixUTF8(name)}};
  Range extremes = statistics.histogram.extremes();
  if (extremes.isEmpty())
    return result;
  json::Array bins;
  for (auto [bin, count] : statistics.histogram.bins())
    bins.push_back(json::Array{bin, count});
  result["min"] = finiteOrNull(extremes.low);
  result["max"] = finiteOrNull(extremes.high);
  result["bins"] = std::move(bins);
  if (!statistics.channels.lows.empty() && extremes.isFinite()) {
    result["channel_min"] = json::Array(statistics.channels.lows);
    result["channel_max"] = json::Array(statistics.channels.highs);
  }
  if (statistics.lowestPeak < infinity)
    result["lowest_peak"] = finiteOrNull(statistics.lowestPeak);
  return result;
}

template <typename T> T present(std::optional<T> found, StringRef what) {
  require(found.has_value(), quote(what), " is missing or malformed");
  return *found;
}

const json::Array &arrayIn(const json::Value &object, StringRef key) {
  const json::Array *array = object.getAsObject() ? object.getAsObject()->getArray(key) : nullptr;
  require(array != nullptr, quote(key), " is missing or malformed");
  return *array;
}

/// What was seen in a float32 tensor.
double observed(double number, StringRef key) {
  require(std::abs(number) <= std::numeric_limits<float>::max(), quote(key), " is beyond float32");
  return number;
}

/// A null stands for `otherwise`, an infinity.
double observedIn(const json::Object &fields, StringRef key, double otherwise) {
  const json::Value *stored = fields.get(key);
  if (stored && stored->getAsNull())
    return otherwise;
  return observed(present(fields.getNumber(key), key), key);
}

/// Where a file has no extremes for the channels, each may have had those of the whole tensor.
void mergeChannels(ChannelExtremes &channels, const json::Value &entry, Range ofTensor) {
  std::vector<float> lows(channels.lows.size(), static_cast<float>(ofTensor.low));
  std::vector<float> highs(lows.size(), static_cast<float>(ofTensor.high));
  if (entry.getAsObject()->get("channel_min") || entry.getAsObject()->get("channel_max")) {
    auto rowOf = [&](StringRef key) {
      std::vector<float> row;
      for (const json::Value &number : arrayIn(entry, key))
        row.push_back(static_cast<float>(observed(present(number.getAsNumber(), key), key)));
      return row;
    };
    std::vector<float> least = rowOf("channel_min");
    std::vector<float> greatest = rowOf("channel_max");
    require(std::ranges::equal(least, greatest, std::less_equal()) &&
                (lows.empty() || least.size() == lows.size()),
            "the extremes of a tensor's channels do not fit it, or each other");
    if (!lows.empty())
      std::tie(lows, highs) = std::pair(std::move(least), std::move(greatest));
  }
  channels.add(lows);
  channels.add(highs);
}

void mergeTensor(TensorStatistics &statistics, const json::Value &entry) {
  const json::Object *fields = entry.getAsObject();
  require(fields != nullptr, "a tensor's entry is malformed");
  present(fields->getString("name"), "name");
  // A tensor that never held a value has only its name.
  if (fields->size() == 1)
    return;
  std::map<Histogram::Bin, uint64_t> bins;
  int64_t total = 0;
  for (const json::Value &pair : arrayIn(entry, "bins")) {
    const json::Array *parts = pair.getAsArray();
    require(parts && parts->size() == 2, "a bin is malformed");
    int64_t bin = present(parts->front().getAsInteger(), "bins");
    require(std::in_range<Histogram::Bin>(bin), "a bin lies beyond the extremes");
    int64_t count = present(parts->back().getAsInteger(), "bins");
    require(count >= 0 && bins.emplace(bin, count).second, "a bin is malformed");
    total = checkedAdd(total, count);
  }
  Range extremes{observedIn(*fields, "min", -infinity), observedIn(*fields, "max", infinity)};
  require(!extremes.isEmpty(), "a minimum is above its maximum");
  statistics.histogram.merge(Histogram::fromBins(extremes, bins));
  mergeChannels(statistics.channels, entry, extremes);
  if (fields->get("lowest_peak"))
    statistics.lowestPeak =
        std::min(statistics.lowestPeak, observedIn(*fields, "lowest_peak", -infinity));
}

PatchMean patchMeanFrom(const json::Value &entry, const Layer &layer) {
  PatchMean mean;
  const json::Array &sums = arrayIn(entry, "sums");
  mean.count = present(entry.getAsObject()->getInteger("patches"), "patches");
  for (const json::Value &sum : sums) {
    mean.sums.push_back(sum.getAsNull() ? infinity : present(sum.getAsNumber(), "sums"));
    if (!sum.getAsNull() && mean.count > 0)
      observed(mean.sums.back() / static_cast<double>(mean.count), "sums");
  }
  require(mean.count >= 0 && std::ssize(mean.sums) == (mean.count == 0 ? 0 : layer.patchLength()),
          "a layer has the wrong number of sums");
  return mean;
}

bool nestsTooDeep(StringRef content) {
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < content.size() && depth <= deepestNesting; ++i) {
    if (content[i] == '\\')
      ++i;
    else if (content[i] == '"')
      inString = !inString;
    else if (!inString)
      depth += StringRef("[{").count(content[i]) - StringRef("]}").count(content[i]);
  }
  return depth > deepestNesting;
}

json::Value parsed(StringRef content) {
  std::optional<json::Value> root;
  if (!nestsTooDeep(content))
    root = llvm::expectedToOptional(json::parse(content));
  const json::Object *fields = root ? root->getAsObject() : nullptr;
  require(fields && fields->getString("format") == formatName, "not a file of statistics");
  int64_t version = present(fields->getInteger("version"), "version");
  require(version == formatVersion, "statistics of version ", version,
          " cannot be read\ncalibrate again");
  return std::move(*root);
}

} // namespace

std::string serialize(const Statistics &statistics) {
  json::Array tensors;
  for (const auto &[value, seen] : statistics.tensors)
    tensors.push_back(toJson(value, seen));
  json::Array layers;
  for (const Layer &layer : layersOf(statistics.module)) {
    PatchMean mean = statistics.patchMeans.lookup(layer.operation());
    mean.sums.resize(mean.count == 0 ? 0 : mean.sums.size());
    layers.push_back(json::Object{{"patches", mean.count},
                                  {"sums", json::Array(llvm::map_range(mean.sums, finiteOrNull))}});
  }
  return text(json::Value(json::Object{{"format", formatName},
                                       {"version", formatVersion},
                                       {"model", fingerprintOf(statistics.module)},
                                       {"samples", statistics.exampleCount},
                                       {"tensors", std::move(tensors)},
                                       {"layers", std::move(layers)}}),
              "\n");
}

void mergeSerialized(Statistics &statistics, StringRef content) {
  json::Value root = parsed(content);
  const json::Array &tensors = arrayIn(root, "tensors");
  const json::Array &layerEntries = arrayIn(root, "layers");
  std::vector<Layer> layers = layersOf(statistics.module);
  require(root.getAsObject()->getString("model") == fingerprintOf(statistics.module) &&
              tensors.size() == statistics.tensors.size() && layerEntries.size() == layers.size(),
          "the statistics belong to another model, or to other flags or another release\n"
          "calibrate again");
  int64_t samples = present(root.getAsObject()->getInteger("samples"), "samples");
  require(samples > 0, "the statistics hold no samples");
  statistics.exampleCount = checkedAdd(statistics.exampleCount, samples);
  for (auto [tensor, entry] : llvm::zip(statistics.tensors, tensors))
    mergeTensor(tensor.second, entry);
  for (auto [layer, entry] : llvm::zip(layers, layerEntries))
    statistics.patchMeans[layer.operation()].merge(patchMeanFrom(entry, layer));
}

} // namespace graphkiln::quantize
