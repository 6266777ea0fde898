#include "driver/LanguageConversion.h"

#include "import/decoder/Chat.h"
#include "language/FileCheck.h"
#include "language/Session.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "report/Account.h"
#include "report/DescribeLanguage.h"
#include "runtime/Arrange.h"
#include "support/Job.h"

#include "llvm/Support/FormatVariadic.h"

namespace graphkiln {
namespace {

using decoder::Decoder;

/// What the flags leave open stays as the module has it.
SourceOptions withSizesOf(ModuleOp module, SourceOptions options) {
  Ints prefills;
  int64_t context = 0;
  for (FuncOp function : lite::entryFunctions(module)) {
    for (auto [i, input] : llvm::enumerate(function.getArguments())) {
      lite::Shape shape = lite::shapeOf(input);
      if (lite::inputName(function, i) != "mask" || !shape.isStatic() || shape.rank() != 4)
        continue;
      context = shape.sizes()[3];
      if (lite::signatureOf(function) != "decode")
        prefills.push_back(shape.sizes()[2]);
    }
  }
  require(context > 0 && context <= longestContext, "the model's 'mask' is damaged");
  options.context = options.context.value_or(context);
  llvm::erase_if(prefills, [&](int64_t length) { return length < 1 || length > options.context; });
  if (options.prefills.empty())
    options.prefills = prefills;
  return options;
}

/// Beyond this, a model no longer says what it did.
void refuseRuined(const language::Divergence &divergence, const quantize::Options &options) {
  constexpr double mostDivergence = 1;
  if (options.guarding == quantize::Guarding::Repair && !(divergence.kl <= mostDivergence))
    throwError(ErrorKind::Check,
               llvm::formatv("quantised, the model has a KL divergence of {0:F2} from float\n"
                             "give it more bits; --no-repair writes the file anyway",
                             divergence.kl));
}

Conversion convertDecoder(const Decoder &original, decoder::GraphOptions shape, StringRef format,
                          const ConvertOptions &options) {
  const runtime::Target &target = options.target;
  const quantize::Request &request = options.quantization;
  std::optional<language::Quantized> quantized;
  if (request.options)
    quantized = language::quantizeDecoder(original, request, shape.context);
  if (quantized)
    refuseRuined(quantized->divergence, *request.options);
  const Decoder &model = quantized ? quantized->model : original;

  Conversion conversion;
  OwnedModule &module = conversion.module;
  shape.branches = options.optimizes;
  shape.keepsFloat16 = quantized.has_value();
  {
    Phase phase("build");
    module = decoder::buildGraph(*conversion.context, model, shape);
  }
  runtime::fitOrRefuse(*module, target, options.optimizes, /*integerOnly=*/false);
  runtime::Partitions partitions = runtime::arrangeForDelegate(*module, target, options.optimizes);
  {
    Phase phase("serialize");
    conversion.image = tflite::serialize(*module);
  }
  check::Verdict verdict = language::checkFile(*conversion.context, conversion.image, original,
                                               model, shape, options.check);

  describeFile(conversion, *module, format, conversion.image.size());
  describeDecoder(conversion, model, shape.context);
  conversion.report["target"] = runtime::deviceNames[static_cast<size_t>(target.device)];
  if (options.listsRewrites)
    describeStats(conversion);
  if (quantized)
    describeQuantizedDecoder(conversion, *quantized, *request.options);
  // Cache updates and branches are left out of XNNPACK by design, and need no lines.
  size_t lines = conversion.summary.size();
  describePartitions(conversion, *module, partitions);
  conversion.summary.resize(lines);
  describeCheck(conversion, verdict);
  return conversion;
}

void checkLanguageFlags(const ConvertOptions &options) {
  if (auto device = options.target.device; device != runtime::Device::Cpu)
    usageError("a language model is built for the CPU, not for --target ",
               runtime::deviceNames[static_cast<size_t>(device)]);
  if (!options.quantizedInputs.empty())
    usageError("--quantized-input does not apply to a language model");
  language::checkRequest(options.quantization);
}

Conversion convertFolder(const Source &source, const ConvertOptions &options,
                         tflite::Bundle &bundle) {
  checkLanguageFlags(options);
  std::optional<Phase> phase(std::in_place, "import");
  Decoder model = decoder::readFolder(source);
  decoder::GraphOptions shape = decoder::graphOptions(model, options.source);
  if (options.makesBundle)
    bundle = decoder::readChat(*source.files, model, shape.context);
  phase.reset();
  return convertDecoder(model, shape, source.format->name, options);
}

/// As a .tflite file. Seeded masks and caches say nothing of a language model, so where its ports
/// are the usual ones, it is judged on text instead.
Conversion convertOtherDecoder(const Source &source, const check::File &original,
                               ConvertOptions options) {
  if (options.source.context || !options.source.prefills.empty())
    usageError(
        "--context and --prefill need a Hugging Face folder, or a bundle that graphkiln made, "
        "which must be in float unless it is quantised anew");
  options.makesBundle = false;
  options.destination.reset();
  options.reports.clear();
  std::optional<quantize::Options> asked = options.quantization.options;
  if (!asked || asked->hasBound() || !language::Session::canDecode(*original.module))
    return convert(source, options);
  checkLanguageFlags(options);
  if (!options.quantization.calibration.empty() || !options.quantization.evaluation.empty())
    usageError("--calibration and --evaluation need a Hugging Face folder, or a bundle that "
               "graphkiln made");
  options.quantization.options->guarding = quantize::Guarding::Off;
  Conversion conversion = convert(source, options);
  conversion.image.pieces = {conversion.image.joined()};
  check::File file = check::readBack(*conversion.context, conversion.image.pieces.front());
  require(language::Session::canDecode(*file.module), "the result has lost its signature 'decode'");
  language::Divergence divergence =
      language::divergenceOfFiles(original, file, options.check.litert);
  refuseRuined(divergence, *asked);
  describeDivergence(conversion, divergence, true);
  return conversion;
}

/// One that graphkiln made is built anew.
Conversion convertBundle(const Source &source, const ConvertOptions &options,
                         tflite::Bundle &bundle) {
  bundle = tflite::readBundle(source);
  Source inner = tflite::decoderOf(source, bundle);
  std::unique_ptr<MLIRContext> context = lite::makeContext();
  OwnedModule module = importSource(*context, inner, {});
  std::optional<Decoder> model =
      decoder::recoverDecoder(*module, options.quantization.options.has_value());
  if (!model) {
    Conversion conversion =
        convertOtherDecoder(inner, {inner.content(), std::move(module)}, options);
    conversion.report["source_format"] = source.format->name;
    return conversion;
  }
  checkLanguageFlags(options);
  decoder::GraphOptions shape = decoder::graphOptions(*model, withSizesOf(*module, options.source));
  if (tflite::Section *chat = bundle.find(tflite::Section::Chat))
    tflite::ChatSettings::setMostTokens(*chat, shape.context);
  return convertDecoder(*model, shape, source.format->name, options);
}

} // namespace

bool isLanguageModel(const Source &source, const ConvertOptions &options) {
  bool isOne = source.is(decoder::frontEnd) || source.is(tflite::bundleFrontEnd);
  if (options.makesBundle && !isOne)
    usageError("a bundle can be made only of ", titlesOfFrontEnds(Format::HasContext));
  return isOne;
}

Conversion convertLanguageModel(const Source &source, const ConvertOptions &options) {
  size_t earlierWarnings = currentJob().warnings.size();
  checkApplies(options.source, source);
  if (options.app.labels || options.app.normalizesInside)
    usageError("--labels and --normalize-inside do not apply to a language model");
  tflite::Bundle bundle;
  Conversion conversion = source.is(decoder::frontEnd) ? convertFolder(source, options, bundle)
                                                       : convertBundle(source, options, bundle);
  if (options.makesBundle) {
    bundle.decoder().content = conversion.image;
    conversion.image = bundle.write();
    describeBundle(conversion, bundle, conversion.image.size());
  }
  describeWarnings(conversion, earlierWarnings);
  llvm::append_range(conversion.sideFiles, renderReports(options.reports, *conversion.module,
                                                         options.target.device, conversion.report));
  return conversion;
}

} // namespace graphkiln
