#include "driver/Conversion.h"
#include "driver/Describe.h"
#include "driver/QuantizeFlags.h"
#include "lite/Functions.h"
#include "quantize/Ports.h"
#include "quantize/Quantizer.h"
#include "quantize/TrainedRanges.h"
#include "quantize/guard/Warnings.h"

namespace graphkiln {
namespace {

namespace json = llvm::json;
using quantize::LayerReport;
using quantize::Measurement;

/// To two decimals, or null.
json::Value rounded(std::optional<double> number) {
  return number ? json::Value(std::round(*number * 100) / 100) : nullptr;
}

json::Value describeLayer(const LayerReport &layer) {
  json::Object result{
      {"name", jsonText(layer.name)},         {"op", jsonText(layer.op)},
      {"precision", nameOf(layer.precision)}, {"raised", layer.wasRaised},
      {"sqnr_db", rounded(layer.sqnr)},       {"own_sqnr_db", rounded(layer.ownSqnr)}};
  if (!layer.reason.empty())
    result["float_because"] = layer.reason;
  return result;
}

void describeMeasurement(const Measurement &measurement, json::Object &report) {
  json::Array outputs;
  for (const quantize::OutputNoise &output : measurement.outputs)
    outputs.push_back(json::Object{{"signature", jsonText(output.signature)},
                                   {"name", jsonText(output.name)},
                                   {"sqnr_db", rounded(output.noise.sqnr())}});
  report["outputs"] = std::move(outputs);
  report["measured_samples"] = measurement.samples;
  if (measurement.accuracy) {
    report["top1"] = rounded(measurement.accuracy->ofQuantized);
    report["float_top1"] = rounded(measurement.accuracy->ofFloat);
  }
}

/// The position of each held-out example among the calibration samples of its signature.
json::Array describeHeldOut(ModuleOp module, ArrayRef<quantize::Example> all,
                            ArrayRef<quantize::Example> heldOut) {
  SmallVector<FuncOp> entries = lite::entryFunctions(module);
  std::map<unsigned, int64_t> seen;
  json::Array positions;
  for (const quantize::Example &example : all) {
    int64_t position = seen[example.entry]++;
    if (!heldOut.empty() && heldOut.front() == example) {
      positions.push_back(
          json::Object{{"signature", jsonText(lite::signatureOf(entries[example.entry]))},
                       {"sample", position}});
      heldOut = heldOut.drop_front();
    }
  }
  return positions;
}

/// `'a' (SIN), 'b' (COS) and 3 more`, for the layers that `note` has something to say of.
std::string listLayers(ArrayRef<LayerReport> layers,
                       function_ref<std::string(const LayerReport &)> note) {
  constexpr size_t mostNamed = 4;
  std::string list;
  size_t count = 0;
  for (const LayerReport &layer : layers)
    if (std::string remark = note(layer); !remark.empty() && ++count <= mostNamed)
      list += text(count == 1 ? "" : ", ", quote(layer.name), " (", remark, ")");
  return count > mostNamed ? text(list, " and ", count - mostNamed, " more") : list;
}

std::string summarizeError(const Measurement &measurement, StringRef kindOfSample) {
  std::string line;
  if (const quantize::OutputNoise *worst = measurement.worstOutput())
    line = text("SQNR ", quantize::formatDecibels(worst->noise.sqnr()),
                measurement.outputs.size() > 1 ? text(" at worst (", quote(worst->name), ")") : "");
  if (measurement.accuracy)
    line += text(", ", quantize::formatAccuracy(*measurement.accuracy), ",");
  return text(line, " on ", counted(measurement.samples, kindOfSample));
}

std::string listFloatOps(ArrayRef<LayerReport> layers) {
  return listLayers(layers, [](const LayerReport &layer) {
    return layer.reason.empty() ? "" : StringRef(quote(layer.op)).trim('\'').str();
  });
}

void describeTrained(Conversion &conversion, bool integerOnly) {
  std::vector<LayerReport> layers = quantize::describeFloatOps(*conversion.module, integerOnly);
  conversion.report["quantization"] = json::Object{
      {"mode", "trained"}, {"layers", json::Array(llvm::map_range(layers, describeLayer))}};
  conversion.summary.emplace_back("quantized", "with the model's own ranges");
  if (!layers.empty())
    conversion.summary.emplace_back("in float", listFloatOps(layers));
}

class QuantizeStage : public Stage {
public:
  explicit QuantizeStage(const Settings &settings)
      : options(quantizeOptions(settings)), ports(portTypes(settings)),
        images(imageOptions(settings)) {}

