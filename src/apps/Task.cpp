#include "apps/Task.h"

#include "apps/WholeNumbers.h"
#include "lite/Functions.h"

namespace graphkiln::apps {
namespace {

using namespace lite;
using Holds = PortDescription::Holds;

/// With 1 for an open batch. Empty without a rank.
Ints sizesOfOne(Value output) {
  Ints sizes = shapeOf(output).hasRank() ? shapeOf(output).sizesOrDynamic() : Ints();
  if (!sizes.empty() && sizes.front() < 0)
    sizes.front() = 1;
  return sizes;
}

bool holdsBoxes(Value output) {
  Ints sizes = sizesOfOne(output);
  return sizes.size() == 3 && sizes.back() == 4;
}

std::optional<int64_t> classesHeldBy(Value output) {
  int64_t highest = highestWholeNumber(output).value_or(unbounded);
  return highest == unbounded ? std::nullopt : std::optional(highest + 1);
}

/// Boxes [1,n,4], classes and scores [1,n], and their count, in any order. Apps find them by the
/// names that they get here.
bool describeDetections(FuncOp function, Task &task) {
  auto outputs = outputsOf(function);
  std::array<SmallVector<unsigned>, 4> byRank;
  for (auto [i, output] : llvm::enumerate(outputs))
    byRank.at(std::clamp<size_t>(sizesOfOne(output).size(), 1, 4) - 1).push_back(i);
  auto &[counts, lists, boxes, others] = byRank;
  if (outputs.size() != 4 || counts.size() != 1 || lists.size() != 2 || boxes.size() != 1 ||
      !holdsBoxes(outputs[boxes.front()]))
    return false;
  auto evidence = [&](unsigned i) {
    StringRef name = task.outputs[i].name;
    return std::pair(highestWholeNumber(outputs[i]).has_value(),
                     name.contains_insensitive("score") ? -1 : name.contains_insensitive("class"));
  };
  require(evidence(lists[0]) != evidence(lists[1]), "--labels cannot tell which of the outputs ",
          quote(task.outputs[lists[0]].name), " and ", quote(task.outputs[lists[1]].name),
          " holds the classes\nname them 'classes' and 'scores'");
  if (evidence(lists[0]) < evidence(lists[1]))
    std::swap(lists[0], lists[1]);
  task.kind = Task::Detector;
  task.outputs[boxes[0]] = {.name = "location", .holds = Holds::Boxes, .isOfDetections = true};
  task.outputs[lists[0]] = {.name = "category", .isOfDetections = true, .holdsClasses = true};
  task.outputs[lists[1]] = {.name = "score", .isOfDetections = true};
  task.outputs[counts[0]] = {.name = "number of detections"};
  task.classes[lists[0]] = classesHeldBy(outputs[lists[0]]);
  return true;
}

/// Boxes [1,n,4] beside scores [1,n,classes]; or both in one tensor, as YOLO has them: before
/// version 8 as [1,n,5+classes], and since as [1,4+classes,n].
bool describeCandidates(FuncOp function, Task &task) {
  auto outputs = outputsOf(function);
  Ints first = sizesOfOne(outputs.front());
  if (outputs.size() == 1 && first.size() == 3 && std::min(first[1], first[2]) > 4 &&
      !highestWholeNumber(outputs.front())) {
    task.classes[0] = first[1] < first[2] ? first[1] - 4 : first[2] - 5;
  } else if (outputs.size() == 2 && first.size() == 3 && sizesOfOne(outputs[1]).size() == 3 &&
             llvm::any_of(outputs, holdsBoxes)) {
    bool areScoresFirst =
        !holdsBoxes(outputs[0]) ||
        (holdsBoxes(outputs[1]) && StringRef(task.outputs[1].name).contains_insensitive("box"));
    unsigned scores = areScoresFirst ? 0 : 1;
    task.classes[scores] = sizesOfOne(outputs[scores]).back();
  } else {
    return false;
  }
  task.kind = Task::DetectorWithoutSuppression;
  return true;
}

} // namespace

Task taskOf(FuncOp function, bool takesImage) {
  Task task;
  auto outputs = outputsOf(function);
  for (unsigned i = 0; i < outputs.size(); ++i)
    task.outputs.push_back({outputName(function, i)});
  task.classes.assign(outputs.size(), 0);
  if (outputs.empty() ||
      (takesImage && (describeDetections(function, task) || describeCandidates(function, task))))
    return task;
  for (auto [output, port, classes] : llvm::zip(outputs, task.outputs, task.classes)) {
    Ints sizes = sizesOfOne(output);
    if (takesImage && sizes.size() >= 3 && sizes[1] != 1) {
      task.kind = Task::Segmenter;
      port.holds = Holds::Masks;
    }
    port.holdsClasses = dtypeOf(output) != DType::Bool && highestWholeNumber(output);
    if (port.holdsClasses)
      classes = classesHeldBy(output);
    else if (!sizes.empty())
      classes = std::max<int64_t>(sizes.back(), 0);
  }
  return task;
}

} // namespace graphkiln::apps
