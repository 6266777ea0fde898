#include "import/decoder/Architecture.h"

#include <cmath>

namespace graphkiln::decoder {
namespace {

constexpr int64_t mostLayers = 1024;
constexpr int64_t longestHead = 4096;

/// Which layers see only a window of the text, where `layer_types` does not say.
enum class Windows : uint8_t { None, All, UpperLayers, AllButEachNth, UnturnedLayers };

/// The numbers are what `transformers` takes where the file is silent; 0 follows from others.
struct Family {
  StringRef type, className;
  unsigned traits = 0;
  Windows windows = Windows::None;
  int64_t window = 0, positions, heads = 32, keyHeads = 0, headSize = 0, vocabulary;
  double epsilon = 1e-6, base = 1e4;
};

constexpr Family families[] = {
    {.type = "llama", .className = "Llama", .positions = 2048, .vocabulary = 32000},
    {"mistral", "Mistral", 0, Windows::All, 4096, 131072, 32, 8, 0, 32000},
    {"qwen2", "Qwen2", QueryKeyValueBiases, Windows::UpperLayers, 4096, 32768, 32, 32, 0, 151936},
    {"qwen3", "Qwen3", QueryKeyNorms, Windows::UpperLayers, 4096, 32768, 32, 32, 128, 151936},
    {"gemma3_text", "Gemma3", QueryKeyNorms | GemmaNorms | TiedByDefault, Windows::AllButEachNth,
     4096, 131072, 8, 4, 256, 262208, 1e-6, 1e6},
    {"phi3", "Phi3", JoinedMatrices | PartialRotation, Windows::All, 0, 4096, 32, 0, 0, 32064,
     1e-5},
    {"smollm3", "SmolLM3", TiedByDefault, Windows::UnturnedLayers, 0, 32768, 16, 4, 0, 128256, 1e-6,
     2e6}};

const Family &familyOf(StringRef type) {
  std::vector<std::string> known;
  for (const Family &family : families) {
    if (family.type == type)
      return family;
    known.push_back(family.type.str());
  }
  unsupported("the architecture ", quote(type), " is not supported\nlanguage models may be ",
              quoteList(known), "; export any other model to ONNX");
}

/// The same layers also serve classifiers and encoders.
void requireCausalClass(Fields &config, StringRef wanted) {
  const json::Value *classes = config.find("architectures");
  if (!classes || !classes->getAsArray())
    return;
  for (const json::Value &name : *classes->getAsArray())
    if (StringRef given = name.getAsString().value_or(""); !given.equals_insensitive(wanted))
      unsupported("the architecture ", quote(given), " is not supported, only ", quote(wanted));
}

Gate readGate(Fields &config, bool isGemma) {
  StringRef key = isGemma ? "hidden_activation" : "hidden_act";
  StringRef name = config.string(key, isGemma ? "gelu_pytorch_tanh" : "silu");
  // Gemma's files may have both, and it ignores this one.
  config.find("hidden_act");
  if (name == "silu" || name == "swish")
    return Gate::Silu;
  if (name == "gelu_pytorch_tanh" || name == "gelu_new")
    return Gate::GeluTanh;
  if (name != "gelu")
    unsupported("the ", key, ' ', quote(name), " is not supported");
  return Gate::Gelu;
}

void readRotations(Architecture &model, Fields &config, const Family &family) {
  const json::Object *scaling = config.nested("rope_scaling");
  const json::Object *parameters = config.nested("rope_parameters");
  double base = config.positive("rope_theta", family.base);
  if (!model.has(GemmaNorms)) {
    model.rotations = {readRotation(model, config, scaling ? scaling : parameters, base), {}};
    return;
  }
  json::Object none;
  Fields kinds(parameters ? *parameters : none);
  const json::Object *full = kinds.nested("full_attention");
  require(!full || !scaling, "'rope_scaling' and 'rope_parameters' are both given");
  model.rotations = {readRotation(model, config, full ? full : scaling, base),
                     readRotation(model, config, kinds.nested("sliding_attention"),
                                  config.positive("rope_local_base_freq", 1e4))};
  if (!kinds.unread().empty())
    unsupported("'rope_parameters' has the unknown setting ", quoteList(kinds.unread()));
}

bool isUnturned(Fields &config, int64_t layer, int64_t count) {
  int64_t interval = config.size("no_rope_layer_interval", 4);
  const json::Array *turns = config.list("no_rope_layers", count);
  return turns ? (*turns)[layer].getAsNumber() == 0.0 : (layer + 1) % interval == 0;
}

void readLayers(Architecture &model, Fields &config, const Family &family) {
  using enum Windows;
  int64_t count = config.size("num_hidden_layers", {}, mostLayers);
  bool isSwitched = family.windows == UpperLayers || family.windows == UnturnedLayers;
  int64_t window = 0;
  if (isSwitched && !config.flag("use_sliding_window"))
    config.find("sliding_window");
  else if (family.windows != None)
    window = config.size("sliding_window", config.mentions("sliding_window") ? 0 : family.window);
  const json::Value *upper = config.find("max_window_layers");
  double firstUpper = upper ? upper->getAsNumber().value_or(0) : 28;
  const json::Array *types = config.list("layer_types", count);
  for (int64_t i = 0; i < count; ++i) {
    bool unturned = family.windows == UnturnedLayers && isUnturned(config, i, count);
    bool slides = family.windows == All || unturned ||
                  (family.windows == UpperLayers && static_cast<double>(i) >= firstUpper) ||
                  (family.windows == AllButEachNth &&
                   (i + 1) % config.size("sliding_window_pattern", 6) != 0);
    if (types) {
      StringRef type = (*types)[i].getAsString().value_or("");
      bool isSliding = type == "sliding_attention";
      bool isFixed = family.windows == None || family.windows == All;
      if ((!isSliding && type != "full_attention") || (isFixed && isSliding != (window != 0)))
        unsupported("'layer_types' has ", quote(type), ", which ", quote(model.name),
                    " does not support here");
      slides = isSliding;
    }
    bool isSecond = unturned || (slides && model.has(GemmaNorms));
    model.layers.push_back({slides ? window : 0, isSecond ? 1U : 0U});
  }
}

void readTokens(Architecture &model, const json::Object &config) {
  constexpr int64_t gemmaStart = 2;
  Ints starts = tokenIds(config.get("bos_token_id"));
  if (model.has(GemmaNorms) && !model.startToken)
    starts.push_back(gemmaStart);
  if (!starts.empty() && starts.front() < model.vocabulary)
    model.startToken = starts.front();
  model.stopTokens.append(tokenIds(config.get("eos_token_id")));
}

/// Files collect notes from the tools that they pass through. Those are no numbers, and do not
/// speak of arithmetic.
bool mayChangeArithmetic(StringRef key, const json::Value &value) {
  auto any = [&](StringRef words, function_ref<bool(StringRef)> matches) {
    return llvm::any_of(llvm::split(words, ' '), matches);
  };
  bool isIdle =
      key.starts_with('_') ||
      any("token_id dropout pdrop version dtype implementation _penalty no_repeat_ngram_size",
          [&](StringRef end) { return key.ends_with(end); }) ||
      any("initializer_range pretraining_tp full_attn_mod interpolate_factor output_attentions "
          "max_length min_length seq_length max_sequence_length model_max_length temperature top_k "
          "top_p typical_p num_beams num_beam_groups num_return_sequences chunk_size_feed_forward",
          [&](StringRef word) { return key == word; });
  return !isIdle &&
         (value.getAsNumber() ||
          any("scal multipl cap clip norm rope rotary bias window attn attention expert _act "
              "activ parallel sink alibi quant logit embed residual layer causal",
              [&](StringRef word) { return key.contains(word); }));
}

void refuseUnknown(Fields &config, const json::Object &object) {
  std::vector<std::string> keys = config.unread();
  llvm::erase_if(keys, [&](StringRef key) { return !mayChangeArithmetic(key, *object.get(key)); });
  if (!keys.empty())
    unsupported("the setting ", quoteList(keys), " is not supported, and may change the arithmetic",
                "\nif the model ignores it, remove it");
}

Architecture readDecoder(const json::Object &object, const Family &family) {
  Fields config(object);
  requireCausalClass(config, text(family.className, "ForCausalLM"));
  Architecture model{family.type.str(), family.traits};
  bool isGemma = model.has(GemmaNorms);
  model.vocabulary = config.size("vocab_size", family.vocabulary);
  model.hidden = config.size("hidden_size");
  model.inner = config.size("intermediate_size");
  model.heads = config.size("num_attention_heads", family.heads, longestHead);
  bool hasOwnDefault = family.keyHeads != 0 && !config.mentions("num_key_value_heads");
  model.keyHeads =
      config.size("num_key_value_heads", hasOwnDefault ? family.keyHeads : model.heads);
  require(model.heads % model.keyHeads == 0, model.heads, " heads cannot share ", model.keyHeads,
          " heads of keys and values");
  model.headSize = config.size(
      "head_dim", family.headSize != 0 ? family.headSize : model.hidden / model.heads, longestHead);
  require(model.headSize >= 2 && model.headSize <= longestHead, "a head cannot have the size ",
          model.headSize);
  model.positions = config.size("max_position_embeddings", family.positions, INT32_MAX);
  model.epsilon = static_cast<float>(config.positive("rms_norm_eps", family.epsilon));
  model.queryScale =
      static_cast<float>(1 / std::sqrt(isGemma ? config.positive("query_pre_attn_scalar", 256)
                                               : static_cast<double>(model.headSize)));
  if (isGemma)
    model.logitCap = static_cast<float>(config.positive("final_logit_softcapping", 0));
  model.gate = readGate(config, isGemma);
  model.hasAttentionBiases = !model.has(QueryKeyValueBiases) && config.flag("attention_bias");
  config.find("attention_bias");
  model.hasFeedForwardBiases = config.flag("mlp_bias");
  model.isTied = config.flag("tie_word_embeddings", model.has(TiedByDefault));
  readRotations(model, config, family);
  readLayers(model, config, family);
  readTokens(model, object);
  refuseUnknown(config, object);
  return model;
}

} // namespace

Architecture readArchitecture(const json::Object &object) {
  Fields config(object);
  StringRef type = config.string("model_type");
  require(!type.empty(), "it has no 'model_type', so it is not a Hugging Face model");
  const Family &family = familyOf(type == "gemma3" ? "gemma3_text" : type);
  if (config.find("quantization_config"))
    unsupported("the checkpoint is quantised ('quantization_config')\nconvert the float one");
  if (type != "gemma3")
    return readDecoder(object, family);
  requireCausalClass(config, "Gemma3ForConditionalGeneration");
  const json::Object *part = config.nested("text_config");
  require(part != nullptr, "'text_config' is missing");
  Architecture model = readDecoder(*part, family);
  model.isPart = true;
  readTokens(model, object);
  return model;
}

} // namespace graphkiln::decoder
