#include "Tracing.h"

#include "Command.h"
#include "Terminal.h"
#include "report/Describe.h"
#include "report/LongLists.h"
#include "support/InputWatch.h"
#include "support/OutputFile.h"
#include "support/Printable.h"

#include "llvm/ADT/ScopeExit.h"

namespace graphkiln::cli {

const FlagGroup &tracingFlags() {
  static const FlagGroup group{
      "Tracing",
      {{"trace", FlagKind::OutputPath, "FILE", "Write every phase in the Chrome trace format"},
       {"events", FlagKind::Switch, "", "Print each finished phase as a line of JSON"}}};
  return group;
}

void traced(const Settings &settings, StringRef name, function_ref<void(Trace &)> work) {
  std::optional<OutputFile> file;
  if (std::optional<std::string> path = settings.string("trace"))
    file.emplace(*path);
  Trace trace(settings.isOn("events") ? print : nullptr);
  terminal().phaseListener = [&](const PhaseRecord &phase) { trace.add(toEvent(phase)); };
  llvm::scope_exit stopListening([] { terminal().phaseListener = nullptr; });

  auto start = std::chrono::steady_clock::now();
  std::optional<Error> failure;
  auto workAndWrite = [&] {
    try {
      watchInputs([&] { work(trace); });
    } catch (const Error &error) {
      // The fault may be the trace's own path.
      if (error.kind() == ErrorKind::Usage)
        throw;
      failure = error;
    }
    llvm::json::Object event =
        toEvent({name.str(), start, std::chrono::steady_clock::now(), failure.has_value()});
    if (failure)
      event["error"] = jsonText(failure->what());
    trace.add(std::move(event));
    if (file) {
      file->write(printable(trace.asChromeTrace()));
      file->commit();
    }
  };
  // A trace that cannot be written must not leave the model replaced.
  if (file)
    writeTogether(workAndWrite);
  else
    workAndWrite();
  if (failure)
    throw Error(*failure);
}

void printResult(const Settings &settings, llvm::json::Value asJson, StringRef forPeople) {
  concludeInputs();
  bool streamsEvents = settings.isOn("events");
  if (settings.isOn("json"))
    print(formatReport(asJson, streamsEvents ? 0 : 2) + '\n');
  else if (streamsEvents)
    printToStandardError(forPeople);
  else
    print(forPeople);
}

} // namespace graphkiln::cli
