#include "report/DescribeTiming.h"

#include "lite/Functions.h"
#include "report/GraphFacts.h"

#include "llvm/Support/Format.h"

namespace graphkiln {
namespace {

std::string formatSeconds(double seconds) {
  if (seconds >= 0.9995)
    return text(llvm::format("%.2f s", seconds));
  return text(seconds >= 0.9995e-3 ? llvm::format("%.3g ms", seconds * 1e3)
                                   : llvm::format("%.3g us", seconds * 1e6));
}

using NamedSeconds = std::vector<std::pair<std::string, double>>;

void summarizeSlowest(SummaryLines &lines, StringRef label, NamedSeconds parts, size_t most) {
  double all = llvm::sum_of(llvm::make_second_range(parts));
  llvm::stable_sort(parts, [](const auto &a, const auto &b) { return a.second > b.second; });
  for (const auto &[name, seconds] : ArrayRef(parts).take_front(most))
    if (seconds > all / 200)
      lines.emplace_back(
          std::exchange(label, ""),
          text(llvm::format("%3.0f%% %9s  ", 100 * seconds / all, formatSeconds(seconds).c_str()),
               name));
}

} // namespace

void describeTiming(Account &account, ModuleOp module, const check::Invocation &call,
                    unsigned threads, const check::Timing &timing) {
  const std::vector<double> &calls = timing.callSeconds;
  double median = calls[(calls.size() - 1) / 2], slow = calls[calls.size() * 9 / 10];
  std::map<std::string, double> byKind;
  NamedSeconds byLayer;
  llvm::json::Array layers, shapes;
  llvm::json::Object kinds;
  GraphFacts graph(module);
  for (const GraphFacts::Layer &layer : graph.layers()) {
    double seconds = timing.opSeconds.lookup(layer.op);
    std::string kind(lite::displayName(layer.op)), name(lite::sourceName(layer.op->getLoc()));
    kinds[kind] = byKind[kind] += seconds;
    byLayer.emplace_back(text(kind, ' ', quote(name)), seconds);
    layers.push_back(
        llvm::json::Object{{"name", jsonText(name)}, {"op", kind}, {"seconds", seconds}});
  }
  std::string sizes;
  for (const Tensor &input : call.inputs) {
    shapes.push_back(llvm::json::Array(input.shape()));
    sizes += text(shapes.size() <= 4 ? text(' ', input.shape()) : shapes.size() == 5 ? " ..." : "");
  }
  StringRef signature = lite::signatureOf(call.function);
  account.report["timing"] = llvm::json::Object{{"signature", jsonText(signature)},
                                                {"input_shapes", std::move(shapes)},
                                                {"threads", threads},
                                                {"calls", calls.size()},
                                                {"seconds", median},
                                                {"fastest_seconds", calls.front()},
                                                {"p90_seconds", slow},
                                                {"first_call_seconds", timing.firstCallSeconds},
                                                {"load_seconds", timing.loadSeconds},
                                                {"memory_bytes", timing.memoryBytes},
                                                {"ops", std::move(kinds)},
                                                {"layers", std::move(layers)}};
  SummaryLines &lines = account.summary;
  lines.emplace_back("timed", text(counted(calls.size(), "call"),
                                   signature.empty() ? "" : " of " + quote(signature),
                                   sizes.empty() ? "" : " with", sizes,
                                   ", on LiteRT with XNNPACK and ", counted(threads, "thread")));
  lines.emplace_back("latency",
                     text(formatSeconds(median), "; the fastest ", formatSeconds(calls.front()),
                          ", nine in ten under ", formatSeconds(slow)));
  lines.emplace_back("load", text(formatSeconds(timing.loadSeconds), ", then ",
                                  formatSeconds(timing.firstCallSeconds), " for the first call"));
  lines.emplace_back("memory", formatBytes(timing.memoryBytes));
  summarizeSlowest(lines, "by op", {byKind.begin(), byKind.end()}, 8);
  summarizeSlowest(lines, "slowest", std::move(byLayer), 5);
}

} // namespace graphkiln
