#include "batch/Worker.h"

#include "driver/Trace.h"
#include "report/Describe.h"
#include "support/ChildProcess.h"
#include "support/InputWatch.h"
#include "support/Job.h"
#include "support/System.h"

namespace graphkiln::batch {
namespace {

namespace json = llvm::json;

void send(const Channel &channel, json::Object message) {
  channel.send(text(json::Value(std::move(message))));
}

class ForwardingJob final : public Job {
public:
  ForwardingJob(Job &process, Channel channel) : process(process), channel(channel) {}

private:
  void onWarning(StringRef message) override {
    send(channel, json::Object{{"warning", jsonText(message)}});
  }
  void onPhase(const PhaseRecord &phase) override {
    send(channel, json::Object{{"phase", toEvent(phase)}});
  }
  bool isCancelled() override { return process.isCancelled(); }

  Job &process;
  Channel channel;
};

/// Words are in hexadecimal, since paths and names need not be text.
std::pair<Task, std::string> decodeRequest(StringRef line) {
  std::vector<std::string> words;
  for (StringRef word : llvm::split(line, ' '))
    words.push_back(llvm::fromHex(word));
  require(words.size() >= 3, "a worker got a damaged request");
  Task task{"", words[1], words[2]};
  for (size_t i = 3; i + 1 < words.size(); i += 2)
    task.settings.add(words[i], words[i + 1]);
  return {task, words[0]};
}

json::Object serve(const Channel &channel, StringRef request, uint64_t memoryLimit) {
  ForwardingJob job(currentJob(), channel);
  JobScope scope(job);
  std::string message;
  try {
    auto [task, cacheFolder] = decodeRequest(request);
    Cache cache(cacheFolder);
    TaskResult result;
    watchInputs([&] { result = runTask(task, cacheFolder.empty() ? nullptr : &cache); });
    return json::Object{{"report", std::move(result.report)}, {"cache_hit", result.isCacheHit}};
  } catch (const std::bad_alloc &) {
    message = "not enough memory";
  } catch (const std::exception &error) {
    message = error.what();
  }
  if (StringRef(message).contains("not enough memory"))
    message += text("\nthe memory limit is ", formatBytes(memoryLimit), "; see --memory-limit");
  return json::Object{{"error", jsonText(message)}};
}

} // namespace

std::string encodeRequest(const Task &task, StringRef cacheFolder) {
  std::string line =
      text(llvm::toHex(cacheFolder), ' ', llvm::toHex(task.source), ' ', llvm::toHex(task.output));
  for (const auto &[name, values] : task.settings.entries())
    for (const std::string &value : values)
      line += text(' ', llvm::toHex(name), ' ', llvm::toHex(value));
  return line;
}

void serveRequests(uint64_t memoryLimit) {
  Channel channel = WorkerProcess::attachToParent();
  limitMemory(memoryLimit);
  try {
    while (std::optional<Bytes> request = channel.receive())
      send(channel, serve(channel, request->str(), memoryLimit));
  } catch (const Error &error) {
    // That is how a build tells an idle worker to go.
    if (error.kind() != ErrorKind::Cancelled)
      throw;
  }
}

} // namespace graphkiln::batch
