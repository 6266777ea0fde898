// A .safetensors file is the length of a JSON header, that header, and the arrays that it places.

#include "import/decoder/Safetensors.h"

#include "import/ReadingFile.h"
#include "import/decoder/Json.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"

#include <set>

namespace graphkiln::decoder {
namespace {

constexpr llvm::StringLiteral wholeFile = "model.safetensors";
constexpr llvm::StringLiteral indexFile = "model.safetensors.index.json";

Ints naturalsOf(const json::Object &entry, StringRef key, StringRef tensor) {
  const json::Array *list = entry.getArray(key);
  require(list != nullptr, "the tensor ", quote(tensor), " has no ", quote(key));
  Ints numbers;
  for (const json::Value &item : *list) {
    double number = item.getAsNumber().value_or(-1);
    require(number >= 0 && number < 0x1p53 && numbers.size() < 32, "the tensor ", quote(tensor),
            " has a malformed ", quote(key));
    numbers.push_back(static_cast<int64_t>(number));
  }
  return numbers;
}

std::set<std::string> shardsOf(const ModelFiles &files) {
  if (files.contains("adapter_config.json"))
    unsupported(
        "the folder holds an adapter ('adapter_config.json')\nmerge it into the weights first");
  if (files.contains(wholeFile))
    return {wholeFile.str()};
  if (!files.contains(indexFile)) {
    if (files.contains("pytorch_model.bin") || files.contains("pytorch_model.bin.index.json"))
      unsupported("the weights are pickled ('pytorch_model.bin'), and only safetensors are read\n",
                  "load the model in transformers and call save_pretrained");
    throwError(ErrorKind::File, text(quote(files.describe(wholeFile)), " does not exist"));
  }
  return readingFile(files, indexFile, [](const Bytes &content) {
    json::Object index = parseObject(content.str());
    const json::Object *places = index.getObject("weight_map");
    require(places != nullptr, "'weight_map' is missing");
    std::set<std::string> shards;
    for (const auto &[name, place] : *places) {
      require(place.getAsString().has_value(), "'weight_map' must name files");
      shards.insert(place.getAsString()->str());
    }
    return shards;
  });
}

} // namespace

Checkpoint::Checkpoint(const ModelFiles &files) {
  for (const std::string &shard : shardsOf(files))
    readingFile(files, shard, [&](const Bytes &content) { addShard(content, shard); });
}

void Checkpoint::addShard(const Bytes &content, const std::string &file) {
  constexpr uint64_t lengthBytes = 8;
  constexpr uint64_t longestHeader = 100'000'000;
  require(content.size() > lengthBytes, "it is cut short");
  uint64_t length = llvm::support::endian::read64le(content.data());
  require(length <= longestHeader, "it is not a safetensors file");
  require(length <= content.size() - lengthBytes, "it is cut short within its header");
  Bytes data = content.slice(lengthBytes + length, content.size() - lengthBytes - length);
  json::Object header = parseObject(content.str().substr(lengthBytes, length));
  std::map<std::string, const json::Object *> sorted;
  for (const auto &[name, entry] : header)
    if (name != "__metadata__")
      sorted[name.str()] = entry.getAsObject();
  uint64_t claimed = 0;
  for (const auto &[name, entry] : sorted) {
    require(entry != nullptr, "the tensor ", quote(name), " is malformed");
    Ints span = naturalsOf(*entry, "data_offsets", name);
    require(span.size() == 2 && span[0] <= span[1], "the tensor ", quote(name),
            " has a malformed 'data_offsets'");
    require(std::cmp_less_equal(span[1], data.size()), "it is cut short: the tensor ", quote(name),
            " ends ", formatBytes(span[1] - data.size()), " after the file");
    claimed += span[1] - span[0];
    require(claimed <= data.size(), "its tensors overlap");
    Entry made{entry->getString("dtype").value_or("").str(), file,
               naturalsOf(*entry, "shape", name), data.slice(span[0], span[1] - span[0])};
    auto [place, isNew] = entries.try_emplace(name, std::move(made));
    require(isNew, "the tensor ", quote(name), " is also in ", quote(place->second.file));
  }
}

Tensor Checkpoint::take(const std::string &name, ArrayRef<int64_t> shape) {
  auto node = entries.extract(name);
  require(!node.empty(), "the checkpoint lacks the tensor ", quote(name));
  const Entry &entry = node.mapped();
  std::string what = text("the tensor ", quote(name), " in ", quote(entry.file));
  auto type = llvm::StringSwitch<std::optional<DType>>(entry.type)
                  .Case("F32", DType::Float32)
                  .Case("F16", DType::Float16)
                  .Case("BF16", DType::BFloat16)
                  .Case("F64", DType::Float64)
                  .Default(std::nullopt);
  if (!type)
    unsupported(what, " has the type ", quote(entry.type), ", and only floats are read");
  require(ArrayRef(entry.shape) == shape, what, " has the shape ", entry.shape,
          ", but 'config.json' calls for ", shape);
  require(product(shape) * elementSize(*type) == entry.content.size(), what, " has ",
          entry.content.size(), " bytes, which does not fit its shape");
  Tensor tensor(*type, shape, entry.content);
  return *type == DType::Float64 ? tensor.convertedTo(DType::Float32) : tensor;
}

std::vector<std::string> Checkpoint::rest() const {
  auto names = llvm::make_first_range(entries);
  return {names.begin(), names.end()};
}

} // namespace graphkiln::decoder
