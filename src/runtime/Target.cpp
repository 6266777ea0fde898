#include "runtime/Target.h"

#include "lite/QuantizedTypes.h"
#include "lite/Values.h"
#include "runtime/faults/IntegerKernels.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

std::string whyTooNew(Operation *op, std::optional<Release> runtime) {
  return runtime && releaseOf(op) > *runtime ? text("it needs runtime ", releaseOf(op).str()) : "";
}

/// The kernel of 2.14 gives wrong numbers where it crops more of the depth than of the height.
bool cropsWrongly(Operation *op, std::optional<Release> runtime) {
  auto layer = dyn_cast<Conv3DTransposeOp>(op);
  if (!layer || layer.getPadding() != Padding::Same || !runtime || *runtime >= latestRelease)
    return false;
  Ints taps = loadedSizes(layer.getFilter());
  return taps.size() > 1 &&
         ((taps[0] - 1) * layer.getDilationD() > (taps[1] - 1) * layer.getDilationH() ||
          layer.getStrideD() != layer.getStrideH());
}

std::string whyUnloadable(const Target &target, Operation *op) {
  // An op with a version that no record has may take anything.
  bool isKnown = infoOf(op) && !op->hasAttr("version");
  std::string reason = target.device == Device::Micro ? whyMicroRefuses(op)
                       : isKnown                      ? whyLiteRtLacksKernel(op)
                                                      : "";
  if (reason.empty() && isKnown)
    reason = whyNoRuntimeTakes(op);
  if (reason.empty())
    reason = whyIntegersFail(op, target.device);
  if (reason.empty() && cropsWrongly(op, target.runtime))
    reason = "older kernels crop its result wrongly";
  return reason.empty() ? whyTooNew(op, target.runtime) : reason;
}

/// A copy of `op` in `block`, with float32 weights as int8, and other such tensors as `storage`.
Operation *integerTwin(Operation *op, DType storage, mlir::Block &block) {
  Type element = quantizedType(op->getContext(), storage, {1}, {0});
  auto isReal = [](Value value) { return !isAbsent(value) && dtypeOf(value) == DType::Float32; };
  Operation *twin = op->clone();
  block.push_back(twin);
  for (mlir::OpOperand &operand : twin->getOpOperands()) {
    bool isWeights =
        infoOf(op)->quantRule == QuantRule::Weighted && operand.getOperandNumber() == 1;
    Type own = isWeights ? quantizedType(op->getContext(), DType::Int8, {1}, {0}) : element;
    if (isReal(operand.get()))
      operand.set(block.addArgument(tensorType(shapeOf(operand.get()), own), op->getLoc()));
  }
  for (Value result : twin->getResults())
    if (isReal(result))
      result.setType(tensorType(shapeOf(result), element));
  return twin;
}

} // namespace

Obstacle Target::obstacleTo(Operation *op) const {
  using enum Obstacle::Severity;
  if (std::string reason = whyUnloadable(*this, op); !reason.empty())
    return {Unloadable, std::move(reason)};
  if (device == Device::Micro)
    return {};
  std::string reason = device == Device::Gpu ? whyGpuDeclines(op) : whyXnnpackDeclines(op);
  if (!reason.empty())
    return {Declined, std::move(reason)};
  reason = device == Device::Gpu ? whyGpuMisreads(op) : "";
  return {reason.empty() ? None : Misread, std::move(reason)};
}

std::string Target::whyNoIntegerKernel(Operation *op, DType storage) const {
  if (!infoOf(op) || (!runtime && device != Device::Micro))
    return "";
  mlir::Block block;
  Operation *twin = integerTwin(op, storage, block);
  std::string reason = whyTooNew(twin, runtime);
  return reason.empty() && device == Device::Micro ? whyMicroLacksKernel(twin) : reason;
}

bool Target::takesHybridChannelScales(Operation *op) const {
  if (isa<FullyConnectedOp>(op))
    return device != Device::Gpu && (!runtime || *runtime >= Release{2, 17});
  if (isa<EmbeddingLookupOp>(op))
    return !runtime || *runtime >= Release{2, 18};
  return true;
}

} // namespace graphkiln::runtime
