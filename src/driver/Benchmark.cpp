#include "driver/Benchmark.h"

#include "data/Feed.h"
#include "data/Numbers.h"
#include "driver/Conversion.h"
#include "lite/Functions.h"
#include "report/Account.h"
#include "report/DescribeTiming.h"
#include "support/Job.h"
#include "support/Parallel.h"
#include "tflite/Reader.h"

namespace graphkiln {
namespace {

check::File fileToTime(MLIRContext &context, const Source &source, const Settings &settings) {
  ConvertOptions options = convertOptions(settings);
  const SourceOptions &part = options.source;
  if (source.is(tflite::frontEnd) && part.inputs.empty() && part.outputs.empty())
    return {source.content(), importSource(context, source, {})};
  options.reports.clear();
  options.check.when = check::Options::When::Never;
  return check::readBack(context, convert(source, options).image.joined());
}

/// The first sample of the first call, among those of the chosen signature.
check::Invocation callToTime(ModuleOp module, const RunOptions &options) {
  ArrayRef<std::string> wanted = options.source.signatures;
  for (data::Call &call : data::planCalls(module, options.calls)) {
    if (!wanted.empty() && !llvm::is_contained(lite::signaturesOf(call.function), wanted.front()))
      continue;
    return {call.function, data::Feed(call, options.calls.batchSize).sample(0).inputs};
  }
  refuse("there is no call of the signature ", quote(wanted.empty() ? "" : wanted.front()));
}

} // namespace

std::vector<const FlagGroup *> benchmarkFlags() {
  static const FlagGroup timingFlags{
      "Timing", {{"seconds", FlagKind::Number, "S", "How long to repeat the call. Default: 1"}}};
  return {&timingFlags, &callFlags(), &reportFlags(), &sourceFlags()};
}

Inspection benchmarkModel(const Source &source, const Settings &settings) {
  RunOptions options = runOptions(settings, 1);
  if (!options.litert)
    usageError("benchmark needs LiteRT\npip install ai-edge-litert, and give --litert its "
               "libLiteRt.so");
  double seconds = settings.number("seconds").value_or(1);
  if (!(seconds >= 0 && seconds <= 3600))
    usageError("--seconds takes a number from 0 to 3600");
  size_t earlierWarnings = currentJob().warnings.size();
  std::unique_ptr<MLIRContext> context = lite::makeContext();
  check::File file = fileToTime(*context, source, settings);
  if (std::string why = check::whyLiteRtCannotJudge(*file.module); !why.empty())
    unsupported("the model cannot be timed, as ", why);

  Phase phase("benchmark");
  check::Invocation call = callToTime(*file.module, options);
  unsigned threads = options.threads > 0 ? options.threads : availableThreads();
  check::Timing timing =
      timeOnLiteRt(file, call, {*options.litert, threads, Seconds(seconds), options.timeLimit});
  Inspection result;
  describeFile(result, *file.module, source.format->name, file.content.size());
  describeTiming(result, *file.module, call, threads, timing);
  describeWarnings(result, earlierWarnings);
  result.sideFiles =
      renderReports(settings.all("report"), *file.module, runtime::Device::Cpu, result.report);
  return result;
}

} // namespace graphkiln
