#include "import/decoder/Decoder.h"
#include "support/Job.h"

namespace graphkiln::decoder {
namespace {

Format::Match recognizeConfig(StringRef content) {
  constexpr size_t lengthBytes = 8, longestConfig = 1 << 24;
  StringRef header = content.substr(lengthBytes, 4096);
  if (header.starts_with("{\"") && content[lengthBytes - 1] == '\0' &&
      header.contains("\"data_offsets\""))
    refuse("holds only weights\nname the folder that has it and 'config.json'");
  content.consume_front("\xEF\xBB\xBF");
  bool isConfig = content.size() < longestConfig && content.ltrim().starts_with('{') &&
                  content.contains("\"model_type\"");
  return isConfig ? Format::Match::Certain : Format::Match::No;
}

OwnedModule importFolder(MLIRContext &context, const Source &source, const SourceOptions &options) {
  Decoder model = readFolder(source);
  GraphOptions shape = graphOptions(model, options);
  return buildGraph(context, std::move(model), shape);
}

} // namespace

GraphOptions graphOptions(const Architecture &model, const SourceOptions &options) {
  constexpr int64_t defaultContext = 1024, defaultPrefill = 128;
  if (!options.signatures.empty() || !options.inputs.empty() || !options.outputs.empty() ||
      options.tfInterface)
    usageError(
        "a language model has fixed signatures and ports; --context and --prefill size them");
  int64_t longest = INT64_MAX;
  for (const Rotation &rotation : model.rotations)
    longest = std::min(longest, rotation.longestText);
  GraphOptions chosen{options.context.value_or(std::min(defaultContext, longest)),
                      options.prefills};
  if (chosen.context > longest)
    unsupported("this RoPE scaling changes its frequencies after ", longest,
                " tokens, which a cache cannot follow\ngive --context ", longest, " or less");
  if (options.context > model.positions)
    warn(text("the model was trained for texts of up to ", model.positions, " tokens"));
  if (chosen.prefills.empty())
    chosen.prefills = {std::min(defaultPrefill, chosen.context)};
  llvm::sort(chosen.prefills);
  chosen.prefills.erase(llvm::unique(chosen.prefills), chosen.prefills.end());
  if (chosen.prefills.back() > chosen.context)
    usageError("--prefill ", chosen.prefills.back(), " is longer than the context of ",
               chosen.context);
  return chosen;
}

const FrontEnd frontEnd({"hugging_face", "a Hugging Face language model", "config.json",
                         recognizeConfig, importFolder, Format::HasContext});

} // namespace graphkiln::decoder
