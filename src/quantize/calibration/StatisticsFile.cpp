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
  std::optional<double> number = fields.getNumber(key);
  return number ? observed(*number, key) : otherwise;
}

/// Where a file has no extremes for the channels, each may have had those of the whole tensor.
void mergeChannels(ChannelExtremes &channels, const json::Object &fields, StringRef key,
                   double ofTensor) {
  std::vector<float> row(channels.lows.size(), static_cast<float>(ofTensor));
  if (const json::Array *stored = fields.getArray(key); stored && stored->size() == row.size())
    for (auto [value, number] : llvm::zip(row, *stored))
      value = static_cast<float>(observed(present(number.getAsNumber(), key), key));
  channels.add(row);
}

void mergeTensor(TensorStatistics &statistics, const json::Value &entry) {
  const json::Object *fields = entry.getAsObject();
  require(fields != nullptr, "a tensor's entry is malformed");
  if (!fields->get("bins"))
    return;
  std::map<Histogram::Bin, uint64_t> bins;
  for (const json::Value &pair : arrayIn(entry, "bins")) {
    const json::Array *parts = pair.getAsArray();
    require(parts && parts->size() == 2, "a bin is malformed");
    int64_t bin = present(parts->front().getAsInteger(), "bins");
    require(std::in_range<Histogram::Bin>(bin), "a bin lies beyond the extremes");
    bins[static_cast<Histogram::Bin>(bin)] += present(parts->back().getAsUINT64(), "bins");
  }
  Range extremes{observedIn(*fields, "min", -infinity), observedIn(*fields, "max", infinity)};
  require(!extremes.isEmpty(), "a minimum is above its maximum");
  statistics.histogram.merge(Histogram::fromBins(extremes, bins));
  mergeChannels(statistics.channels, *fields, "channel_min", extremes.low);
  mergeChannels(statistics.channels, *fields, "channel_max", extremes.high);
  if (fields->get("lowest_peak"))
    statistics.lowestPeak =
        std::min(statistics.lowestPeak, observedIn(*fields, "lowest_peak", -infinity));
}

PatchMean patchMeanFrom(const json::Value &entry, const Layer &layer) {
  PatchMean mean;
  for (const json::Value &sum : arrayIn(entry, "sums"))
    mean.sums.push_back(sum.getAsNumber().value_or(infinity));
  mean.count = present(entry.getAsObject()->getInteger("patches"), "patches");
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
