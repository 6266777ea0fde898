// Ops that read a shape, or rearrange a whole tensor.

#include "decompose/nn/Planar.h"
#include "import/onnx/lowerings/Common.h"
#include "import/onnx/lowerings/ComputedAxes.h"

namespace graphkiln::onnx {
namespace {

Values identity(const Node &node, Builder &) { return {node.rawInput(0)}; }

Values dropout(const Node &node, Builder &b) {
  node.ignoreAttrs({"seed", "ratio"});
  node.ignoreInput(1);
  bool isTraining = node.hasInput(2) && node.intInput(2) != 0;
  if (isTraining && !(node.hasInput(1) && splatOf(node.input(1)) == 0.0))
    unsupported("training mode is not supported");
  Value x = node.input(0);
  if (!node.needsOutput(1))
    return {x};
  return {x, b.fill(b.shape(x), b.scalar(1, node.opset() >= 10 ? DType::Bool : dtypeOf(x)))};
}

Values shape(const Node &node, Builder &b) {
  Value x = node.rawInput(0);
  require(isa<mlir::TensorType>(x.getType()), "input 0 is not a tensor");
  if (!node.hasAttr("start") && !node.hasAttr("end"))
    return {toInt64(b, b.shape(x))};
  int64_t rank = rankOf(x);
  auto bound = [&](StringRef name, int64_t fallback) {
    int64_t axis = node.wideIntAttr(name, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = bound("start", 0);
  return {toInt64(b, array::sizesOf(b, x, start, std::max(start, bound("end", rank))))};
}

Values size(const Node &node, Builder &b) { return {toInt64(b, array::countOf(b, node.input(0)))}; }

Values reshape(const Node &node, Builder &b) {
  Value x = node.input(0);
  Value target = node.sizesInput(1);
  std::optional<Dims> known = symbolicInts(target);
  auto mayBeZero = [](const Dim &dim) { return dim == 0 || dim.isAnonymous(); };
  if (node.boolAttr("allowzero") || (known && llvm::none_of(*known, mayBeZero)))
    return {b.reshapeTo(x, target)};

  // A size of 0 stands for the input's size on the same axis.
  Values sizes = elementsOfVector(b, target);
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    Dim symbol = knownSize(size);
    auto position = static_cast<int64_t>(axis);
    if (symbol == 0)
      size = b.dim(x, position);
    else if (symbol.isAnonymous() && position < rankOf(x))
      size = b.select(b.equal(size, 0), b.dim(x, position), size);
  }
  return {b.reshapeTo(x, vectorOf(b, sizes))};
}

Values flatten(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t rank = rankOf(x);
  int64_t axis = node.intAttr("axis", 1);
  axis = axis == rank ? rank : normalizeAxis(axis, rank);
  return {array::mergeAxes(b, x, {axis, rank - axis})};
}

Values squeeze(const Node &node, Builder &b) {
  Value x = node.input(0);
  if (areComputed(node.optionalInput(1)))
    return {squeezeAt(b, x, node.input(1))};
  if (std::optional<Ints> axes = node.intsArgument("axes", 1, 13); axes && !axes->empty())
    return {b.squeeze(x, normalizedAxes(*axes, rankOf(x)))};
  return {array::squeezeAll(b, x)};
}

Values unsqueeze(const Node &node, Builder &b) {
  Value x = node.input(0);
  if (areComputed(node.optionalInput(1)))
    return {unsqueezeAt(b, x, node.input(1))};
  std::optional<Ints> given = node.intsArgument("axes", 1, 13);
  if (!given)
    refuse("it has no axes");
  Ints axes = normalizedAxes(*given, rankOf(x) + std::ssize(*given));
  llvm::sort(axes);
  for (int64_t axis : axes)
    x = b.expandDims(x, axis);
  return {x};
}

Values transpose(const Node &node, Builder &b) {
  Value x = node.input(0);
  if (node.hasAttr("perm"))
    return {b.transpose(x, node.intsAttr("perm"))};
  return {b.transpose(x, llvm::to_vector(llvm::reverse(sequence(0, rankOf(x)))))};
}

/// Both sides broadcast: a wanted size of 1 keeps the input's.
Value expandedSize(Builder &b, Value x, int64_t axis, Value wanted) {
  Dim own = shapeOf(x)[axis];
  Dim symbol = knownSize(wanted);
  if (symbol == 1 || symbol == own)
    return b.dim(x, axis);
  if (own == 1 || symbol.isStatic())
    return wanted;
  return own.isStatic() ? b.dim(x, axis) : b.select(b.equal(wanted, 1), b.dim(x, axis), wanted);
}

Values expand(const Node &node, Builder &b) {
  Value x = node.input(0);
  Values sizes = elementsOfVector(b, node.sizesInput(1));
  int64_t rank = rankOf(x);
  while (std::ssize(sizes) < rank)
    sizes.insert(sizes.begin(), b.intScalar(1));
  for (int64_t axis = -rank; axis < 0; ++axis)
    sizes.end()[axis] = expandedSize(b, x, axis, sizes.end()[axis]);
  return {b.broadcastTo(x, vectorOf(b, sizes))};
}

Values tile(const Node &node, Builder &b) {
  return {b.op<TileOp>({node.input(0), node.sizesInput(1)})};
}

int64_t blockSize(const Node &node) {
  requireRank(node.input(0), 4, "the input");
  return node.intAttr("blocksize");
}

/// The runtime's order of channels is DCR: row in the block, column, then depth.
bool hasDepthFirst(const Node &node) {
  return node.choiceAttr<bool>("mode", {{"DCR", false}, {"CRD", true}});
}

Values depthToSpace(const Node &node, Builder &b) {
  return {nn::depthToSpace(b, node.input(0), blockSize(node), hasDepthFirst(node))};
}

Values spaceToDepth(const Node &node, Builder &b) {
  return {nn::spaceToDepth(b, node.input(0), blockSize(node), hasDepthFirst(node))};
}

constexpr auto keep = OnQuantized::KeepScale;

const Lowerings shapeLowerings = {
    {"Identity", identity},
    {"Dropout", dropout, "Not in training mode."},
    {"Shape", shape},
    {"Size", size},
    {"Reshape", reshape, "", keep},
    {"Flatten", flatten, "", keep},
    {"Squeeze", squeeze, "", keep},
    {"Unsqueeze", unsqueeze, "", keep},
    {"Transpose", transpose, "", keep},
    {"Expand", expand, "", keep},
    {"Tile", tile, "", keep},
    {"DepthToSpace", depthToSpace, "", keep},
    {"SpaceToDepth", spaceToDepth, "", keep},
};

} // namespace
} // namespace graphkiln::onnx
