// The commands `build` and `cache`, and the workers of a build.

#include "Command.h"
#include "Terminal.h"
#include "Tracing.h"
#include "batch/Cache.h"
#include "batch/Worker.h"
#include "batch/WorkerPool.h"
#include "report/Describe.h"
#include "support/Parallel.h"
#include "support/System.h"

#include "llvm/Support/Format.h"

namespace graphkiln::cli {
namespace {

namespace json = llvm::json;
using batch::Cache;
using batch::Outcome;
using batch::Task;
using enum FlagKind;

const FlagGroup buildFlags{
    "Build",
    {{"only", Text, "OUTPUT", "Build only the model with this output; repeatable",
      Flag::Repeatable},
     {"list", Switch, "", "List the outputs, and build nothing"},
     {"no-cache", Switch, "", "Neither read nor write the cache"},
     {"stats", Switch, "", "Add the rewrites fired to each model's report"}}};
const FlagGroup workerFlags{
    "Workers",
    {{"jobs", Number, "N", "Worker processes. Default: one for each core"},
     {"memory-limit", Text, "SIZE", "For each worker. Default: nine tenths of the machine's"},
     {"time-limit", Number, "SECONDS", "For each model. Default: 3600"},
     {"worker-uses", Number, "N",
      "Models that a worker builds before it is replaced. Default: 20"}}};
const FlagGroup cacheFlags{"Cache",
                           {{"cache-dir", OutputPath, "FOLDER",
                             "Default: $GRAPHKILN_CACHE_DIR, or graphkiln in the XDG cache folder"},
                            {"cache-limit", Text, "SIZE", "Default: 5GiB"}}};
const FlagGroup jsonFlags{"Output", {{"json", Switch, "", "Print the result as JSON"}}};

std::filesystem::path cacheFolder(const Settings &settings) {
  return std::filesystem::absolute(settings.has("cache-dir")
                                       ? requiredSetting(settings, "cache-dir")
                                       : Cache::defaultFolder().string());
}

uint64_t cacheLimit(const Settings &settings) {
  return settings.byteCount("cache-limit").value_or(Cache::defaultLimit);
}

uint64_t memoryLimit(const Settings &settings) {
  return settings.byteCount("memory-limit").value_or(installedMemory() / 10 * 9);
}

batch::PoolOptions poolOptions(const Settings &settings) {
  batch::PoolOptions options{
      settings.integer("jobs", 1, 1024).value_or(availableThreads()), memoryLimit(settings),
      std::chrono::duration<double>(settings.number("time-limit").value_or(3600)),
      settings.integer("worker-uses", 1, 1'000'000).value_or(20),
      settings.isOn("no-cache") ? "" : cacheFolder(settings).string()};
  if (options.timeLimit.count() <= 0)
    usageError("--time-limit must be above 0");
  return options;
}

std::vector<Task> chosenTasks(const Settings &settings) {
  std::vector<Task> tasks = batch::readManifest(settings.string("manifest").value_or("kiln.toml"));
  auto names = llvm::map_to_vector(tasks, [](const Task &task) { return task.name; });
  for (const std::string &name : settings.all("only"))
    if (!llvm::is_contained(names, name))
      usageError("the manifest has no output ", quote(name), "; it has ", quoteList(names));
  if (settings.has("only"))
    std::erase_if(tasks, [&](const Task &task) {
      return !llvm::is_contained(settings.all("only"), task.name);
    });
  for (const Task &task : tasks)
    if (leadsTo(task.output, Stream::Output) || leadsTo(task.output, Stream::Error))
      usageError("the output ", quote(task.name), " is where the build prints its messages");
  for (Task &task : tasks)
    if (settings.isOn("stats") && !task.settings.has("stats"))
      task.settings.add("stats", "true");
  return tasks;
}

StringRef statusOf(const Outcome &outcome) {
  return outcome.error ? "failed" : outcome.isCacheHit ? "cached" : "built";
}

json::Object describeTask(const Task &task) {
  return json::Object{{"output", jsonText(task.name)},
                      {"path", jsonText(task.output)},
                      {"source", jsonText(task.source)}};
}

std::string formatRow(const Outcome &outcome) {
  std::string row =
      text(statusOf(outcome),
           llvm::format("%*.2f s  ", 14 - int(statusOf(outcome).size()), outcome.seconds));
  if (outcome.error)
    return text(row, StringRef(*outcome.error).split('\n').first);
  return text(row, formatBytes(outcome.report.getInteger("bytes").value_or(0)), ", ",
              counted(outcome.report.getInteger("op_count").value_or(0), "op"));
}

void printOutcomes(const Settings &settings, ArrayRef<Task> tasks, ArrayRef<Outcome> outcomes) {
  json::Array models;
  SummaryLines rows;
  llvm::StringMap<int> counts;
  for (auto [task, outcome] : llvm::zip(tasks, outcomes)) {
    json::Object model = describeTask(task);
    model["status"] = statusOf(outcome);
    model["seconds"] = outcome.seconds;
    if (outcome.error) {
      model["error"] = jsonText(*outcome.error);
      terminal().printError(text(task.name, ": ", *outcome.error));
    } else {
      model["report"] = json::Object(outcome.report);
    }
    models.push_back(std::move(model));
    rows.emplace_back(task.name, formatRow(outcome));
    ++counts[statusOf(outcome)];
  }
  printResult(settings, json::Object{{"models", std::move(models)}},
              text(formatSummary(rows), counts["built"], " built, ", counts["cached"], " cached, ",
                   counts["failed"], " failed\n"));
}

int listTasks(const Settings &settings) {
  json::Array models;
  std::string lines;
  for (const Task &task : chosenTasks(settings)) {
    models.push_back(describeTask(task));
    lines += task.name + '\n';
  }
  printResult(settings, json::Object{{"models", std::move(models)}}, lines);
  return 0;
}

int runBuild(const Settings &settings) {
  if (settings.isOn("list"))
    return listTasks(settings);
  batch::PoolOptions options = poolOptions(settings);
  uint64_t limit = cacheLimit(settings);
  std::vector<Task> tasks;
  std::vector<Outcome> outcomes;
  traced(settings, "build", [&](Trace &trace) {
    tasks = chosenTasks(settings);
    outcomes = batch::runInWorkers(tasks, options, trace);
    if (!options.cacheFolder.empty())
      Cache(options.cacheFolder).trim(limit);
  });
  printOutcomes(settings, tasks, outcomes);
  return llvm::any_of(outcomes, [](const Outcome &o) { return o.error.has_value(); }) ? 1 : 0;
}

int runCache(const Settings &settings) {
  std::string action = requiredSetting(settings, "action");
  if (action != "info" && action != "clean")
    usageError("`graphkiln cache` takes info or clean, not ", quote(action));
  std::string folder = cacheFolder(settings);
  Cache cache(folder);
  if (action == "clean")
    cache.trim(0);
  Cache::Usage usage = cache.usage();
  uint64_t limit = cacheLimit(settings);
  printResult(settings,
              json::Object{{"folder", jsonText(folder)},
                           {"entries", usage.entries},
                           {"bytes", usage.bytes},
                           {"limit", limit}},
              formatSummary(
                  {{"folder", folder},
                   {"entries", text(usage.entries)},
                   {"size", text(formatBytes(usage.bytes), " of at most ", formatBytes(limit))}}));
  return 0;
}

int runWorker(const Settings &settings) {
  batch::serveRequests(memoryLimit(settings));
  return 0;
}

using Groups = std::vector<const FlagGroup *>;
const Command buildCommand(
    "build", "Build every model of a manifest, with a cache",
    {{"manifest", "Default: kiln.toml", false}},
    [] { return Groups{&buildFlags, &workerFlags, &cacheFlags, &jsonFlags, &tracingFlags()}; },
    runBuild);
const Command cacheCommand(
    "cache", "Show or empty the cache of `build`", {{"action", "info or clean"}},
    [] { return Groups{&cacheFlags, &jsonFlags}; }, runCache);
const Command workerCommand("worker", "", {}, [] { return Groups{&workerFlags}; }, runWorker);

} // namespace
} // namespace graphkiln::cli
