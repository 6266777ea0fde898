// Activations as JAX spells them out.

#include "decompose/nn/Elementary.h"
#include "optimize/Affine.h"
#include "optimize/arithmetic/Spelling.h"

namespace graphkiln::optimizer {
namespace {

// 1 / (1 + exp(-x))  ->  logistic(x)
// Holds in float32.
LogicalResult recognizeLogistic(DivOp op, Rewriter &rewriter) {
  Value exponential = besideNumber<AddOp>(besideNumber<DivOp>(op, 1, 0), 1);
  Value x = operandOf<NegOp>(operandOf<ExpOp>(exponential));
  if (!x || !isFloat32(x))
    return rewriter.decline("not the inverse of 1 plus a falling exponential");
  return rewriter.replaceWith(rewriter.op<LogisticOp>(x));
}

/// Whether `condition` tells the positive `x` from the negative.
bool testsSign(Value condition, Value x) {
  return besideNumber<GreaterOp>(condition, 0, 1) == x ||
         besideNumber<GreaterEqualOp>(condition, 0, 1) == x;
}

// select(x > 0, x, expm1(select(x > 0, 0, x)))  ->  elu(x)
// select(x >= 0, x, x * a)                      ->  leaky_relu(x) [alpha = a]
// Holds in float32.
LogicalResult recognizeBentLine(SelectV2Op op, Rewriter &rewriter) {
  Value x = op->getOperand(1);
  if (!isFloat32(x) || !testsSign(op->getOperand(0), x))
    return rewriter.decline("it does not keep the positive numbers");
  Value negative = op->getOperand(2);
  if (std::optional<Affine> line = soleAffineProducer(negative);
      line && line->input == x && line->isUniform() && !line->shifts())
    return rewriter.replaceWith(rewriter.op<LeakyReluOp>(x, {{"alpha", line->scale[0]}}));

  // expm1(y) is built as tanh(y / 2) * (exp(y) + 1).
  Value y = operandOf<ExpOp>(besideNumber<AddOp>(operandOf<MulOp>(negative, 1), 1));
  bool isExpm1 = y && besideNumber<MulOp>(operandOf<TanhOp>(operandOf<MulOp>(negative)), 0.5) == y;
  bool isOfX =
      y == x || (operandOf<SelectV2Op>(y, 2) == x && testsSign(operandOf<SelectV2Op>(y), x) &&
                 isNumber(operandOf<SelectV2Op>(y, 1), 0));
  if (!isExpm1 || !isOfX)
    return rewriter.decline("the negative numbers follow neither a line nor an exponential");
  return rewriter.replaceWith(rewriter.op<EluOp>(x));
}

// XLA's fits: erf(x) / x in x², and erfc(x) x exp(x²) in 1 / x², below 2 and from there on.
constexpr std::array xlaErfFit{7.85386146E-5, -8.0101937E-4, 0.00518832775, -0.0268538129,
                               0.112835854,   -0.37612626,   1.12837911};
constexpr std::array xlaNearFit{0.0232682,    -0.138703942, 0.368742466,  -0.582473278, 0.621000468,
                                -0.494451523, 0.340488,     -0.274112701, 0.563825965};
constexpr std::array xlaFarFit{-10.477664,  12.9772,    -7.49551868,  2.92101908,
                               -1.01526523, 0.42184633, -0.282076746, 0.564189494};

/// Whether `sum` is this polynomial, by Horner's rule, of something that passes the test.
bool isHornerSum(Value sum, ArrayRef<double> coefficients, function_ref<bool(Value)> isArgument) {
  for (double coefficient : llvm::reverse(coefficients.drop_front())) {
    Value term = besideNumber<AddOp>(sum, coefficient);
    if (!isArgument(operandOf<MulOp>(term, 1)))
      return false;
    sum = operandOf<MulOp>(term);
  }
  return isNumber(sum, coefficients.front());
}

/// Whether `tail` is XLA's erfc(|x|) for |x| from 1 on.
bool isXlaTail(Value tail, Value x) {
  auto isSize = [&](Value value) { return operandOf<AbsOp>(value) == x; };
  auto isExponent = [&](Value value) { return squaredValue(operandOf<NegOp>(value)) == x; };
  auto isInverse = [&](Value value) { return squaredValue(besideNumber<DivOp>(value, 1, 0)) == x; };
  constexpr double underflow = -88.7228394;
  Value product = operandOf<SelectV2Op>(tail, 2);
  Value decay = operandOf<MulOp>(product);
  Value fit = operandOf<MulOp>(product, 1);
  return isExponent(besideNumber<LessOp>(operandOf<SelectV2Op>(tail), underflow, 1)) &&
         isNumber(operandOf<SelectV2Op>(tail, 1), 0) &&
         isExponent(operandOf<ExpOp>(operandOf<MulOp>(decay))) &&
         isSize(besideNumber<DivOp>(operandOf<MulOp>(decay, 1), 1, 0)) &&
         isSize(besideNumber<LessOp>(operandOf<SelectV2Op>(fit), 2, 1)) &&
         isHornerSum(operandOf<SelectV2Op>(fit, 1), xlaNearFit, isInverse) &&
         isHornerSum(operandOf<SelectV2Op>(fit, 2), xlaFarFit, isInverse);
}

// XLA's 63 ops for erfc(x)  ->  our own 27, in which `recognize-gelu` then finds its gate
// Holds in float32.
LogicalResult recognizeErfc(SelectV2Op op, Rewriter &rewriter) {
  Value x = operandOf<AbsOp>(besideNumber<LessOp>(op->getOperand(0), 1, 1));
  Value erf = besideNumber<SubOp>(op->getOperand(1), 1, 0);
  Value outer = op->getOperand(2);
  Value tail = operandOf<SelectV2Op>(outer, 2);
  bool matches = x && tail && isFloat32(x) && operandOf<MulOp>(erf) == x &&
                 isHornerSum(operandOf<MulOp>(erf, 1), xlaErfFit,
                             [&](Value value) { return squaredValue(value) == x; }) &&
                 besideNumber<LessOp>(operandOf<SelectV2Op>(outer), 0, 1) == x &&
                 besideNumber<SubOp>(operandOf<SelectV2Op>(outer, 1), 2, 0) == tail &&
                 isXlaTail(tail, x);
  if (!matches)
    return rewriter.decline("not XLA's error function");
  return rewriter.replaceWith(nn::erfc(rewriter, x));
}

const Rewrite recognizeLogisticRule(group::recognize, "recognize-logistic", recognizeLogistic, 5);
const Rewrite recognizeBentLineRule(group::recognize, "recognize-bent-line", recognizeBentLine, 5);
const Rewrite recognizeErfcRule(group::recognize, "recognize-erfc", recognizeErfc, 5);

} // namespace
} // namespace graphkiln::optimizer
