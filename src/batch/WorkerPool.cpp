#include "batch/WorkerPool.h"

#include "batch/Worker.h"
#include "report/Describe.h"
#include "support/ChildProcess.h"

namespace graphkiln::batch {
namespace {

namespace json = llvm::json;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// How long a worker has to unwind before it is killed.
constexpr auto gracePeriod = 2s;

struct Slot {
  std::unique_ptr<WorkerProcess> process;
  /// Still known when the process has gone.
  int pid = 0;
  int64_t uses = 0;
  std::optional<size_t> task;
  Clock::time_point started;
};

class WorkerPool {
public:
  WorkerPool(ArrayRef<Task> tasks, const PoolOptions &options, Trace &trace)
      : tasks(tasks), options(options), trace(trace), outcomes(tasks.size()),
        slots(std::min(options.workers, std::ssize(tasks))) {}

  ~WorkerPool() {
    Clock::time_point deadline = Clock::now() + gracePeriod;
    for (Slot &slot : slots)
      if (slot.process)
        slot.process->interrupt();
    for (Slot &slot : slots)
      if (slot.process)
        slot.process->finish(deadline);
  }

  std::vector<Outcome> run() {
    while (finished < std::ssize(tasks)) {
      reportProgress("building", finished, std::ssize(tasks));
      std::vector<const WorkerProcess *> busy;
      for (Slot &slot : slots) {
        if (!slot.task && next < tasks.size())
          start(slot, next++);
        busy.push_back(slot.task ? slot.process.get() : nullptr);
      }
      std::vector<bool> news = WorkerProcess::waitForNews(busy);
      for (auto [slot, hasNews] : llvm::zip(slots, news)) {
        if (hasNews)
          receive(slot);
        // A child of the worker may keep the channel open after it has gone.
        else if (slot.task && slot.process->hasEnded())
          conclude(slot, {retire(slot, {})});
        if (slot.task && Clock::now() - slot.started > options.timeLimit) {
          retire(slot, {});
          conclude(slot, {text("the time limit of ", options.timeLimit.count(),
                               " s ran out; see --time-limit")});
        }
      }
    }
    reportProgress("building", finished, finished);
    return std::move(outcomes);
  }

private:
  void start(Slot &slot, size_t task) {
    std::string request = encodeRequest(tasks[task], options.cacheFolder);
    // A worker that died while idle is no fault of this task.
    if (!slot.process || !slot.process->channel().send(request)) {
      slot = {std::make_unique<WorkerProcess>(std::vector<std::string>{
          "graphkiln", "worker", "--memory-limit", text(options.memoryLimit)})};
      slot.pid = slot.process->id();
      slot.process->channel().send(request);
    }
    slot.task = task;
    slot.started = Clock::now();
    ++slot.uses;
  }

  std::string retire(Slot &slot, Clock::time_point deadline) {
    return std::exchange(slot.process, nullptr)->finish(deadline);
  }

  void receive(Slot &slot) {
    std::optional<Bytes> received =
        slot.process->channel().receive(options.timeLimit - (Clock::now() - slot.started));
    if (!received)
      return conclude(slot, {retire(slot, Clock::now() + gracePeriod)});
    std::optional<json::Value> message = llvm::expectedToOptional(json::parse(received->str()));
    if (message && message->getAsObject())
      handle(slot, *message->getAsObject());
  }

  void handle(Slot &slot, json::Object &message) {
    if (json::Object *phase = message.getObject("phase"))
      return record(slot, std::move(*phase));
    if (std::optional<StringRef> warning = message.getString("warning"))
      return warn(text(tasks[*slot.task].name, ": ", *warning));

    Outcome outcome;
    if (json::Object *report = message.getObject("report"))
      outcome = {std::nullopt, std::move(*report), message.getBoolean("cache_hit").value_or(false)};
    else
      outcome.error = message.getString("error").value_or("").str();
    // A worker that has failed may be short of memory, or about to end.
    if (outcome.error || slot.uses >= options.usesPerWorker)
      retire(slot, {});
    conclude(slot, std::move(outcome));
  }

  void conclude(Slot &slot, Outcome outcome) {
    Clock::time_point now = Clock::now();
    outcome.seconds = std::chrono::duration<double>(now - slot.started).count();
    json::Object event = toEvent({"model", slot.started, now, outcome.error.has_value()});
    event["cache_hit"] = outcome.isCacheHit;
    if (outcome.error)
      event["error"] = jsonText(*outcome.error);
    record(slot, std::move(event));
    outcomes[*std::exchange(slot.task, std::nullopt)] = std::move(outcome);
    ++finished;
  }

  void record(const Slot &slot, json::Object event) {
    event["model"] = jsonText(tasks[*slot.task].name);
    event["worker"] = &slot - slots.data() + 1;
    event["pid"] = slot.pid;
    trace.add(std::move(event));
  }

  ArrayRef<Task> tasks;
  const PoolOptions &options;
  Trace &trace;
  std::vector<Outcome> outcomes;
  std::vector<Slot> slots;
  size_t next = 0;
  int64_t finished = 0;
};

} // namespace

std::vector<Outcome> runInWorkers(ArrayRef<Task> tasks, const PoolOptions &options, Trace &trace) {
  return WorkerPool(tasks, options, trace).run();
}

} // namespace graphkiln::batch
