#include "driver/Options.h"

#include "runtime/faults/IntegerKernels.h"

#include "llvm/ADT/StringExtras.h"

namespace graphkiln {
namespace {

using quantize::Options;
using quantize::Precision;

quantize::Override parseOverride(StringRef given) {
  auto [pattern, name] = given.rsplit('=');
  const auto *found = llvm::find(quantize::precisionNames, name);
  if (found == quantize::precisionNames.end())
    usageError("--layer-precision takes PATTERN=", llvm::join(quantize::precisionNames, "|"),
               ", not ", quote(given));
  auto spelling = std::make_shared<const std::string>(pattern);
  llvm::Expected<llvm::GlobPattern> glob = llvm::GlobPattern::create(*spelling);
  if (!glob)
    usageError("the pattern ", quote(pattern), " is malformed: ", llvm::toString(glob.takeError()));
  return {spelling, std::move(*glob),
          static_cast<Precision>(found - quantize::precisionNames.begin())};
}

quantize::Methods parseMethods(const Settings &settings) {
  quantize::Methods methods;
  for (const std::string &name : settings.all("disable-method")) {
    if (name == "ranges")
      methods.errorRanges = false;
    else if (name == "bias-correction")
      methods.biasCorrection = false;
    else if (name == "equalization")
      methods.equalization = false;
    else if (name == "smoothing")
      methods.smoothing = false;
    else if (name == "wide-residuals")
      methods.wideResiduals = false;
    else if (name == "gptq")
      methods.compensation = false;
    else
      usageError("--disable-method takes ranges, bias-correction, equalization, smoothing, ",
                 "wide-residuals or gptq, not ", quote(name));
  }
  return methods;
}

void checkData(const Settings &settings, const Options &options) {
  bool isCalibrated = settings.has("calibration") || settings.has("statistics");
  if (quantize::hasIntegerActivations(options.precision) && !isCalibrated)
    usageError("--quantize ", nameOf(options.precision), " needs --calibration\n",
               "give about 100 typical inputs, or use --quantize dynamic, which needs none");

  if (options.maxDrop && !settings.has("evaluation"))
    usageError("--max-drop needs --evaluation");
  if (options.minSqnr && !settings.has("calibration") && !settings.has("evaluation"))
    usageError("--min-sqnr needs --calibration or --evaluation");
  if (options.maxDrop.value_or(0) < 0)
    usageError("--max-drop cannot be negative");
  for (const quantize::Override &override : options.overrides)
    if (quantize::hasIntegerActivations(override.precision) && !isCalibrated)
      usageError("a layer in ", nameOf(override.precision), " needs --calibration");
}

void checkPrecisions(const Settings &settings, const Options &options) {
  if (!quantize::hasIntegerActivations(options.precision) && options.integerOnly)
    usageError("--integer-only needs --quantize int8 or int16");
  if (!quantize::hasIntegerActivations(options.precision) &&
      (options.inputType() != DType::Float32 || options.outputType() != DType::Float32))
    usageError("integer inputs and outputs need --quantize int8 or int16, not ",
               nameOf(options.precision));
  SmallVector<Precision> used{options.precision};
  for (const quantize::Override &override : options.overrides)
    used.push_back(override.precision);
  for (Precision precision : used)
    if (options.forMicro() && !hasIntegerActivations(precision) && precision != Precision::Float32)
      usageError("--target micro cannot run ", nameOf(precision), " weights; use int8 or int16");
  if (settings.has("block-size") && !llvm::is_contained(used, Precision::Int4))
    usageError("--block-size needs --quantize int4");
  if (options.blockSize % 32 != 0)
    usageError("--block-size must be 0 or a multiple of 32");
  lite::Release needed = options.blockSize != 0 ? runtime::int4BlocksRelease : runtime::int4Release;
  if (llvm::is_contained(used, Precision::Int4) && !options.runtimeHas(needed))
    usageError("4-bit weights ", options.blockSize != 0 ? "in blocks " : "", "need runtime ",
               needed.str(), ", not ", options.target.runtime->str());
}

/// Without `--quantize`, a model's own ranges can make it integer, and statistics can be collected.
void refuseIdleFlags(const Settings &settings) {
  for (const Flag &flag : quantizeFlags().flags) {
    StringRef name = flag.name;
    bool isGiven = flag.kind == FlagKind::Switch ? settings.isOn(name) : settings.has(name);
    bool collects = name == "calibration" || name.ends_with("statistics");
    if (isGiven && !name.ends_with("-type") && name != "integer-only" &&
        !(collects && settings.has("save-statistics")))
      usageError("--", name, " needs --quantize");
  }
}

std::optional<DType> portType(const Settings &settings, StringRef flag) {
  if (!settings.choice(flag, {"float32", "int8", "uint8", "int16"}))
    return std::nullopt;
  return dtypeNamed(*settings.string(flag));
}

quantize::PortTypes portTypes(const Settings &settings) {
  std::optional<DType> both = portType(settings, "io-type");
  std::optional<DType> input = portType(settings, "input-type");
  std::optional<DType> output = portType(settings, "output-type");
  return {input ? input : both, output ? output : both};
}

std::optional<Options> quantizeOptions(const Settings &settings, const runtime::Target &target) {
  if (settings.has("save-statistics") && !settings.has("calibration") &&
      !settings.has("statistics"))
    usageError("--save-statistics needs --calibration or --statistics");
  std::optional<size_t> mode =
      settings.choice("quantize", ArrayRef(quantize::precisionNames).drop_back());
  if (!mode) {
    refuseIdleFlags(settings);
    return std::nullopt;
  }
  Options options;
  options.precision = static_cast<Precision>(*mode);
  options.ports = portTypes(settings);
  options.target = target;
  options.integerOnly = settings.isOn("integer-only");
  options.highEffort = settings.choice("effort", {"normal", "high"}) == 1;
  options.blockSize =
      settings.integer("block-size", 0, 65536)
          .value_or(options.runtimeHas(runtime::int4BlocksRelease) ? options.blockSize : 0);
  for (const std::string &given : settings.all("layer-precision"))
    options.overrides.push_back(parseOverride(given));
  options.methods = parseMethods(settings);
  options.minSqnr = settings.number("min-sqnr");
  options.maxDrop = settings.number("max-drop");
  if (settings.isOn("no-repair")) {
    if (options.hasBound())
      usageError("--no-repair and --", options.minSqnr ? "min-sqnr" : "max-drop",
                 " contradict each other");
    options.guarding = quantize::Guarding::Warn;
  }
  checkPrecisions(settings, options);
  checkData(settings, options);
  return options;
}

} // namespace

const FlagGroup &quantizeFlags() {
  using enum FlagKind;
  static const FlagGroup group{
      "Quantisation",
      {{"quantize", Text, "fp16|dynamic|int4|int8|int16",
        "The first three shrink weights; int8 and int16 also compute with integers",
        Flag::AfterCalibration},
       {"calibration", InputPath, "DATA",
        "Typical inputs: .npz, .npy, or a folder of those or of images; repeatable",
        Flag::Repeatable},
       {"io-type", Text, "float32|int8|uint8|int16", "Of inputs and outputs. Default: float32",
        Flag::AfterCalibration},
       {"input-type", Text, "TYPE", "As --io-type, for the inputs alone", Flag::AfterCalibration},
       {"output-type", Text, "TYPE", "As --io-type, for the outputs alone", Flag::AfterCalibration},
       {"integer-only", Switch, "", "Fail rather than leave an op in float",
        Flag::AfterCalibration},
       {"min-sqnr", Number, "DB", "Raise layers until every output reaches this, or fail",
        Flag::AfterCalibration},
       {"no-repair", Switch, "",
        "Write the plain result, however poor. Default: repair under 20 dB",
        Flag::AfterCalibration},
       {"evaluation", InputPath, "DATA",
        "Samples to measure on, with labels in `y`; repeatable. Default: a part of --calibration",
        Flag::Repeatable | Flag::AfterCalibration},
       {"max-drop", Number, "POINTS", "Raise layers until top-1 drops by no more, or fail",
        Flag::AfterCalibration},
       {"layer-precision", Text, "PATTERN=PRECISION",
        "A mode of --quantize, or float32, for the layers that match; repeatable",
        Flag::Repeatable},
       {"effort", Text, "normal|high", "High also compensates the rounding of 8-bit weights",
        Flag::AfterCalibration},
       {"block-size", Number, "N", "4-bit weights that share a scale; 0 is a channel. Default: 32"},
       {"disable-method", Text, "NAME",
        "ranges, bias-correction, equalization, smoothing, wide-residuals or gptq; repeatable",
        Flag::Repeatable},
       {"save-statistics", OutputPath, "FILE",
        "Write what calibration found; also without --quantize"},
       {"statistics", InputPath, "FILE", "Take ranges from saved statistics; several are merged",
        Flag::Repeatable}}};
  return group;
}

quantize::Request quantizeRequest(const Settings &settings, const runtime::Target &target) {
  return {.options = quantizeOptions(settings, target),
          .ports = portTypes(settings),
          .integerOnly = settings.isOn("integer-only"),
          .calibration = settings.all("calibration"),
          .evaluation = settings.all("evaluation"),
          .statistics = settings.all("statistics"),
          .savedStatistics = settings.string("save-statistics"),
          .images = sampleImageOptions(settings)};
}

} // namespace graphkiln
