#include "report/DescribeLanguage.h"

#include "llvm/Support/FormatVariadic.h"

namespace graphkiln {
namespace {

std::string countedTokens(int64_t count, bool areOwn) {
  return counted(count, "token") + (areOwn ? " that the model wrote" : "");
}

} // namespace

void describeDecoder(Account &account, const decoder::Architecture &model, int64_t context) {
  account.report["language_model"] = llvm::json::Object{{"architecture", model.name},
                                                        {"layers", model.layers.size()},
                                                        {"vocabulary", model.vocabulary},
                                                        {"context", context}};
  // The ports are the same for every model, and many.
  std::string signatures;
  for (const auto &[label, line] : account.summary)
    if (label == "signature")
      signatures += text(signatures.empty() ? "" : ", ", line);
  llvm::erase_if(account.summary, [](const auto &line) {
    return llvm::is_contained({"signature", "input", "output", ""}, StringRef(line.first));
  });
  account.summary.insert(account.summary.begin(),
                         {{"model", text(model.name, ", ", counted(model.layers.size(), "layer"),
                                         ", for texts of up to ", counted(context, "token"))},
                          {"signatures", signatures}});
}

void describeQuantizedDecoder(Account &account, const language::Quantized &quantized,
                              const quantize::Options &options) {
  llvm::json::Array layers;
  std::vector<std::string> raised;
  for (const auto &[name, choice] : quantized.plan.choices) {
    layers.push_back(llvm::json::Object{
        {"name", name},
        {"op", name == quantized.model.table.name ? "EMBEDDING_LOOKUP" : "FULLY_CONNECTED"},
        {"precision", nameOf(choice.precision)},
        {"raised", choice.wasRaised},
        {"sqnr_db", nullptr},
        {"own_sqnr_db", nullptr}});
    if (choice.wasRaised)
      raised.push_back(name);
  }
  account.report["quantization"] =
      llvm::json::Object{{"mode", nameOf(options.precision)},
                         {"layers", std::move(layers)},
                         {"calibration_tokens", quantized.calibrationTokens}};
  std::string mode = nameOf(options.precision).str();
  int64_t all = quantized.calibrationTokens, own = quantized.writtenTokens;
  if (all > 0)
    mode += text(", calibrated on ", countedTokens(all, own == all),
                 own > 0 && own < all ? text(", of which the model wrote ", own) : "");
  account.summary.emplace_back("quantized", mode);
  if (!raised.empty())
    account.summary.emplace_back("raised", "to 8 bits: " + quoteList(raised, 2));
  describeDivergence(account, quantized.divergence, quantized.wroteMeasured);
}

void describeDivergence(Account &account, const language::Divergence &error, bool isOnOwnText) {
  // JSON has no infinity.
  auto finite = [](double figure) {
    return std::isfinite(figure) ? llvm::json::Value(figure) : nullptr;
  };
  llvm::json::Object &report = *account.report.getObject("quantization");
  report["measured_tokens"] = error.tokens;
  report["kl_divergence"] = finite(error.kl);
  report["perplexity"] = finite(error.perplexity);
  report["float_perplexity"] = finite(error.floatPerplexity);
  report["top1_agreement"] = error.agreement;
  account.summary.emplace_back(
      "error",
      llvm::formatv("KL divergence {0:F4}, perplexity {1:F2} against {2:F2} in float, on {3}",
                    error.kl, error.perplexity, error.floatPerplexity,
                    countedTokens(error.tokens, isOnOwnText)));
}

void describeBundle(Account &account, const tflite::Bundle &bundle, uint64_t bytes) {
  llvm::json::Array sections;
  llvm::json::Object described;
  std::string parts, chat;
  for (const tflite::Section &section : bundle.sections) {
    sections.push_back(
        llvm::json::Object{{"kind", section.kindName()}, {"bytes", section.content.size()}});
    parts += text(parts.empty() ? "" : ", ", section.kindName(), ' ',
                  formatBytes(section.content.size()));
    if (section.kind != tflite::Section::Chat)
      continue;
    auto settings = tflite::ChatSettings::of(section);
    described = llvm::json::Object{{"start_token", settings.startToken},
                                   {"stop_tokens", llvm::json::Array(settings.stopTokens)},
                                   {"max_tokens", settings.mostTokens},
                                   {"chat_template", jsonText(settings.promptTemplate)}};
    chat = text("up to ", counted(settings.mostTokens, "token"), ", stops at ", settings.stopTokens,
                settings.promptTemplate.empty() ? ", without" : ", with", " a template");
  }
  described["sections"] = std::move(sections);
  account.report["bundle"] = std::move(described);
  account.report["bytes"] = bytes;
  account.summary.emplace_back("bundle", text(formatBytes(bytes), ": ", parts));
  if (!chat.empty())
    account.summary.emplace_back("chat", chat);
}

} // namespace graphkiln
