#include "check/Timing.h"

#include "check/litert/Interpreter.h"
#include "check/litert/Process.h"
#include "lite/Functions.h"
#include "support/PeakMemory.h"

namespace graphkiln::check {
namespace {

using Clock = std::chrono::steady_clock;

int64_t nanosecondsOf(function_ref<void()> work) {
  Clock::time_point start = Clock::now();
  work();
  return std::chrono::nanoseconds(Clock::now() - start).count();
}

MessageReader askChild(const TimingOptions &options, function_ref<void(Message &)> work) {
  LiteRtProcess process("LiteRT", [&](MessageReader &, Message &answer) { work(answer); });
  process.send({});
  return process.receive(options.duration + options.timeLimit);
}

void timeCalls(const File &file, const Invocation &call, const TimingOptions &options,
               Timing &timing) {
  constexpr int64_t fewestCalls = 3, mostCalls = 1'000'000;
  StringRef signature = lite::signatureOf(call.function);
  MessageReader answer = askChild(options, [&](Message &answer) {
    litert::Library loadedFirst(options.library);
    int64_t before = peakResidentBytes();
    std::optional<Interpreter> interpreter;
    answer.add(nanosecondsOf([&] {
      interpreter.emplace(options.library, file.content, Kernels::Xnnpack, options.threads);
      interpreter->setInputs(signature, call.inputs);
    }));
    auto once = [&] { interpreter->invoke(signature); };
    answer.add(nanosecondsOf(once));
    answer.add(peakResidentBytes() - before);
    auto end = Clock::now() + options.duration;
    for (int64_t i = 0; i < mostCalls && (i < fewestCalls || Clock::now() < end); ++i)
      answer.add(nanosecondsOf(once));
  });
  auto seconds = [&] { return static_cast<double>(answer.number()) / 1e9; };
  timing.loadSeconds = seconds();
  timing.firstCallSeconds = seconds();
  timing.memoryBytes = answer.number();
  while (!answer.isAtEnd())
    timing.callSeconds.push_back(seconds());
  llvm::sort(timing.callSeconds);
}

/// The profiler slows the calls, so it has a process of its own. Each kernel counts with its
/// median.
std::vector<KernelRun> profileCall(const File &file, const Invocation &call,
                                   const TimingOptions &options) {
  constexpr size_t mostCalls = 25;
  StringRef signature = lite::signatureOf(call.function);
  MessageReader answer = askChild(options, [&](Message &answer) {
    Interpreter interpreter(options.library, file.content, Kernels::Xnnpack, options.threads,
                            /*profiles=*/true);
    interpreter.setInputs(signature, call.inputs);
    interpreter.invoke(signature);
    auto end = Clock::now() + options.duration / 2;
    std::vector<std::vector<KernelRun>> calls{interpreter.profile(signature)};
    for (size_t i = 1; i < mostCalls && Clock::now() < end; ++i)
      // With state, a later call may take another way through the graph.
      if (auto runs = interpreter.profile(signature); runs.size() == calls.front().size())
        calls.push_back(std::move(runs));
    for (size_t i = 0; i < calls.front().size(); ++i) {
      auto seconds = llvm::map_to_vector(calls, [&](const auto &runs) { return runs[i].seconds; });
      llvm::sort(seconds);
      const KernelRun &run = calls.front()[i];
      answer.add(run.name);
      answer.add(run.position);
      answer.add(run.subgraph);
      answer.add(std::llround(seconds[(seconds.size() - 1) / 2] * 1e9));
    }
  });
  std::vector<KernelRun> runs;
  while (!answer.isAtEnd())
    runs.push_back({answer.piece().str().str(), answer.number(), answer.number(),
                    static_cast<double>(answer.number()) / 1e9});
  return runs;
}

} // namespace

Timing timeOnLiteRt(const File &file, const Invocation &call, const TimingOptions &options) {
  Timing timing;
  timeCalls(file, call, options, timing);
  timing.opSeconds = secondsByOp(*file.module, profileCall(file, call, options));
  return timing;
}

} // namespace graphkiln::check