  void quantize(Conversion &conversion) override {
    const Settings &settings = conversion.settings;
    bool integerOnly = settings.isOn("integer-only");
    bool isCalibrated = options || settings.has("save-statistics");
    bool wantsIntegers = integerOnly || ports.output.value_or(DType::Float32) != DType::Float32;
    // A .tflite file already says which of its ops are integer, and must compute the same bits.
    bool keepsOps =
        conversion.source.format == SourceFormat::Tflite && !isCalibrated && !wantsIntegers;
    bool isTrained = !keepsOps && quantize::fuseTrainedRanges(*conversion.module,
                                                              wantsIntegers && !isCalibrated);
    if (isCalibrated)
      calibrateAndQuantize(conversion);
    if (!options && (isTrained || integerOnly))
      describeTrained(conversion, integerOnly);
    quantize::setPortTypes(*conversion.module, ports);
  }

private:
  void calibrateAndQuantize(Conversion &conversion) const {
    using quantize::Labels;
    const Settings &settings = conversion.settings;
    quantize::SampleFiles calibration(*conversion.module, settings.all("calibration"), images,
                                      Labels::Ignored);
    quantize::SampleFiles evaluation(*conversion.module, settings.all("evaluation"), images,
                                     settings.has("max-drop") ? Labels::Required
                                                              : Labels::IfIntegers);
    quantize::Data data{calibration.examples(), evaluation.examples()};
    for (const std::string &path : settings.all("statistics"))
      data.statistics.emplace_back(path, Bytes::mapFile(path));
    SharedStatistics *shared = conversion.sharedStatistics;
    if (shared && shared->content)
      data.statistics.emplace_back("the cached statistics", *shared->content);
    std::optional<std::string> statisticsPath = settings.string("save-statistics");
    bool fillsShared = shared && !shared->content;
    data.wantsStatistics = statisticsPath || fillsShared;

    if (!options) {
      conversion.sideFiles.emplace_back(*statisticsPath,
                                        quantize::collectStatistics(*conversion.module, data));
      return;
    }

    quantize::Result result = quantize::quantizeModule(*conversion.module, *options, data);

    if (fillsShared)
      shared->content = Bytes::copyOf(result.statistics);
    if (statisticsPath)
      conversion.sideFiles.emplace_back(*statisticsPath, std::move(result.statistics));
    conversion.report["quantization"] = describe(result, data);
    summarize(result, data, conversion.summary);
    conversion.module = std::move(result.module);
  }

  json::Object describe(const quantize::Result &result, const quantize::Data &data) const {
    json::Object report{{"mode", nameOf(options->precision)},
                        {"calibration_samples", result.calibrationSamples},
                        {"layers", json::Array(llvm::map_range(result.layers, describeLayer))}};
    if (result.measurement)
      describeMeasurement(*result.measurement, report);
    if (result.measurement && data.evaluation.empty())
      report["held_out"] = describeHeldOut(*result.module, data.calibration, result.measured);
    return report;
  }

  void summarize(const quantize::Result &result, const quantize::Data &data,
                 SummaryLines &lines) const {
    auto add = [&](StringRef label, std::string line) {
      if (!line.empty())
        lines.emplace_back(label, std::move(line));
    };
    add("quantized",
        text(nameOf(options->precision),
             result.calibrationSamples == 0
                 ? ""
                 : text(", calibrated on ", counted(result.calibrationSamples, "sample"))));
    add("in float", listFloatOps(result.layers));
    add("raised", listLayers(result.layers, [](const LayerReport &layer) {
          return layer.wasRaised ? nameOf(layer.precision).str() : "";
        }));
    if (result.measurement)
      add("error",
          summarizeError(*result.measurement, !data.evaluation.empty() ? "evaluation sample"
                                              : !result.isHeldOut      ? "calibration sample"
                                                                       : "held-out sample"));
  }

  std::optional<quantize::Options> options;
  quantize::PortTypes ports;
  quantize::ImageOptions images;
};

const StageDefinition definition(StageDefinition::Position::Quantize, quantizeFlags(),
                                 [](const Settings &settings) -> std::unique_ptr<Stage> {
                                   return std::make_unique<QuantizeStage>(settings);
                                 });

} // namespace
} // namespace graphkiln
