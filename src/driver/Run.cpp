#include "data/Feed.h"
#include "data/Numbers.h"
#include "driver/Commands.h"
#include "driver/Runnable.h"
#include "support/Job.h"

#include "llvm/Support/Format.h"

namespace graphkiln {
namespace {

const FlagGroup runResultFlags{
    "Results",
    {{"dequantize", FlagKind::Switch, "", "Give quantised outputs as the floats they stand for"}}};

/// The first few elements.
std::string previewOf(const Tensor &tensor) {
  constexpr int64_t mostShown = 6;
  if (tensor.size() == 0 || isComplex(tensor.dtype()) || tensor.dtype() == DType::Resource)
    return "";
  int64_t count = std::min(tensor.size(), mostShown);
  Tensor start(tensor.dtype(), {count},
               tensor.bytes().slice(0, count * elementSize(tensor.dtype())));
  std::string line = ":";
  for (int64_t i = 0; i < count; ++i)
    line += " " + (start.dtype() == DType::String ? quote(start.values<StringRef>()[i])
                   : isFloat(start.dtype())       ? text(llvm::format("%.4g", start.toDoubles()[i]))
                                                  : text(start.toInts()[i]));
  return count < tensor.size() ? line + " ..." : line;
}

void describeRunOutputs(RunResult &result) {
  constexpr size_t mostShown = 8;
  llvm::json::Array described;
  for (const auto &[key, tensor] : result.outputs) {
    described.push_back(llvm::json::Object{{"name", jsonText(key)},
                                           {"dtype", nameOf(tensor.dtype())},
                                           {"shape", llvm::json::Array(tensor.shape())}});
    if (described.size() <= mostShown)
      result.summary.emplace_back(
          "output", text(quote(key), ' ', tensor.dtype(), tensor.shape(), previewOf(tensor)));
  }
  if (described.size() > mostShown)
    result.summary.emplace_back("", text("and ", described.size() - mostShown, " more"));
  result.report["outputs"] = std::move(described);
}

/// The median leaves out what only the first sample pays for, such as packing weights.
void describeRunTimes(std::vector<double> seconds, RunResult &result) {
  llvm::sort(seconds);
  double median = seconds[(seconds.size() - 1) / 2];
  result.report["samples"] = seconds.size();
  result.report["seconds_per_sample"] = median;
  result.summary.emplace_back("ran", text(counted(seconds.size(), "sample"), ", ",
                                          llvm::format("%.2f", median * 1e3), " ms",
                                          seconds.size() > 1 ? " each" : ""));
}

} // namespace

std::vector<const FlagGroup *> runFlags() {
  return {&callFlags(), &runResultFlags, &sourceFlags()};
}

RunResult runModel(const Source &source, const Settings &settings) {
  RunOptions options = runOptions(settings, 1);
  Runnable model(source, options, check::Kernels::Xnnpack);

  Phase phase("run");
  RunResult result;
  check::Runner &runner = *model.judges->runners.front();
  std::vector<double> seconds;
  for (data::Call &call : data::planCalls(*model.file.module, options.calls)) {
    data::Feed feed(call, options.calls.batchSize);
    std::vector<Tensor> outputs = feed.runAll([&](ArrayRef<Tensor> inputs) {
      auto start = std::chrono::steady_clock::now();
      std::vector<Tensor> given = runner.run({call.function, inputs}, options.timeLimit);
      seconds.push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      return given;
    });
    for (auto [i, output, type] : llvm::enumerate(outputs, call.function.getResultTypes()))
      result.outputs.push_back({outputKey(call, i), settings.isOn("dequantize")
                                                        ? data::realValues(output, type)
                                                        : output});
  }
  describeRunOutputs(result);
  describeRunTimes(std::move(seconds), result);
  result.report["runner"] = model.judges->key();
  result.summary.emplace_back("on", model.judges->description);
  return result;
}

} // namespace graphkiln
