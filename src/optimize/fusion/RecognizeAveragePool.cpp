// JAX has only sums over windows. A mean that leaves out the padding is such a sum over the number
// of elements in each window.

#include "decompose/nn/Window.h"
#include "optimize/Affine.h"

namespace graphkiln::optimizer {
namespace {

/// How many elements of the input lie in each window.
Ints countsInside(const nn::WindowAxis &window, int64_t length, int64_t windows) {
  return llvm::map_to_vector<6>(llvm::seq(windows), [&](int64_t i) {
    int64_t start = i * window.stride - window.before;
    return std::min(start + window.size, length) - std::max<int64_t>(start, 0);
  });
}

// average_pool(pad(x)) * size / counts  ->  average_pool(x) [same]
// Holds in float32 when the zeros are those of SAME padding, and the counts leave them out.
LogicalResult recognizeAveragePool(DivOp op, Rewriter &rewriter) {
  std::optional<Affine> sum = soleAffineProducer(op.getLhs());
  auto pool = sum ? soleProducer<AveragePool2DOp>(sum->input) : nullptr;
  Operation *pad = pool ? pool.getInput().getDefiningOp() : nullptr;
  std::optional<ConstantPadding> padding = pad ? paddingOf(pad) : std::nullopt;
  if (!padding || padding->value != 0 || !sum->isUniform() || sum->shifts() ||
      op.getActivation() != Activation::None || activationOf(pool) != Activation::None ||
      pool.getPadding() != Padding::Valid || padding->amounts.size() != 8)
    return rewriter.decline("no quotient of a sum over windows that are padded with zeros");
  Value input = pad->getOperand(0);
  Shape shape = shapeOf(input);
  Shape pooled = shapeOf(pool);
  const Ints &amounts = padding->amounts;
  nn::WindowAxes axes{{intOption(pool, "filter_height"), intOption(pool, "stride_h"), 1,
                       nn::Padding::Explicit, amounts[2], amounts[3]},
                      {intOption(pool, "filter_width"), intOption(pool, "stride_w"), 1,
                       nn::Padding::Explicit, amounts[4], amounts[5]}};
  if (!shape[1].isStatic() || !shape[2].isStatic() ||
      amounts[0] + amounts[1] + amounts[6] + amounts[7] != 0 ||
      nn::builtinPadding(shape, axes) != Padding::Same)
    return rewriter.decline("the padding is not SAME");
  Shape plane{1, pooled[1], pooled[2], 1};
  std::optional<Tensor> counts =
      shapeOf(op.getRhs()) == plane ? computeConstant(op.getRhs()) : std::nullopt;
  if (!counts)
    return rewriter.decline("the divisor is no constant with a number for each window");
  Ints rows = countsInside(axes[0], shape[1].size(), pooled[1].size());
  Ints columns = countsInside(axes[1], shape[2].size(), pooled[2].size());
  double size = static_cast<double>(axes[0].size * axes[1].size);
  for (auto [i, count] : llvm::enumerate(counts->toDoubles())) {
    auto inside = static_cast<double>(rows[i / columns.size()] * columns[i % columns.size()]);
    if (std::abs(count * size / (inside * sum->scale[0]) - 1) > 1e-6)
      return rewriter.decline("the divisor does not count the elements of each window");
  }
  rewriter.absorb({pad, pool});
  return rewriter.replaceWith(rewriter.recreate(pool, input, {{"padding", Padding::Same}}));
}

const Rewrite recognizeAveragePoolRule(group::recognize, "recognize-average-pool",
                                       recognizeAveragePool);

} // namespace
} // namespace graphkiln::optimizer
