#include "lite/Functions.h"
#include "quantize/guard/Guard.h"
#include "report/Account.h"

namespace graphkiln {
namespace {

namespace json = llvm::json;
using quantize::LayerReport;
using quantize::Measurement;
using quantize::Precision;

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
    result[layer.precision < Precision::Float16 ? text(nameOf(layer.precision), "_because")
                                                : "float_because"] = layer.reason;
  return result;
}

json::Value describeOutputNoise(const quantize::OutputNoise &output) {
  json::Object result{{"signature", jsonText(output.signature)},
                      {"name", jsonText(output.name)},
                      {"sqnr_db", rounded(output.noise().literalSqnr())}};
  if (output.noise().agreement())
    result["agreement"] = rounded(output.noise().agreement());
  if (!output.isJudged)
    result["is_cache"] = true;
  if (output.parts.size() > 1)
    result["parts"] =
        json::Array(llvm::map_range(output.parts, [](const auto &part) -> json::Value {
          return json::Object{{"channels", part.channels}, {"sqnr_db", rounded(part.noise.sqnr())}};
        }));
  return result;
}

void describeMeasurement(const Measurement &measurement, json::Object &report) {
  report["outputs"] = json::Array(llvm::map_range(measurement.outputs, describeOutputNoise));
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

std::string summarizeNoise(const Measurement &measurement) {
  std::string line;
  if (const quantize::OutputNoise *worst = measurement.worstOutput())
    line = text(worst->noise().agreement() ? "" : "SQNR ", quantize::formatNoise(worst->noise()),
                measurement.outputs.size() > 1 || worst->parts.size() > 1
                    ? text(" at worst (", quantize::describeWorstPart(*worst), ")")
                    : "");
  if (measurement.accuracy)
    line += text(", ", quantize::formatAccuracy(*measurement.accuracy), ",");
  return line;
}

/// Those that were to have integer activations, and have not.
std::string listWideOps(ArrayRef<LayerReport> layers, bool withFloatWeights) {
  return listLayers(layers, [&](const LayerReport &layer) {
    bool isListed =
        !layer.reason.empty() && withFloatWeights == (layer.precision >= Precision::Float16);
    return isListed ? StringRef(quote(layer.op)).trim('\'').str() : "";
  });
}

} // namespace

void describeQuantization(Account &account, ModuleOp module, const quantize::Request &request,
                          const quantize::Quantization &quantization) {
  if (!request.options && !quantization.isTrained)
    return;
  const quantize::Result &result = quantization.result;
  auto add = [&](StringRef label, std::string line) {
    if (!line.empty())
      account.summary.emplace_back(label, std::move(line));
  };
  StringRef mode = request.options ? nameOf(request.options->precision) : "trained";
  json::Object report{{"mode", mode},
                      {"layers", json::Array(llvm::map_range(result.layers, describeLayer))}};
  if (request.options)
    report["calibration_samples"] = result.calibrationSamples;
  add("quantized",
      !request.options ? "with the model's own ranges"
      : result.calibrationSamples == 0
          ? mode.str()
          : text(mode, ", calibrated on ", counted(result.calibrationSamples, "sample")));
  add("in float", listWideOps(result.layers, true));
  add("dynamic", listWideOps(result.layers, false));
  add("raised", listLayers(result.layers, [](const LayerReport &layer) {
        return layer.wasRaised ? nameOf(layer.precision).str() : "";
      }));
  if (result.wasSlow) {
    report["raised_for_speed"] = true;
    add("xnnpack", "lacks some ops in int8, which are raised for speed; --integer-only keeps them");
  }
  if (result.poorStart && result.poorStart->worstOutput()) {
    report["plain_sqnr_db"] = rounded(result.poorStart->worstOutput()->noise().sqnr());
    add("unraised", StringRef(summarizeNoise(*result.poorStart)).rtrim(',').str());
  }
  if (result.measurement) {
    const quantize::Data &data = quantization.data;
    describeMeasurement(*result.measurement, report);
    report["seeded"] = result.isSeeded;
    if (data.evaluation.empty())
      report["held_out"] = describeHeldOut(module, data.calibration, result.measured);
    StringRef kind = result.isSeeded            ? "seeded input"
                     : !data.evaluation.empty() ? "evaluation sample"
                     : !result.isHeldOut        ? "calibration sample"
                                                : "held-out sample";
    add("error", text(summarizeNoise(*result.measurement), " on ",
                      counted(result.measurement->samples, kind)));
  }
  account.report["quantization"] = std::move(report);
}

} // namespace graphkiln
