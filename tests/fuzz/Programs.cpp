#include "Programs.h"

#include "data/Zip.h"
#include "data/ZipFormat.h"
#include "support/Json.h"

namespace graphkiln::fuzz {
namespace {

using JsonValue = llvm::json::Value;

/// Values under the same key hold the same kind of thing.
void collectValues(JsonValue &value, StringRef key,
                   std::map<StringRef, std::vector<JsonValue *>> &byKey) {
  byKey[key].push_back(&value);
  if (llvm::json::Array *list = value.getAsArray())
    for (JsonValue &item : *list)
      collectValues(item, key, byKey);
  if (llvm::json::Object *fields = value.getAsObject())
    for (auto &[name, field] : *fields)
      collectValues(field,
                    field.getAsObject() && key == "tensor_values" ? "declaration" : StringRef(name),
                    byKey);
}

void mutateValue(JsonValue &value, const JsonValue &peer, StringRef key, Random &random) {
  llvm::json::Array *list = value.getAsArray();
  if (key == "target" && random() % 2 == 0) {
    static const std::vector<OpRow> ops = allFrontEnds().at("pt2")->supportedOps();
    StringRef op = ops[random() % ops.size()].op;
    value = text("torch.ops.aten.", op, random() % 8 == 0 ? "_" : "",
                 op.contains('.') ? "" : ".default");
  } else if (std::optional<int64_t> number = value.getAsInteger()) {
    auto narrow = static_cast<int32_t>(*number);
    std::string changed =
        mutateWords({reinterpret_cast<const char *>(&narrow), sizeof narrow}, random);
    std::memcpy(&narrow, changed.data(), std::min(changed.size(), sizeof narrow));
    value = random() % 16 == 0 ? INT64_MAX - static_cast<int64_t>(random() % 2) : narrow;
  } else if (std::optional<bool> truth = value.getAsBoolean()) {
    value = !*truth;
  } else if (list && !list->empty() && random() % 4 != 0) {
    auto *item = list->data() + random() % list->size();
    if (random() % 2 == 0)
      list->push_back(JsonValue(*item));
    else
      list->erase(list->begin() + (item - list->data()));
  } else {
    value = JsonValue(peer);
  }
}

std::string zipped(const std::map<std::string, Bytes> &members) {
  std::string files;
  std::string directory;
  auto put = [](std::string &to, auto number) {
    to.append(reinterpret_cast<const char *>(&number), sizeof number);
  };
  for (const auto &[name, content] : members) {
    // From the version that is needed to the length of the extra fields.
    std::string shared(14, '\0');
    put(shared, static_cast<uint32_t>(content.size()));
    put(shared, static_cast<uint32_t>(content.size()));
    put(shared, static_cast<uint32_t>(name.size() & 0xffffU));
    put(directory, uint32_t{data::zip::entryMagic});
    directory += std::string(2, '\0') + shared + std::string(10, '\0');
    put(directory, static_cast<uint32_t>(files.size()));
    directory += name;
    put(files, uint32_t{data::zip::memberMagic});
    files += shared + name + content.str().str();
  }
  std::string end;
  put(end, uint64_t{data::zip::endMagic});
  put(end, static_cast<uint32_t>(members.size() * 0x10001));
  put(end, static_cast<uint32_t>(directory.size()));
  put(end, static_cast<uint32_t>(files.size()));
  return files + directory + end + std::string(2, '\0');
}

} // namespace

std::string mutateProgram(StringRef input, Random &random) {
  try {
    std::map<std::string, Bytes> members;
    std::vector<std::string> documents;
    for (const data::ZipMember &member : data::listZip(Bytes::copyOf(input))) {
      members[member.name] = member.stored;
      if (member.name.ends_with(".json"))
        documents.insert(documents.end(), StringRef(member.name).contains("/models/") ? 8 : 1,
                         member.name);
    }
    require(!documents.empty() && random() % 32 != 0, "the zip itself changes");
    Bytes &content = members[documents[random() % documents.size()]];
    JsonValue root = parseJson(content.str());
    std::map<StringRef, std::vector<JsonValue *>> byKey;
    collectValues(root, "", byKey);
    auto chosen = std::next(byKey.begin(), static_cast<int64_t>(random() % byKey.size()));
    // Arguments and ops matter most.
    if (auto favoured = byKey.find(std::array{"target", "arg", "as_int", "as_ints"}[random() % 4]);
        favoured != byKey.end() && random() % 2 == 0)
      chosen = favoured;
    auto &[key, values] = *chosen;
    JsonValue &value = *values[random() % values.size()];
    mutateValue(value, *values[random() % values.size()], key, random);
    content = Bytes::copyOf(text(root));
    return zipped(members);
  } catch (const Error &) {
    return mutateBytes(input, random);
  }
}

} // namespace graphkiln::fuzz
