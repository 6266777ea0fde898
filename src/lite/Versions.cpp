#include "lite/Versions.h"

#include "lite/Ops.h"
#include "lite/Values.h"

namespace graphkiln::lite {
namespace {

double scaleOf(Value value) {
  auto type = dyn_cast<mlir::quant::UniformQuantizedType>(elementTypeOf(value));
  return type ? type.getScale() : 0;
}

bool usesBlockwiseQuantization(Operation *op) {
  return llvm::any_of(op->getOperands(), [](Value operand) {
    return !isAbsent(operand) &&
           isa<mlir::quant::UniformQuantizedSubChannelType>(elementTypeOf(operand));
  });
}

} // namespace

std::optional<Release> Release::parse(StringRef spelling) {
  SmallVector<StringRef, 3> parts;
  spelling.split(parts, '.');
  if (parts.size() == 2)
    parts.push_back("0");
  Release release;
  if (parts.size() != 3 || parts[0].getAsInteger(10, release.major) ||
      parts[1].getAsInteger(10, release.minor) || parts[2].getAsInteger(10, release.patch))
    return std::nullopt;
  return release;
}

int versionOf(Operation *op) {
  const OpInfo *info = infoOf(op);
  // A file gave the op a version that no record has.
  if (auto version = op->getAttrOfType<mlir::IntegerAttr>("version"))
    return static_cast<int>(version.getInt());
  if (!info)
    return 1;
  int needed = 1;
  for (const VersionInfo &version : info->versions)
    if (!version.isNeeded || version.isNeeded(OpFacts(op)))
      needed = std::max(needed, version.version);
  return needed;
}

Release releaseOf(Operation *op) {
  Release release;
  auto raiseTo = [&](StringRef spelling) {
    release = std::max(release, Release::parse(spelling).value_or(release));
  };
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    raiseTo(opaque.getRelease());
  if (isa<CompositeOp>(op))
    raiseTo("2.17");
  if (const OpInfo *info = infoOf(op)) {
    int needed = versionOf(op);
    for (const VersionInfo &version : info->versions)
      if (version.version == 0 ? version.isNeeded(OpFacts(op)) : version.version <= needed)
        raiseTo(version.release);
    bool isKnown = llvm::any_of(info->versions, [&](const auto &v) { return v.version >= needed; });
    if (!isKnown || std::max(typeReach(op), rankReach(op)) != Reach::Record)
      release = std::max(release, latestRelease);
  }
  // No op version marks blockwise scales, which older runtimes cannot read.
  if (usesBlockwiseQuantization(op))
    raiseTo("2.20");
  return release;
}

Release oldestRuntime(Operation *root) {
  Release release;
  root->walk([&](Operation *op) { release = std::max(release, releaseOf(op)); });
  return release;
}

bool OpFacts::has(unsigned operand) const {
  return operand < op->getNumOperands() && !isAbsent(op->getOperand(operand));
}

std::optional<DType> OpFacts::in(unsigned operand) const {
  return has(operand) ? std::optional(dtypeOf(op->getOperand(operand))) : std::nullopt;
}

DType OpFacts::out(unsigned result) const { return dtypeOf(op->getResult(result)); }

bool OpFacts::is(DType type) const { return in(infoOf(op)->typedOperand) == type; }

bool OpFacts::isQuantized(unsigned operand) const {
  return has(operand) && lite::isQuantized(op->getOperand(operand));
}

bool OpFacts::isPerAxis(unsigned operand) const {
  return isQuantized(operand) && scale(operand) == 0;
}

bool OpFacts::resultIsPerAxis() const {
  return lite::isQuantized(op->getResult(0)) && resultScale() == 0;
}

bool OpFacts::isSparse(unsigned operand) const {
  Operation *producer = has(operand) ? op->getOperand(operand).getDefiningOp() : nullptr;
  return producer && isa<StoredOp>(producer) && producer->hasAttr("sparsity");
}

bool OpFacts::isHybrid(unsigned weights) const {
  return in(0) == DType::Float32 && in(weights) == DType::Int8;
}

int64_t OpFacts::rank(unsigned operand) const {
  if (!has(operand))
    return -1;
  Shape shape = shapeOf(op->getOperand(operand));
  return shape.hasRank() ? shape.rank() : -1;
}

int64_t OpFacts::dim(unsigned operand, int64_t axis) const {
  return axis < rank(operand) ? shapeOf(op->getOperand(operand))[axis].sizeOrDynamic() : -1;
}

bool OpFacts::broadcastsAboveRank(int64_t limit) const {
  return std::max(rank(0), rank(1)) > limit &&
         shapeOf(op->getOperand(0)) != shapeOf(op->getOperand(1));
}

bool OpFacts::isDilated() const {
  return llvm::any_of(infoOf(op)->options, [&](const OptionInfo &info) {
    return info.name.starts_with("dilation") && option(info.name) != 1;
  });
}

bool OpFacts::samePaddingIsNegative() const {
  auto isNegative = [&](int64_t axis, StringRef strideName, StringRef dilationName) {
    int64_t stride = std::max<int64_t>(option(strideName), 1);
    int64_t unread = dim(0, axis) < 0 ? stride - 1 : (dim(0, axis) - 1) % stride;
    return dim(1, axis) > 0 && (dim(1, axis) - 1) * option(dilationName) < unread;
  };
  return static_cast<Padding>(option("padding")) == Padding::Same &&
         (dim(1, 1) != 1 || dim(1, 2) != 1) &&
         (isNegative(1, "stride_h", "dilation_h") || isNegative(2, "stride_w", "dilation_w"));
}

double OpFacts::scale(unsigned operand) const {
  return has(operand) ? scaleOf(op->getOperand(operand)) : 0;
}

double OpFacts::resultScale() const { return scaleOf(op->getResult(0)); }

int64_t OpFacts::option(StringRef name) const { return intOption(op, name); }

} // namespace graphkiln::lite
