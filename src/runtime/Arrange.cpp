#include "runtime/Arrange.h"

#include "lite/Functions.h"
#include "lite/Values.h"
#include "runtime/SmallestSizes.h"
#include "runtime/faults/GpuFences.h"
#include "runtime/faults/IntegerKernels.h"
#include "runtime/faults/Passes.h"
#include "runtime/micro/CustomOps.h"
#include "runtime/micro/Micro.h"
#include "support/Job.h"

namespace graphkiln::runtime {
namespace {

bool isRestricted(const Target &target) { return target.device != Device::Cpu || target.runtime; }

bool servesDelegate(const Target &target, bool optimizes) {
  return target.device == Device::Gpu || optimizes;
}

void adviseOnGpu(ModuleOp module, const Partitions &partitions) {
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

} // namespace

void fitBeforeQuantizing(ModuleOp module, const Target &target) {
  if (!isRestricted(target))
    return;
  Phase phase("fit");
  if (target.device == Device::Micro)
    defineDetectionKernel(module);
  fitToTarget(module, target,
              {.forDelegate = target.device == Device::Gpu,
               .mayChangeWeights = false,
               .mayUseFloat = false});
}

void fitOrRefuse(ModuleOp module, const Target &target, bool optimizes, bool integerOnly) {
  Phase phase("fit");
  // The quantiser may have joined uint8 weights to int8 activations.
  if (target.device == Device::Micro)
    moveUnsignedToSigned(module);
  fitToTarget(module, target,
              {.forDelegate = servesDelegate(target, optimizes), .mayUseFloat = !integerOnly});
  avoidIntegerFaults(module, target.device);
  refuseUnloadable(module, target);
}

Partitions arrangeForDelegate(ModuleOp module, const Target &target, bool optimizes) {
  Phase phase("arrange");
  Delegate delegate = target.device == Device::Gpu ? Delegate::Gpu : Delegate::Xnnpack;
  if (optimizes && target.device != Device::Micro)
    chunkLoops.run(module);
  guardEmptyTensors.run(module);
  guardXnnpackFolding.run(module);
  protectSharedTensors.run(module);
  if (servesDelegate(target, optimizes)) {
    copySharedConstants(module, target);
    orderForDelegate(module, delegate);
  }
  if (target.device == Device::Gpu)
    fenceOffGpu.run(module);
  deferSubgraphs.run(module);
  // The guards have added ops.
  if (target.runtime)
    refuseUnloadable(module, target);
  storeSmallestSizes(module);
  Partitions partitions = predictPartitions(module, delegate);
  if (target.device == Device::Gpu)
    adviseOnGpu(module, partitions);
  return partitions;
}

} // namespace graphkiln::runtime
