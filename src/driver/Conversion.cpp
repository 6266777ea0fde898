#include "driver/Conversion.h"

#include "builder/Rewrite.h"
#include "driver/Calls.h"
#include "driver/Describe.h"
#include "driver/Version.h"
#include "lite/Functions.h"
#include "lite/Pass.h"
#include "lite/Versions.h"
#include "optimize/Optimize.h"
#include "runtime/legalize/Legalize.h"
#include "support/Job.h"

namespace graphkiln {
namespace {

std::map<StageDefinition::Position, const StageDefinition *> &stageDefinitions() {
  static std::map<StageDefinition::Position, const StageDefinition *> definitions;
  return definitions;
}

const FlagGroup compilerFlags{
    "Compiler",
    {{"no-optimize", FlagKind::Switch, "", "Write the graph as it was lowered"},
     {"disable-pass", FlagKind::Text, "NAME",
      "Switch off a pass or rewrite (see `graphkiln passes`); repeatable", true},
     {"threads", FlagKind::Number, "N", "Threads to compute with. Default: one for each core"},
     {"stats", FlagKind::Switch, "", "Also list the ops written and the rewrites fired"}}};

void configureJob(const Settings &settings) {
  useThreads(settings);
  Job &job = currentJob();
  job.rewritesFired.clear();
  job.disabledPasses.clear();
  std::vector<std::string> known;
  for (const Pass *pass : allPasses())
    known.push_back(pass->name.str());
  for (const Rewrite *rewrite : allRewrites())
    known.push_back(rewrite->name.str());
  for (const std::string &name : settings.all("disable-pass")) {
    if (!llvm::is_contained(known, name))
      usageError("there is no pass ", quote(name), "; the nearest is ",
                 quote(nearestName(name, known)));
    job.disabledPasses.insert(name);
  }
}

/// `CONV_2D 35, ADD 10`, most frequent first.
std::string formatCounts(const llvm::json::Object &counts) {
  std::vector<std::pair<int64_t, std::string>> sorted;
  for (const auto &[name, count] : counts)
    sorted.emplace_back(-count.getAsInteger().value_or(0), name.str());
  llvm::sort(sorted);
  std::string result;
  for (const auto &[negated, name] : sorted)
    result += text(result.empty() ? "" : ", ", StringRef(quote(name)).drop_front().drop_back(), ' ',
                   -negated);
  return result.empty() ? "none" : result;
}

void describeResult(Conversion &conversion) {
  ModuleOp module = *conversion.module;
  llvm::json::Object &report = conversion.report;
  int64_t opCount = lite::countOperators(module);
  std::string runtime = lite::oldestRuntime(module).str();
  report["graphkiln_version"] = version();
  report["source_format"] = nameOf(conversion.source.format);
  report["signatures"] = describeSignatures(module);
  report["bytes"] = conversion.image.size();
  report["op_count"] = opCount;
  report["ops"] = describeOps(module);
  report["min_runtime_version"] = runtime;

  SummaryLines lines = summarizeSignatures(module);
  lines.emplace_back("size", text(formatBytes(conversion.image.size()), ", ",
                                  counted(opCount, "op"), ", for runtime ", runtime, " or later"));
  if (conversion.settings.isOn("stats")) {
    llvm::json::Object fired;
    for (const auto &[name, count] : currentJob().rewritesFired)
      fired[name.str()] = count;
    lines.emplace_back("ops", formatCounts(*report.getObject("ops")));
    lines.emplace_back("rewrites", formatCounts(fired));
    report["rewrites"] = std::move(fired);
  }
  conversion.summary.insert(conversion.summary.begin(), lines.begin(), lines.end());
}

} // namespace

StageDefinition::StageDefinition(Position position, FlagGroup flags, Factory make)
    : position(position), flags(std::move(flags)), make(make) {
  stageDefinitions()[position] = this;
}

std::vector<const FlagGroup *> convertFlags() {
  std::vector<const FlagGroup *> groups{&sourceFlags()};
  for (const auto &[position, definition] : stageDefinitions())
    groups.push_back(&definition->flags);
  groups.push_back(&compilerFlags);
  return groups;
}

Conversion convert(Source source, Settings settings, SharedStatistics *statistics) {
  configureJob(settings);
  size_t earlierWarnings = currentJob().warnings.size();
  Conversion conversion{std::move(source), std::move(settings), statistics, lite::makeContext()};
  std::vector<std::unique_ptr<Stage>> stages;
  for (const auto &[position, definition] : stageDefinitions())
    if (std::unique_ptr<Stage> stage = definition->make(conversion.settings))
      stages.push_back(std::move(stage));
  auto runStages = [&](void (Stage::*hook)(Conversion &)) {
    for (const std::unique_ptr<Stage> &stage : stages)
      std::invoke(hook, stage, conversion);
  };

  conversion.module =
      importSource(*conversion.context, conversion.source, sourceOptions(conversion.settings));
  lite::removeDeadCode(*conversion.module);
  runStages(&Stage::afterImport);
  if (!conversion.settings.isOn("no-optimize"))
    optimize(*conversion.module);
  {
    Phase phase("legalize");
    legalize(*conversion.module);
  }
  runStages(&Stage::beforeQuantizing);
  runStages(&Stage::quantize);
  lite::removeDeadCode(*conversion.module);
  runStages(&Stage::beforeSerializing);
  {
    Phase phase("serialize");
    conversion.image = tflite::serialize(*conversion.module);
  }
  describeResult(conversion);
  runStages(&Stage::afterSerializing);

  llvm::json::Array warnings;
  for (const std::string &warning : llvm::drop_begin(currentJob().warnings, earlierWarnings))
    warnings.push_back(jsonText(warning));
  conversion.report["warnings"] = std::move(warnings);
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
