#include "report/DescribeApp.h"

#include "llvm/ADT/StringExtras.h"

namespace graphkiln {
namespace {

std::string formatForChannels(ArrayRef<float> numbers) {
  return llvm::join(llvm::map_range(numbers.take_front(4), [](float x) { return text(x); }), ",");
}

llvm::json::Object describePort(const apps::PortDescription &port, SummaryLines &lines,
                                const std::map<std::string, StringRef> &files) {
  llvm::json::Object described{{"name", jsonText(port.name)}};
  auto say = [&](const auto &...pieces) {
    lines.emplace_back("", text(quote(port.name), pieces...));
  };
  auto isFinite = [](float number) { return std::isfinite(number); };
  if (!port.mean.empty() &&
      llvm::all_of(llvm::concat<const float>(port.mean, port.deviation), isFinite)) {
    described["mean"] = port.mean;
    described["std"] = port.deviation;
    say(" is (pixel - ", formatForChannels(port.mean), ") / ", formatForChannels(port.deviation));
  }
  if (port.holds == apps::PortDescription::Holds::Boxes) {
    described["boxes"] = port.boxes.name();
    say(" has boxes as ",
        port.boxes.startsWithX ? "left, top, right, bottom" : "top, left, bottom, right",
        port.boxes.isInPixels ? ", in pixels" : ", in shares of the image");
  }
  if (auto file = files.find(port.labelFile); file != files.end()) {
    std::vector<std::string> names;
    for (StringRef line : llvm::split(file->second.rtrim("\r\n"), '\n'))
      names.push_back(line.rtrim('\r').str());
    described["labels"] = llvm::json::Array(llvm::map_range(names, jsonText));
    say(" has ", counted(names.size(), "label"), ": ", quoteList(names, 3));
  }
  return described;
}

} // namespace

void describeApp(Account &account, const apps::Description &description,
                 const std::map<std::string, StringRef> &files) {
  account.summary.emplace_back("for apps", quote(description.name));
  auto describeAll = [&](ArrayRef<apps::PortDescription> ports) {
    llvm::json::Array list;
    for (const apps::PortDescription &port : ports)
      list.push_back(describePort(port, account.summary, files));
    return list;
  };
  account.report["app_metadata"] =
      llvm::json::Object{{"name", jsonText(description.name)},
                         {"inputs", describeAll(description.inputs)},
                         {"outputs", describeAll(description.outputs)}};
}

} // namespace graphkiln
