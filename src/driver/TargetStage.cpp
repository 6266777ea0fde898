#include "driver/Conversion.h"
#include "driver/DescribePartitions.h"
#include "driver/TargetFlags.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "runtime/Fit.h"
#include "runtime/SharedConstants.h"
#include "runtime/faults/GpuFences.h"
#include "runtime/faults/IntegerKernels.h"
#include "runtime/faults/SharedTensors.h"
#include "runtime/faults/XnnpackFolding.h"
#include "runtime/memory/PeakOrder.h"
#include "runtime/micro/Micro.h"
#include "support/Job.h"

namespace graphkiln {
namespace {

using runtime::Device;

/// What every target does: rewrite the ops that meet an obstacle, and refuse those that cannot run.
class TargetStage : public Stage {
public:
  explicit TargetStage(const runtime::Target &target) : target(target) {}

  /// The quantiser must find ranges for the ops that an op is spelled out in.
  void beforeQuantizing(Conversion &conversion) override {
    const Settings &settings = conversion.settings;
    if ((settings.has("quantize") || settings.has("save-statistics")) && isRestricted())
      fit(conversion, {.forDelegate = target.device == Device::Gpu,
                       .mayChangeWeights = false,
                       .mayUseFloat = false});
  }

  void beforeSerializing(Conversion &conversion) override {
    fit(conversion, {.forDelegate = servesDelegate(conversion),
                     .mayUseFloat = !conversion.settings.isOn("integer-only")});
    runtime::avoidIntegerFaults(*conversion.module, target.device);
    if (isRestricted())
      runtime::refuseUnloadable(*conversion.module, target);
    conversion.report["target"] = runtime::deviceNames[static_cast<size_t>(target.device)];
    Phase phase("arrange");
    arrange(conversion);
  }

protected:
  virtual void arrange(Conversion &conversion) = 0;

  bool servesDelegate(const Conversion &conversion) const {
    return target.device == Device::Gpu || !conversion.settings.isOn("no-optimize");
  }

  runtime::Target target;

private:
  bool isRestricted() const { return target.device != Device::Cpu || target.runtime; }

  void fit(Conversion &conversion, const runtime::FitOptions &options) const {
    Phase phase("fit");
    runtime::fitToTarget(*conversion.module, target, options);
  }
};

class DelegateStage final : public TargetStage {
public:
  using TargetStage::TargetStage;

private:
  void arrange(Conversion &conversion) override {
    ModuleOp module = *conversion.module;
    auto delegate =
        target.device == Device::Gpu ? runtime::Delegate::Gpu : runtime::Delegate::Xnnpack;
    runtime::guardXnnpackFolding.run(module);
    runtime::protectSharedTensors.run(module);
    if (servesDelegate(conversion)) {
      runtime::copySharedConstants(module, target);
      runtime::orderForDelegate(module, delegate);
    }
    if (target.device == Device::Gpu)
      runtime::fenceOffGpu.run(module);
    runtime::Partitions partitions = runtime::predictPartitions(module, delegate);
    conversion.report["partitions"] = describePartitions(module, partitions);
    llvm::append_range(conversion.summary, summarizePartitions(partitions));
    if (target.device == Device::Gpu)
      adviseOnGpu(module, partitions);
  }

  static void adviseOnGpu(ModuleOp module, const runtime::Partitions &partitions) {
    if (partitions.leftOut.empty())
      return;
    auto isOpen = [](Value input) { return !lite::shapeOf(input).isStatic(); };
    for (FuncOp entry : lite::entryFunctions(module))
      if (llvm::any_of(entry.getArguments(), isOpen))
        warn("an input has open sizes; the GPU may take more if --input-tensor fixes them");
    if (partitions.clusters.size() > 1)
      warn("the GPU delegate runs only the cluster with the most ops, unless its option "
           "max_delegated_partitions is raised");
  }
};

class MicroStage final : public TargetStage {
public:
  MicroStage(const runtime::Target &target, const Settings &settings)
      : TargetStage(target), mostArena(settings.byteCount("max-arena")),
        sourceName(settings.string("c-name").value_or("model")) {
    auto isWordCharacter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
    if (sourceName.empty() || !llvm::isAlpha(sourceName.front()) ||
        !llvm::all_of(sourceName, isWordCharacter))
      usageError("--c-name takes a letter and then letters, digits or _, not ", quote(sourceName));
  }

  void afterImport(Conversion &conversion) override { runtime::fixInterface(*conversion.module); }

  void afterSerializing(Conversion &conversion) override {
    uint64_t flashBytes = conversion.image.size();
    if (flashBytes > mostBytes)
      unsupported("the file would have ", formatBytes(flashBytes), ", more than Micro can address");
    conversion.report["memory"] =
        llvm::json::Object{{"arena_bytes", arenaBytes}, {"flash_bytes", flashBytes}};
    conversion.summary.emplace_back("memory", text(arenaBytes, " bytes of arena for tensors, ",
                                                   flashBytes, " bytes of flash for the model"));
    if (std::optional<std::string> folder = conversion.settings.string("emit-c"))
      for (auto &[name, content] :
           runtime::emitSources(*conversion.module, conversion.image, arenaBytes, sourceName))
        conversion.sideFiles.push_back(
            {std::filesystem::path(*folder) / name, std::move(content), /*makesFolder=*/true});
  }

private:
  static constexpr uint64_t mostBytes = std::numeric_limits<int32_t>::max();

  void arrange(Conversion &conversion) override {
    ModuleOp module = *conversion.module;
    runtime::orderForMemoryPass.run(module);
    runtime::MemoryPlan plan =
        runtime::planMemory(lite::entryFunctions(module).front(), mlir::SymbolTable(module));
    arenaBytes = plan.arenaBytes;
    if (std::cmp_greater(arenaBytes, std::min(mostArena.value_or(mostBytes), mostBytes)))
      refuseArena(conversion, plan);
    if (!conversion.settings.isOn("no-memory-plan"))
      runtime::embedMemoryPlan(module, plan);
  }

  [[noreturn]] void refuseArena(const Conversion &conversion,
                                const runtime::MemoryPlan &plan) const {
    std::string message = text("the tensors need an arena of ", arenaBytes, " bytes, more than ",
                               mostArena ? text("--max-arena ", *mostArena) : "Micro can address");
    auto largest = llvm::max_element(
        plan.tensors, [](const auto &a, const auto &b) { return a.bytes < b.bytes; });
    if (largest != plan.tensors.end())
      message += text("\nthe largest is ", quote(lite::sourceName(largest->value.getLoc())), ", ",
                      formatType(largest->value.getType()), ", of ", largest->bytes, " bytes");
    if (largest != plan.tensors.end() && lite::dtypeOf(largest->value) == DType::Float32)
      message += text("\ntry ", conversion.settings.has("quantize") ? "" : "--quantize int8 ",
                      "--io-type int8");
    throwError(ErrorKind::Check, message);
  }

  std::optional<uint64_t> mostArena;
  std::string sourceName;
  int64_t arenaBytes = 0;
};

const StageDefinition targetStage(StageDefinition::Position::Target, targetFlags(),
                                  [](const Settings &settings) -> std::unique_ptr<Stage> {
                                    runtime::Target target = targetOf(settings);
                                    if (target.device == Device::Micro)
                                      return std::make_unique<MicroStage>(target, settings);
                                    return std::make_unique<DelegateStage>(target);
                                  });

} // namespace
} // namespace graphkiln
