#include "driver/Trace.h"

#include "report/Describe.h"

namespace graphkiln {
namespace {

namespace json = llvm::json;

int64_t microseconds(std::chrono::steady_clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::microseconds>(time.time_since_epoch()).count();
}

} // namespace

json::Object toEvent(const PhaseRecord &phase) {
  return json::Object{{"phase", jsonText(phase.name)},
                      {"result", phase.failed ? "failed" : "ok"},
                      {"start_us", microseconds(phase.start)},
                      {"end_us", microseconds(phase.end)}};
}

Trace::Trace(std::function<void(StringRef)> onLine)
    : onLine(std::move(onLine)), origin(microseconds(std::chrono::steady_clock::now())) {}

void Trace::add(json::Object event) {
  for (const char *key : {"start_us", "end_us"})
    event[key] = event.getInteger(key).value_or(origin) - origin;
  if (onLine)
    onLine(text(json::Value(json::Object(event)), '\n'));
  events.push_back(std::move(event));
}

std::string Trace::asChromeTrace() const {
  json::Array spans;
  for (const json::Object &event : events) {
    int64_t start = event.getInteger("start_us").value_or(0);
    StringRef phase = event.getString("phase").value_or("");
    spans.push_back(
        json::Object{{"name", phase == "model" ? event.getString("model").value_or(phase) : phase},
                     {"ph", "X"},
                     {"ts", start},
                     {"dur", event.getInteger("end_us").value_or(start) - start},
                     {"pid", 1},
                     {"tid", event.getInteger("worker").value_or(0)},
                     {"args", json::Object(event)}});
  }
  return text(
      json::Value(json::Object{{"traceEvents", std::move(spans)}, {"displayTimeUnit", "ms"}}),
      '\n');
}

} // namespace graphkiln
