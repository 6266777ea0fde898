#include "import/decoder/Chat.h"

#include "import/ReadingFile.h"
#include "import/decoder/Template.h"

namespace graphkiln::decoder {
namespace {

/// For a model that only continues a text.
constexpr llvm::StringLiteral plainTemplate = "{% for m in messages %}{{ m.content }}{% endfor %}";

class ChatReader {
public:
  ChatReader(const ModelFiles &files, const Architecture &model)
      : files(files), model(model), tokenizer(objectIn("tokenizer.json")),
        settings(objectIn("tokenizer_config.json")), specials(objectIn("special_tokens_map.json")),
        generation(objectIn("generation_config.json")) {
    auto note = [&](const json::Object *token, std::optional<double> id) {
      if (token && id && token->getString("content") && *id >= 0 && *id <= INT32_MAX)
        idOf[*token->getString("content")] = static_cast<int64_t>(*id);
    };
    if (const json::Array *added = tokenizer.getArray("added_tokens"))
      for (const json::Value &token : *added)
        if (const json::Object *fields = token.getAsObject())
          note(fields, fields->getNumber("id"));
  }

  tflite::Section tokenizerSection() const {
    if (!files.contains("tokenizer.json"))
      throwError(ErrorKind::File,
                 text("a bundle needs ", quote(files.describe("tokenizer.json")),
                      ", which does not exist\nload the tokeniser in transformers and call "
                      "save_pretrained, or write a bare .tflite file"));
    const json::Object *algorithm = tokenizer.getObject("model");
    require(algorithm && algorithm->get("vocab"), "'tokenizer.json' has no vocabulary");
    const json::Object *words = algorithm->getObject("vocab");
    require(!words || words->size() <= static_cast<size_t>(model.vocabulary),
            "'tokenizer.json' has ", words ? words->size() : 0, " tokens, but the model only ",
            model.vocabulary);
    // Training may have left these on. transformers ignores them, and the runtime would not.
    if (tokenizer.getObject("truncation") || tokenizer.getObject("padding")) {
      json::Object plain = tokenizer;
      for (StringRef key : {"truncation", "padding"})
        plain[key] = nullptr;
      return tflite::Section::ofTokenizer(text(json::Value(std::move(plain))));
    }
    Bytes held = files.read("tokenizer.json");
    StringRef content = held.str();
    content.consume_front("\xEF\xBB\xBF");
    return tflite::Section::ofTokenizer(content);
  }

  tflite::ChatSettings chat(int64_t context) const {
    constexpr size_t longestTemplate = 1 << 18;
    std::optional<std::string> own = ownTemplate();
    std::string source = own.value_or(plainTemplate.str());
    require(source.size() <= longestTemplate, "the chat template has ", formatBytes(source.size()));
    tflite::ChatSettings chat{
        .stopTokens = stopTokens(source), .mostTokens = context, .sampler = sampler()};
    // As a start token it also reaches prompts that bypass the template. But then a tokeniser that
    // marks the first word of a text would mark the word after it.
    if (auto start = idOf.find(special("bos_token"));
        start != idOf.end() && start->second < model.vocabulary)
      if (own ? !marksFirstWord() && dropLeadingStart(source) : addsStart())
        chat.startToken = start->second;
    std::map<StringRef, StringRef> variables;
    for (StringRef name : {"bos_token", "eos_token", "pad_token", "unk_token"})
      variables[name] = special(name);
    std::vector<StringRef> ends;
    for (const auto &[content, id] : idOf)
      if (llvm::is_contained(chat.stopTokens, id))
        ends.push_back(content);
    llvm::sort(ends);
    chat.promptTemplate = adaptTemplate(source, variables, ends);
    return chat;
  }

private:
  /// Empty if the file is not there.
  json::Object objectIn(StringRef path) const {
    if (!files.contains(path))
      return {};
    return readingFile(files, path,
                       [](const Bytes &content) { return parseObject(content.str()); });
  }

  StringRef special(StringRef name) const {
    for (const json::Object *place : {&settings, &specials}) {
      const json::Object *token = place->getObject(name);
      if (std::optional<StringRef> content =
              token ? token->getString("content") : place->getString(name))
        return *content;
    }
    return "";
  }

  bool stepMentions(StringRef step, StringRef word) const {
    const json::Value *value = tokenizer.get(step);
    return value && StringRef(text(*value)).contains(word);
  }
  bool marksFirstWord() const {
    return stepMentions("pre_tokenizer", "\"Metaspace\"") ||
           stepMentions("normalizer", "\"Prepend\"");
  }
  bool addsStart() const {
    return settings.getBoolean("add_bos_token")
        .value_or(stepMentions("post_processor", text("\"single\":[{\"SpecialToken\":{\"id\":",
                                                      json::Value(special("bos_token")))));
  }

  std::optional<std::string> ownTemplate() const {
    if (files.contains("chat_template.jinja")) {
      std::string content = files.read("chat_template.jinja").str().str();
      require(json::isUTF8(content), "'chat_template.jinja' is not UTF-8");
      return content;
    }
    json::Object apart = objectIn("chat_template.json");
    for (const json::Object *place : {&settings, &std::as_const(apart)}) {
      if (std::optional<StringRef> content = place->getString("chat_template"))
        return content->str();
      if (const json::Array *several = place->getArray("chat_template"))
        for (const json::Value &item : *several)
          if (const json::Object *one = item.getAsObject();
              one && one->getString("name") == "default")
            return one->getString("template").value_or("").str();
    }
    return std::nullopt;
  }

  Ints stopTokens(StringRef promptTemplate) const {
    Ints ids = tokenIds(generation.get("eos_token_id"));
    ids.append(model.stopTokens);
    // Some models list only the end of a text, and not that of a turn.
    for (StringRef end : {special("eos_token"), StringRef("<|im_end|>"), StringRef("<|eot_id|>"),
                          StringRef("<|end|>"), StringRef("<end_of_turn>")})
      if (idOf.contains(end) && (end == special("eos_token") || promptTemplate.contains(end)))
        ids.push_back(idOf.at(end));
    llvm::erase_if(ids, [&](int64_t id) { return id >= model.vocabulary; });
    llvm::sort(ids);
    ids.erase(llvm::unique(ids), ids.end());
    require(!ids.empty(),
            "no file of the model gives an 'eos_token_id' within its vocabulary, so a "
            "reply would never end");
    return ids;
  }

  std::optional<tflite::ChatSettings::Sampler> sampler() const {
    constexpr double defaultTopK = 50, hottest = 100;
    if (generation.getBoolean("do_sample") != true)
      return std::nullopt;
    auto all = static_cast<double>(model.vocabulary);
    double topK = generation.getNumber("top_k").value_or(defaultTopK);
    return {{static_cast<int64_t>(topK < 1 ? all : std::min(topK, all)),
             static_cast<float>(std::clamp(generation.getNumber("top_p").value_or(1), 0.0, 1.0)),
             static_cast<float>(
                 std::clamp(generation.getNumber("temperature").value_or(1), 0.0, hottest))}};
  }

  const ModelFiles &files;
  const Architecture &model;
  json::Object tokenizer, settings, specials, generation;
  llvm::StringMap<int64_t> idOf;
};

} // namespace

tflite::Bundle readChat(const ModelFiles &files, const Architecture &model, int64_t context) {
  ChatReader reader(files, model);
  tflite::Section tokenizer = reader.tokenizerSection();
  return {{reader.chat(context).section(), tokenizer, tflite::Section::ofDecoder({})}};
}

} // namespace graphkiln::decoder
