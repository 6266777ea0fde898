#include "quantize/calibration/ChannelGroups.h"

#include "quantize/graph/Kernels.h"

#include "llvm/ADT/SetVector.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

bool activationKeepsGains(Operation *op) {
  return activationOf(op) == Activation::None || activationOf(op) == Activation::Relu;
}

bool endsInWholeChannels(Value value, int64_t channels) {
  Shape shape = shapeOf(value);
  return shape.hasRank() && shape.rank() > 0 && shape[-1].isStatic() &&
         shape[-1].size() % channels == 0;
}

/// Whether `op(gains * x)` is `gains * op(x)`, with the gains on all its float operands.
bool handsGainsOn(Operation *op, int64_t channels) {
  if (isa<ReshapeOp, SqueezeOp, ExpandDimsOp, ReluOp, LeakyReluOp>(op))
    return true;
  if (!isa<AddOp, SubOp, MaxPool2DOp, AveragePool2DOp, ResizeBilinearOp, ResizeNearestNeighborOp,
           PadOp, MeanOp>(op) ||
      !activationKeepsGains(op))
    return false;
  Value result = op->getResult(0);
  if (!endsInWholeChannels(result, channels) || llvm::any_of(realOperands(op), [&](Value operand) {
        return !endsInWholeChannels(operand, channels) ||
               shapeOf(operand)[-1] != shapeOf(result)[-1];
      }))
    return false;
  if (!isa<MeanOp>(op))
    return true;
  std::optional<Ints> axes = constantInts(op->getOperand(1));
  return axes && !llvm::is_contained(*axes, -1) &&
         !llvm::is_contained(*axes, rankOf(op->getOperand(0)) - 1);
}

/// Weights that another op reads too would have to be stored twice.
std::optional<Layer> scalableLayer(Operation *op) {
  std::optional<Layer> layer = Layer::of(op);
  bool isScalable = layer && isFloat32(layer->input()) && isFloat32(layer->filter()) &&
                    layer->filter().hasOneUse();
  return isScalable ? layer : std::nullopt;
}

/// Grows a group from one layer's result, and tells whether only layers lie around it.
class GroupFinder {
public:
  explicit GroupFinder(const Layer &first) : group{first.channels()} {
    members.insert(first.operation()->getResult(0));
    for (size_t i = 0; i < members.size(); ++i) {
      Value member = members[i];
      visitProducer(member);
      for (Operation *user : member.getUsers())
        visitUser(user);
    }
  }

  ChannelGroup group;
  llvm::SetVector<Value> members;
  bool isEnclosed = true;

private:
  void visitProducer(Value value) {
    Operation *op = value.getDefiningOp();
    if (op && handsGainsOn(op, group.channels)) {
      members.insert_range(realOperands(op));
    } else if (std::optional<Layer> layer = op ? scalableLayer(op) : std::nullopt) {
      isEnclosed &= layer->channels() == group.channels && activationKeepsGains(op);
      group.producers.push_back(*layer);
    } else {
      isEnclosed = false;
      return;
    }
    if (!keepsScale(op))
      group.rounded.push_back(value);
  }

  void visitUser(Operation *op) {
    if (handsGainsOn(op, group.channels)) {
      members.insert(op->getResult(0));
    } else if (std::optional<Layer> layer = scalableLayer(op)) {
      isEnclosed &= layer->inputDepth() % group.channels == 0;
      group.consumers.push_back(*layer);
    } else {
      isEnclosed &= isa<ShapeOp>(op);
    }
  }
};

} // namespace

std::vector<ChannelGroup> findChannelGroups(ModuleOp module) {
  std::vector<ChannelGroup> groups;
  llvm::DenseSet<Value> visited;
  module.walk([&](Operation *op) {
    std::optional<Layer> layer = scalableLayer(op);
    if (!layer || visited.contains(op->getResult(0)))
      return;
    GroupFinder finder(*layer);
    visited.insert_range(finder.members);
    if (finder.isEnclosed && finder.group.channels > 1)
      groups.push_back(std::move(finder.group));
  });
  return groups;
}

} // namespace graphkiln::quantize
