#include "batch/CachedWork.h"
#include "batch/Worker.h"
#include "driver/Conversion.h"
#include "driver/Overwriting.h"
#include "support/Job.h"
#include "support/OutputFile.h"

namespace graphkiln::batch {
namespace {

namespace json = llvm::json;

/// Writes the files of an entry that are not in place already. False if the entry is damaged.
bool restore(const Cache &cache, const Cache::Entry &entry, const std::string &output) {
  Phase phase("restore");
  std::vector<std::string> paths{output};
  if (const json::Array *sideFiles = entry.facts().getArray("side_files"))
    for (const json::Value &path : *sideFiles)
      paths.push_back(llvm::fromHex(path.getAsString().value_or("")));
  if (paths.size() != entry.blobCount() || !entry.facts().getObject("report"))
    return false;
  std::vector<std::pair<std::string, Bytes>> files;
  for (auto [blob, path] : llvm::enumerate(paths)) {
    if (cache.files().of(path) == entry.digest(blob))
      continue;
    std::optional<Bytes> content = entry.read(blob);
    if (!content)
      return false;
    files.emplace_back(path, *content);
  }
  writeTogether([&] {
    for (const auto &[path, content] : llvm::reverse(files)) {
      createParentFolder(path);
      writeFile(path, content.str());
    }
  });
  return true;
}

void saveWithFolders(const Conversion &conversion, const std::string &output) {
  createParentFolder(output);
  for (const SideFile &file : conversion.sideFiles)
    createParentFolder(file.path);
  save(conversion, output);
}

void storeResult(const CachedWork &work, const Conversion &conversion) {
  Phase phase("store");
  std::vector<std::vector<Bytes>> blobs{conversion.image.pieces};
  json::Array paths;
  for (const SideFile &file : conversion.sideFiles) {
    paths.push_back(llvm::toHex(file.path));
    blobs.push_back({Bytes(nullptr, file.content)});
  }
  work.store(
      json::Object{{"report", json::Object(conversion.report)}, {"side_files", std::move(paths)}},
      blobs);
}

bool canShareStatistics(const quantize::Request &request) {
  return request.options && hasIntegerActivations(request.options->precision) &&
         !request.calibration.empty() && request.statistics.empty() && !request.savedStatistics;
}

/// As `convert`, but variants of one model that have the same calibration data calibrate once.
Conversion convertSharingStatistics(const Cache &cache, const Source &source,
                                    const Settings &settings) {
  ConvertOptions options = convertOptions(settings);
  if (!canShareStatistics(options.quantization))
    return convert(source, options);
  std::optional<CachedWork> work(std::in_place, cache, source, settings, "statistics",
                                 Flag::AfterCalibration);
  std::optional<Cache::Entry> entry = work->find();
  quantize::SharedStatistics statistics{entry && entry->blobCount() == 1 ? entry->read(0)
                                                                         : std::nullopt};
  if (statistics.content) {
    {
      Phase phase("reuse statistics");
      // The other variants need not wait for this one.
      work.reset();
    }
    return convert(source, options, &statistics);
  }
  Conversion conversion = convert(work->watchedSource(), options, &statistics);
  if (statistics.content)
    work->store({}, {{*statistics.content}});
  return conversion;
}

void repeatWarnings(const json::Object &report) {
  if (const json::Array *warnings = report.getArray("warnings"))
    for (const json::Value &warning : *warnings)
      warn(warning.getAsString().value_or("").str());
}

} // namespace

TaskResult runTask(const Task &task, const Cache *cache) {
  Settings withOutput = task.settings;
  withOutput.add("output", task.output);
  Source source =
      refuseOverwriting(openSource(task.source), withOutput, withOutputFlag(convertFlags()));
  if (!cache) {
    Conversion conversion = convert(source, convertOptions(task.settings));
    saveWithFolders(conversion, task.output);
    return {std::move(conversion.report)};
  }

  std::optional<Phase> lookup(std::in_place, "look up");
  CachedWork work(*cache, source, task.settings, "model", Flag::Idle);
  std::optional<Cache::Entry> entry = work.find();
  lookup.reset();
  if (entry && restore(*cache, *entry, task.output)) {
    repeatWarnings(*entry->facts().getObject("report"));
    return {*entry->facts().getObject("report"), true};
  }
  Conversion conversion = convertSharingStatistics(*cache, work.watchedSource(), task.settings);
  saveWithFolders(conversion, task.output);
  storeResult(work, conversion);
  return {std::move(conversion.report)};
}

} // namespace graphkiln::batch
