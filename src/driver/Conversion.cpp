#include "driver/Conversion.h"

#include "driver/LanguageConversion.h"
#include "lite/Functions.h"
#include "lite/Queries.h"
#include "optimize/Optimize.h"
#include "optimize/packed/HybridLayers.h"
#include "report/Account.h"
#include "report/DescribeApp.h"
#include "report/DescribeTuning.h"
#include "runtime/Arrange.h"
#include "runtime/ClassLabels.h"
#include "runtime/legalize/Legalize.h"
#include "runtime/micro/Micro.h"
#include "support/Job.h"
#include "tflite/Reader.h"

#include "llvm/Support/xxhash.h"

#include <set>

namespace graphkiln {
namespace {

/// What the check calls the module, if the steps to come change its numbers on purpose.
StringRef subjectBeforeRounding(ModuleOp module, const ConvertOptions &options,
                                bool hasItsPrecisions) {
  bool hasTrainedRanges =
      !hasItsPrecisions && lite::anyOp(module, llvm::IsaPred<lite::FakeQuantOp, lite::QuantizeOp>);
  if (options.quantization.options || hasTrainedRanges || hasDynamicRanges(module))
    return "the float graph";
  return runtime::mayChangeRounding(module, options.target)
             ? "the graph, before it was fitted to the target,"
             : "";
}

/// Also notes what ties saved statistics to the source, which takes a pass over its files.
OwnedModule importWithOrigin(MLIRContext &context, const Source &source,
                             const SourceOptions &options, quantize::Origin &origin) {
  std::mutex mutex;
  std::set<std::string> paths{source.mainFile};
  Source watched = source;
  watched.files = watchedFiles(source.files, [&](const std::string &path) {
    std::scoped_lock lock(mutex);
    paths.insert(path);
  });
  OwnedModule module = importSource(context, watched, options);
  for (const std::string &path : paths)
    if (source.files->contains(path))
      origin.files[path == source.mainFile ? "" : llvm::json::fixUTF8(path)] =
          llvm::utohexstr(llvm::xxh3_64bits(source.files->read(path).str()), /*LowerCase=*/true);
  module->walk([&](Operation *op) {
    origin.nodes.insert_range(lite::sourceNames(op->getLoc()));
    for (Value operand : op->getOperands())
      origin.nodes.insert(lite::sourceName(operand.getLoc()));
  });
  return module;
}

void addSources(Conversion &conversion, const MicroOptions &options, const runtime::Arena &arena) {
  if (conversion.image.size() > runtime::mostMicroBytes)
    unsupported("the file would have ", formatBytes(conversion.image.size()),
                ", more than Micro can address");
  if (options.sourceFolder)
    for (auto &[name, content] :
         runtime::emitSources(*conversion.module, conversion.image, arena, options.sourceName))
      conversion.sideFiles.push_back({std::filesystem::path(*options.sourceFolder) / name,
                                      std::move(content), /*makesFolder=*/true});
}

} // namespace

Conversion convert(const Source &source, const ConvertOptions &options,
                   quantize::SharedStatistics *statistics) {
  Job &job = currentJob();
  job.threads = options.threads;
  job.disabledPasses = options.disabledPasses;
  job.rewritesFired.clear();
  if (isLanguageModel(source, options))
    return convertLanguageModel(source, options);
  size_t earlierWarnings = job.warnings.size();
  const runtime::Target &target = options.target;
  const quantize::Request &request = options.quantization;
  bool isMicro = target.device == runtime::Device::Micro;
  bool isTflite = source.is(tflite::frontEnd);
  Conversion conversion;
  OwnedModule &module = conversion.module;

  quantize::Origin origin;
  module = request.savedStatistics || !request.statistics.empty()
               ? importWithOrigin(*conversion.context, source, options.source, origin)
               : importSource(*conversion.context, source, options.source);
  lite::removeDeadCode(*module);
  quantize::quantizeInputs(*module, options.quantizedInputs);
  apps::adaptPorts(*module, options.app);
  std::optional<apps::Labelling> labelling;
  if (options.app.labels)
    labelling.emplace(*module, options.app, (source.format->traits & Format::ChannelsFirst) == 0);
  if (isMicro)
    runtime::fixInterface(*module, options.micro.retypesInputs);
  if (isMicro && !isTflite)
    runtime::numberClassLabels(*module);
  check::Check check(*module, options.check, target.device);

  if (isMicro)
    runtime::spellOutForMicro(*module);
  if (options.optimizes)
    optimize(*module);
  {
    Phase phase("legalize");
    legalize(*module, isTflite ? KernelSet::OfTarget : KernelSet::Portable);
  }

  if (isMicro)
    runtime::narrowIntegers(*module, options.micro.retypesInputs);
  if (request.isCalibrated())
    runtime::fitBeforeQuantizing(*module, target);
  if (StringRef subject = subjectBeforeRounding(*module, options, isTflite); !subject.empty())
    check.beforeRounding(*module, subject);
  if (isMicro)
    runtime::moveUnsignedToSigned(*module);
  quantize::Quantization quantization(module, request, isTflite, std::move(origin), statistics);
  if (!request.options && target.device == runtime::Device::Cpu)
    makeLayersHybrid(*module);
  lite::removeDeadCode(*module);

  runtime::fitOrRefuse(*module, target, options.optimizes, request.integerOnly);
  runtime::Tuning tuning;
  if (options.optimizes)
    tuning = runtime::tuneForXnnpack(
        *module, target, {options.goal, request.integerOnly, isTflite && !request.options});
  runtime::Arena arena;
  runtime::Partitions partitions;
  if (isMicro)
    arena =
        runtime::arrangeArena(*module, target, options.micro.arena, request.options.has_value());
  else
    partitions = runtime::arrangeForDelegate(*module, target, options.optimizes);

  if (labelling)
    labelling->attach(*module);
  {
    Phase phase("serialize");
    conversion.image = tflite::serialize(*module);
    if (options.destination)
      conversion.image.stage(*options.destination);
  }
  if (isMicro)
    addSources(conversion, options.micro, arena);

  quantize::Result &quantized = quantization.result;
  check.judge(*module, conversion.image, quantized.measured);
  if (request.options)
    quantize::conclude(quantized, check.measure(quantized), *request.options);

  describeFile(conversion, *module, source.format->name, conversion.image.size());
  conversion.report["target"] = runtime::deviceNames[static_cast<size_t>(target.device)];
  if (labelling)
    describeApp(conversion, labelling->description(), {{apps::labelFile, labelling->labels()}});
  describeTuning(conversion, options.goal, tuning);
  if (options.listsRewrites)
    describeStats(conversion);
  describeQuantization(conversion, *module, request, quantization);
  if (isMicro)
    describeMemory(conversion, arena, conversion.image.size());
  else
    describePartitions(conversion, *module, partitions);
  describeCheck(conversion, check.verdict());
  describeWarnings(conversion, earlierWarnings);

  if (request.savedStatistics)
    conversion.sideFiles.emplace_back(*request.savedStatistics, std::move(quantized.statistics));
  llvm::append_range(conversion.sideFiles,
                     renderReports(options.reports, *module, target.device, conversion.report));
  return conversion;
}

void save(const Conversion &conversion, const std::optional<std::string> &path) {
  Phase phase("write");
  writeSideFiles(conversion.sideFiles, [&] {
    if (path)
      conversion.image.save(*path);
  });
}

} // namespace graphkiln
