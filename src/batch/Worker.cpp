#include "batch/Worker.h"

#include "batch/CachedConversion.h"
#include "driver/Trace.h"
#include "report/Describe.h"
#include "support/InputWatch.h"
#include "support/Job.h"
#include "support/System.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace graphkiln::batch {
namespace {

namespace json = llvm::json;

void send(json::Object message) { sendLine(workerChannel, text(json::Value(std::move(message)))); }

class ForwardingJob final : public Job {
public:
  explicit ForwardingJob(Job &process) : process(process) {}

private:
  void onWarning(StringRef message) override { send(json::Object{{"warning", jsonText(message)}}); }
  void onPhase(const PhaseRecord &phase) override { send(json::Object{{"phase", toEvent(phase)}}); }
  bool isCancelled() override { return process.isCancelled(); }

  Job &process;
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

json::Object serve(StringRef request, uint64_t memoryLimit) {
  ForwardingJob job(currentJob());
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

void confine(uint64_t memoryLimit) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  limitMemory(memoryLimit);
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
  confine(memoryLimit);
  std::string buffer;
  while (!currentJob().isCancelled() && receiveMore(workerChannel, buffer))
    while (std::optional<std::string> request = takeLine(buffer))
      send(serve(*request, memoryLimit));
}

bool sendLine(int channel, std::string line) {
  line += '\n';
  for (StringRef rest = line; !rest.empty();) {
    ssize_t sent = ::send(channel, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR)
      return false;
    rest = rest.drop_front(std::max<ssize_t>(sent, 0));
  }
  return true;
}

bool receiveMore(int channel, std::string &buffer) {
  std::array<char, 1 << 16> chunk{};
  ssize_t received = read(channel, chunk.data(), chunk.size());
  if (received > 0)
    buffer.append(chunk.data(), received);
  return received > 0 || (received < 0 && errno == EINTR);
}

std::optional<std::string> takeLine(std::string &buffer) {
  size_t end = buffer.find('\n');
  if (end == std::string::npos)
    return std::nullopt;
  std::string line = buffer.substr(0, end);
  buffer.erase(0, end + 1);
  return line;
}

} // namespace graphkiln::batch
