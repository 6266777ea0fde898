// Keras writes a layer norm as it does a batch norm, which takes two more ops, all of full size,
// and hides the scale and shift from the layer that follows.

#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

struct Term {
  Value value;
  bool isNegated = false;
};

template <typename Op> Op plainProducer(Value value) {
  auto op = soleProducer<Op>(value);
  return op && activationOf(op) == Activation::None ? op : nullptr;
}

/// The two or three terms of a sum.
SmallVector<Term, 3> termsOf(Operation *sum) {
  SmallVector<Term, 3> terms{{sum->getOperand(0)}, {sum->getOperand(1), isa<SubOp>(sum)}};
  for (Term &term : terms) {
    Operation *inner = plainProducer<AddOp>(term.value);
    inner = inner ? inner : plainProducer<SubOp>(term.value);
    if (inner) {
      term.value = inner->getOperand(0);
      terms.push_back({inner->getOperand(1), term.isNegated != isa<SubOp>(inner)});
      break;
    }
  }
  return terms;
}

/// `(x - mean) * factor`.
struct Centered {
  Value x, mean, factor;
};

/// Reads `x * factor` and `-mean(x) * factor`.
std::optional<Centered> matchCentered(const Term &ofInput, const Term &ofMean) {
  auto first = plainProducer<MulOp>(ofInput.value);
  auto second = plainProducer<MulOp>(ofMean.value);
  if (!first || !second || ofInput.isNegated)
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    Value mean = second->getOperand(side);
    Value factor = second->getOperand(1 - side);
    auto negation = mean.getDefiningOp<NegOp>();
    mean = negation ? negation.getInput() : mean;
    auto reduction = mean.getDefiningOp<MeanOp>();
    if (!reduction || ofMean.isNegated == static_cast<bool>(negation))
      continue;
    std::array factors{reduction.getInput(), factor};
    if (std::ranges::is_permutation(factors, Values(first->getOperands())))
      return Centered{reduction.getInput(), mean, factor};
  }
  return std::nullopt;
}

Value buildCentered(Builder &b, const Centered &centered) {
  Value deviation = b.sub(centered.x, centered.mean);
  auto product = centered.factor.getDefiningOp<MulOp>();
  if (!product || product.getActivation() != Activation::None || !isWeights(product.getRhs()))
    return b.mul(deviation, centered.factor);
  return b.mul(b.mul(deviation, product.getLhs()), product.getRhs());
}

// x * (r * gamma) + (beta - mean(x) * (r * gamma))  ->  (x - mean(x)) * r * gamma + beta
// Holds in float32 when nothing else reads the products. Gamma and beta may be missing.
LogicalResult shortenLayerNorm(Operation *op, Rewriter &rewriter) {
  if (!isa<AddOp, SubOp>(op) || !isFloat32(op->getResult(0)) ||
      activationOf(op) != Activation::None)
    return rewriter.decline("not a plain float sum");
  SmallVector<Term, 3> terms = termsOf(op);
  for (size_t i = 0; i < terms.size(); ++i) {
    for (size_t j = 0; j < terms.size(); ++j) {
      std::optional<Centered> centered = i == j ? std::nullopt : matchCentered(terms[i], terms[j]);
      if (!centered)
        continue;
      Value result = buildCentered(rewriter, *centered);
      if (terms.size() == 3) {
        const Term &rest = terms[3 - i - j];
        result =
            rest.isNegated ? rewriter.sub(result, rest.value) : rewriter.add(result, rest.value);
      }
      return rewriter.replaceWith(result);
    }
  }
  return rewriter.decline("no input and mean with a common factor");
}

const Rewrite shortenLayerNormRule(group::recognize, "shorten-layer-norm", shortenLayerNorm, 5);

} // namespace
} // namespace graphkiln::optimizer
