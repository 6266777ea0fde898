#include "driver/Conversion.h"
#include "driver/Describe.h"
#include "driver/TargetFlags.h"
#include "driver/check/Bounds.h"
#include "driver/check/Cost.h"
#include "driver/check/SelfCheck.h"
#include "runtime/Fit.h"
#include "support/Job.h"
#include "tflite/Reader.h"

namespace graphkiln {
namespace {

class CheckStage : public Stage {
public:
  explicit CheckStage(const Settings &settings)
      : isDemanded(settings.isOn("verify")), isForbidden(settings.isOn("no-verify")) {
    if (isDemanded && isForbidden)
      usageError("--verify and --no-verify contradict each other");
  }

  void afterImport(Conversion &conversion) override {
    if (isForbidden)
      result.whyNot = "--no-verify was given";
    else if (!isDemanded && !isCheapToCheck(*conversion.module))
      result.whyNot = tooCostlyToCheck;
    else
      reference = conversion.module->clone();
  }

  /// Quantising changes the numbers on purpose, and measures by how much.
  void beforeQuantizing(Conversion &conversion) override {
    if (!reference)
      return;
    if (conversion.settings.has("quantize") || hasTrainedRanges(conversion))
      subject = "the float graph";
    else if (runtime::mayChangeRounding(*conversion.module, targetOf(conversion.settings)))
      subject = "the graph, before it was fitted to the target,";
    else
      return;
    check(*conversion.module);
  }

  void afterSerializing(Conversion &conversion) override {
    if (reference) {
      OwnedModule file = readBack(conversion);
      subject = file ? "the file" : "the graph";
      check(file ? *file : *conversion.module);
    }
    describe(conversion);
  }

private:
  static bool hasTrainedRanges(const Conversion &conversion) {
    bool found = false;
    conversion.module.get().walk(
        [&](Operation *op) { found |= isa<lite::FakeQuantOp, lite::QuantizeOp>(op); });
    return found && conversion.source.format != SourceFormat::Tflite;
  }

  /// Covers the writer too. Null if the file is too large to copy, or the reader does not take it.
  static OwnedModule readBack(const Conversion &conversion) {
    constexpr uint64_t largestCopied = 64 << 20;
    if (conversion.image.size() > largestCopied)
      return nullptr;
    auto files = filesInMemory("the result", {{"model", conversion.image.joined()}});
    try {
      return tflite::importModel(*conversion.context, *files, "model", {});
    } catch (const Error &) {
      throwIfCancelled();
      return nullptr;
    }
  }

  void check(ModuleOp module) {
    Phase phase("check");
    result = checkAgainst(module, *reference, !isDemanded);
    reference = nullptr;
    if (isDemanded && !result.whyNot.empty())
      warn(text("the result is not checked: ", result.whyNot));
  }

  void describe(Conversion &conversion) const {
    bool wasDone = result.whyNot.empty();
    conversion.report["check"] = llvm::json::Object{
        {"done", wasDone},
        {"reason", wasDone ? nullptr : jsonText(result.whyNot)},
        {"relative_error", wasDone ? llvm::json::Value(result.largestError) : nullptr}};
    conversion.summary.emplace_back(
        "check",
        wasDone ? text(subject, " matches the source on seeded inputs",
                       result.largestError == 0 ? ", exactly"
                                                : ", within " + formatError(result.largestError))
                : "not done: " + result.whyNot);
  }

  bool isDemanded, isForbidden;
  OwnedModule reference;
  CheckResult result;
  StringRef subject;
};

const StageDefinition checkStageDefinition(
    StageDefinition::Position::Check,
    {"Checking",
     {{"verify", FlagKind::Switch, "",
       "Compare the result with the unoptimised graph. Default: where that is quick"},
      {"no-verify", FlagKind::Switch, "", "Never compare them"}}},
    [](const Settings &settings) -> std::unique_ptr<Stage> {
      return std::make_unique<CheckStage>(settings);
    });

} // namespace
} // namespace graphkiln
