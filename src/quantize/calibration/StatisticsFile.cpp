#include "lite/Functions.h"
#include "quantize/calibration/Matching.h"
#include "support/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

namespace graphkiln::quantize {
namespace {

namespace json = llvm::json;

constexpr llvm::StringLiteral formatName = "graphkiln-statistics";
constexpr int64_t formatVersion = 2;

/// Covers the ops, their wiring and their constants: everything that decides the activations.
/// Version 1 has no other proof of its model, so what is hashed must stay as it is.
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

json::Value toJson(Value value, const TensorIdentity &identity,
                   const TensorStatistics &statistics) {
  json::Object result{{"name", identity.name}};
  if (identity.probe)
    result["probe"] = json::Array(*identity.probe);
  if (statistics.isLacking)
    result["lacking"] = true;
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
  if (llvm::any_of(value.getUsers(), llvm::IsaPred<lite::SoftmaxOp>))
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

std::vector<float> rowIn(const json::Value &entry, StringRef key) {
  std::vector<float> row;
  for (const json::Value &number : arrayIn(entry, key))
    row.push_back(static_cast<float>(observed(present(number.getAsNumber(), key), key)));
  return row;
}

TensorIdentity identityFrom(const json::Value &entry) {
  const json::Object *fields = entry.getAsObject();
  require(fields != nullptr, "a tensor's entry is malformed");
  TensorIdentity identity{present(fields->getString("name"), "name").str(),
                          {},
                          fields->getNumber("min"),
                          fields->getNumber("max")};
  if (fields->get("probe")) {
    const json::Array &numbers = arrayIn(entry, "probe");
    require(numbers.size() == identity.probe.emplace().size(), "'probe' is malformed");
    for (auto [part, number] : llvm::zip(*identity.probe, numbers))
      part = present(number.getAsNumber(), "probe");
  }
  return identity;
}

/// For a tensor that has this many `channels` now.
TensorStatistics tensorFrom(const json::Value &entry, size_t channels, const Match &match,
                            bool isSameGraph) {
  const json::Object *fields = entry.getAsObject();
  // A tensor that never held a value has only its identity.
  if (bool isLacking = fields->get("lacking");
      isLacking || fields->size() == 1 + !!fields->get("probe"))
    return {.isLacking = isLacking};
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
  auto result = TensorStatistics::spanning(Histogram::fromBins(extremes, bins), channels);
  if (fields->get("lowest_peak"))
    result.lowestPeak = observedIn(*fields, "lowest_peak", -infinity);
  if (!fields->get("channel_min") && !fields->get("channel_max"))
    return result;
  std::vector<float> lows = rowIn(entry, "channel_min"), highs = rowIn(entry, "channel_max");
  require(std::ranges::equal(lows, highs, std::less_equal()) &&
              (!isSameGraph || channels == 0 || lows.size() == channels),
          "the extremes of a tensor's channels do not fit it, or each other");
  if (match.keepsOrder && lows.size() == channels)
    std::tie(result.channels.lows, result.channels.highs) = std::tie(lows, highs);
  return result;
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
          "a layer has the wrong number of sums, as in another model");
  return mean;
}

json::Value parsed(StringRef content) {
  require(content.ltrim().starts_with("{"), "not a file of statistics");
  json::Value root = parseJson(content);
  const json::Object *fields = root.getAsObject();
  require(fields->getString("format") == formatName, "not a file of statistics");
  int64_t version = present(fields->getInteger("version"), "version");
  require(version >= 1 && version <= formatVersion, "statistics of version ", version,
          " cannot be read\ncalibrate again");
  return root;
}

/// Refuses statistics that are plainly not of this source.
Kinship kinshipOf(const json::Object &root, ModuleOp module, const Origin &origin,
                  ArrayRef<TensorIdentity> own, ArrayRef<TensorIdentity> saved) {
  if (const json::Object *files = root.getObject("source"); files && files->get("")) {
    for (const auto &[path, hash] : origin.files)
      require(files->getString(path).value_or(hash) == hash, ofAnotherModel);
    return Kinship::Proven;
  }
  auto nameOf = std::mem_fn(&TensorIdentity::name);
  llvm::StringSet<> names(llvm::from_range, llvm::map_range(saved, nameOf));
  // A front end may have come to name a few nodes otherwise.
  size_t strange = llvm::count_if(
      names.keys(), [&](StringRef name) { return !name.empty() && !origin.nodes.contains(name); });
  require(strange <= names.size() / 10 && !saved.empty(), ofAnotherModel);
  // Nor may this model go on where theirs ended.
  auto isKnown = [&](Operation &op) {
    return llvm::any_of(lite::sourceNames(op.getLoc()),
                        [&](StringRef name) { return names.contains(name); });
  };
  for (FuncOp entry : lite::entryFunctions(module)) {
    auto ops = llvm::reverse(entry.front().without_terminator());
    require(std::none_of(ops.begin(), llvm::find_if(ops, isKnown),
                         [](Operation &op) { return Layer::of(&op).has_value(); }),
            ofAnotherModel);
  }
  // A node that is lowered to many steps with masks can be lowered anew to as many.
  llvm::StringMap<int> steps;
  for (const TensorIdentity &tensor : own)
    ++steps[tensor.name];
  bool mayHideChange = false;
  module.walk([&](lite::SelectV2Op op) {
    std::string name = lite::sourceName(op.getLoc());
    mayHideChange |= !name.empty() && steps.lookup(name) > 4;
  });
  bool looksSame = !mayHideChange && std::ranges::equal(own, saved, {}, nameOf, nameOf);
  return looksSame ? Kinship::Doubtful : Kinship::Likely;
}

/// Version 1 does not say which tensor a layer gives. Layers are counted from either end, as far as
/// none can have come or gone. Gives the positions of their entries by those of their results.
std::map<size_t, size_t> countLayers(ArrayRef<Layer> layers, size_t savedLayers,
                                     size_t savedTensors,
                                     const llvm::DenseMap<Value, Match> &matches) {
  std::vector<bool> isKept(savedTensors);
  for (const Match &match : llvm::make_second_range(matches))
    isKept[match.position] = true;
  std::vector<std::optional<size_t>> results;
  for (const Layer &layer : layers) {
    auto match = matches.find(layer.operation()->getResult(0));
    results.push_back(match == matches.end() ? std::nullopt
                                             : std::optional(match->second.position));
  }
  std::map<size_t, size_t> entries;
  if (!llvm::is_sorted(llvm::filter_to_vector(results, [](auto at) { return at.has_value(); })))
    return entries;
  bool areAllKept = layers.size() == savedLayers && !llvm::is_contained(results, std::nullopt);
  size_t firstGone = llvm::find(isKept, false) - isKept.begin();
  size_t afterGone = isKept.rend() - llvm::find(llvm::reverse(isKept), false);
  size_t most = std::min(layers.size(), savedLayers);
  for (size_t i = 0; i < most && results[i] && (areAllKept || *results[i] < firstGone); ++i)
    entries[*results[i]] = i;
  for (size_t i = 1;
       i <= most && results[results.size() - i] && *results[results.size() - i] >= afterGone; ++i)
    entries[*results[results.size() - i]] = savedLayers - i;
  return entries;
}

/// A layer keeps its mean input if it reads and gives what it did.
void mergeLayers(Statistics &statistics, const json::Value &root, bool isSameGraph,
                 const llvm::DenseMap<Value, Match> &matches) {
  const json::Array &entries = arrayIn(root, "layers");
  std::vector<Layer> layers = layersOf(statistics.module);
  if (isSameGraph) {
    require(entries.size() == layers.size(), ofAnotherModel);
    for (auto [layer, entry] : llvm::zip(layers, entries))
      statistics.patchMeans[layer.operation()].merge(patchMeanFrom(entry, layer));
    return;
  }
  std::map<size_t, size_t> byResult;
  for (auto [i, entry] : llvm::enumerate(entries))
    if (const json::Object *fields = entry.getAsObject(); fields && fields->get("result"))
      byResult[present(fields->getInteger("result"), "result")] = i;
  if (byResult.empty())
    byResult = countLayers(layers, entries.size(), arrayIn(root, "tensors").size(), matches);
  for (const Layer &layer : layers)
    if (Match match = matches.lookup(layer.operation()->getResult(0));
        match.keepsOperands && byResult.contains(match.position))
      statistics.patchMeans[layer.operation()].merge(
          patchMeanFrom(entries[byResult[match.position]], layer));
}

} // namespace

std::string serialize(const Statistics &statistics, const Origin &origin) {
  json::Array tensors;
  for (auto [entry, identity] :
       llvm::zip(statistics.tensors, identifyTensors(statistics, !origin.files.empty())))
    tensors.push_back(toJson(entry.first, identity, entry.second));
  json::Array layers;
  for (const Layer &layer : layersOf(statistics.module)) {
    PatchMean mean = statistics.patchMeans.lookup(layer.operation());
    mean.sums.resize(mean.count == 0 ? 0 : mean.sums.size());
    const auto *result = statistics.tensors.find(layer.operation()->getResult(0));
    layers.push_back(json::Object{{"result", result - statistics.tensors.begin()},
                                  {"patches", mean.count},
                                  {"sums", json::Array(llvm::map_range(mean.sums, finiteOrNull))}});
  }
  json::Object files;
  for (const auto &[path, hash] : origin.files)
    files[path] = hash;
  return text(json::Value(json::Object{{"format", formatName},
                                       {"version", formatVersion},
                                       {"source", std::move(files)},
                                       {"model", fingerprintOf(statistics.module)},
                                       {"samples", statistics.exampleCount},
                                       {"tensors", std::move(tensors)},
                                       {"layers", std::move(layers)}}),
              "\n");
}

Kinship mergeSerialized(Statistics &statistics, const Origin &origin, StringRef content) {
  json::Value root = parsed(content);
  const json::Object &fields = *root.getAsObject();
  const json::Array &tensors = arrayIn(root, "tensors");
  int64_t samples = present(fields.getInteger("samples"), "samples");
  require(samples > 0, "the statistics hold no samples");
  statistics.exampleCount = checkedAdd(statistics.exampleCount, samples);
  auto saved = llvm::map_to_vector<0>(tensors, identityFrom);

  Kinship kinship = Kinship::Proven;
  llvm::DenseMap<Value, Match> matches;
  bool isSameGraph = fields.getString("model") == fingerprintOf(statistics.module);
  if (isSameGraph) {
    require(saved.size() == statistics.tensors.size(), ofAnotherModel);
    for (auto [i, entry] : llvm::enumerate(statistics.tensors))
      matches[entry.first] = {i, true, true};
  } else {
    std::vector<TensorIdentity> own = identifyTensors(statistics, fields.get("source"));
    kinship = kinshipOf(fields, statistics.module, origin, own, saved);
    matches = matchTensors(statistics, own, saved);
  }
  for (FuncOp entry : lite::entryFunctions(statistics.module))
    for (Value input : entry.getArguments())
      require(!isFloat32(input) || matches.contains(input) || kinship != Kinship::Proven,
              ofAnotherModel);
  for (auto &[value, seen] : statistics.tensors) {
    if (auto match = matches.find(value); match != matches.end())
      seen.merge(tensorFrom(tensors[match->second.position], seen.channels.lows.size(),
                            match->second, isSameGraph));
    else
      seen.isLacking = true;
  }
  mergeLayers(statistics, root, isSameGraph, matches);
  return kinship;
}

} // namespace graphkiln::quantize
