// Micro has no complex numbers. Each becomes two floats, as far as the ops that read it allow.

#include "decompose/nn/Fourier.h"
#include "decompose/nn/Products.h"
#include "lite/Functions.h"
#include "runtime/legalize/KernelLimits.h"
#include "runtime/micro/Retyping.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;
using nn::Complex;

namespace {

/// exp(-2πi * row * column / period)
Complex rotations(Builder &b, int64_t rows, int64_t columns, int64_t period) {
  std::vector<double> real, imag;
  for (int64_t i : llvm::seq(rows * columns)) {
    double angle = -2 * std::numbers::pi *
                   static_cast<double>((i / columns) * (i % columns) % period) /
                   static_cast<double>(period);
    real.push_back(std::cos(angle));
    imag.push_back(std::sin(angle));
  }
  return {b.constant(Tensor::fromDoubles(DType::Float32, {rows, columns}, real)),
          b.constant(Tensor::fromDoubles(DType::Float32, {rows, columns}, imag))};
}

Complex timesMatrix(Builder &b, Value x, Complex matrix) {
  return {nn::matMul(b, x, matrix.real), nn::matMul(b, x, matrix.imag)};
}

Complex timesMatrix(Builder &b, Complex x, Complex matrix) {
  return timesMatrix(b, b.concat({x.real, x.imag}, -1),
                     {b.concat({matrix.real, b.op<NegOp>(matrix.imag)}, 0),
                      b.concat({matrix.imag, matrix.real}, 0)});
}

Complex onBothParts(Complex x, function_ref<Value(Value)> change) {
  return {change(x.real), change(x.imag)};
}

/// The first `length / 2 + 1` bins of each row. A long transform is two short ones with a rotation
/// between them, as its one matrix would not fit a device's flash.
Complex spectrumOfRows(Builder &b, Value rows, int64_t length) {
  constexpr int64_t longestAtOnce = 64;
  int64_t bins = length / 2 + 1;
  if (length <= longestAtOnce)
    return timesMatrix(b, rows, rotations(b, length, bins, length));
  int64_t outer = int64_t{1} << (llvm::Log2_64(length) / 2);
  int64_t inner = length / outer;
  int64_t count = loadedSizes(rows).front();
  auto turned = [&](Value x) { return b.transpose(x, {0, 2, 1}); };
  Complex first = timesMatrix(b, turned(b.reshape(rows, {count, outer, inner})),
                              rotations(b, outer, outer, outer));
  Complex rotated = onBothParts(nn::multiply(b, first, rotations(b, inner, outer, length)), turned);
  return onBothParts(
      timesMatrix(b, rotated, rotations(b, inner, inner / 2 + 1, inner)),
      [&](Value x) { return b.slice(b.reshape(turned(x), {count, -1}), 1, 0, bins); });
}

class PartSeparator {
public:
  void visit(Operation *op) {
    auto holdsComplex = [](Value v) { return dtypeOf(v) == DType::Complex64; };
    Values tensors = tensorsOf(op);
    if (!infoOf(op) || op->getNumResults() != 1 || llvm::none_of(tensors, holdsComplex) ||
        !llvm::all_of(tensors, [](Value v) { return shapeOf(v).isStatic(); }))
      return;
    BuilderBefore b(op);
    for (Value operand : op->getOperands())
      if (!isAbsent(operand) && holdsComplex(operand) && !learn(b, operand))
        return;
    Value result = op->getResult(0);
    if (!holdsComplex(result)) {
      if (Value real = realResult(b, op))
        result.replaceAllUsesWith(real);
    } else if (Complex made = complexResult(b, op); made.real) {
      parts[result] = made;
    }
  }

private:
  /// Whether the parts are known, as those of a constant are.
  bool learn(Builder &b, Value value) {
    if (const Tensor *constant = constantOf(value)) {
      auto part = [&](auto pick) {
        return b.constant(Tensor::from<float>(
            constant->shape(), llvm::map_to_vector(constant->values<std::complex<float>>(), pick)));
      };
      parts[value] = {part([](auto z) { return z.real(); }), part([](auto z) { return z.imag(); })};
    }
    return parts.contains(value);
  }

  Value realResult(Builder &b, Operation *op) const {
    Complex x = parts.lookup(op->getOperand(0));
    if (isa<RealOp, ImagOp>(op))
      return isa<RealOp>(op) ? x.real : x.imag;
    if (isa<ComplexAbsOp>(op))
      return b.op<SqrtOp>(b.add(b.op<SquareOp>(x.real), b.op<SquareOp>(x.imag)));
    if (dtypeOf(op->getResult(0)) != DType::Float32)
      return {};
    return isa<CastOp>(op) ? x.real : isa<BitcastOp>(op) ? b.pack({x.real, x.imag}, -1) : Value();
  }

  Complex complexResult(Builder &b, Operation *op) const {
    Value input = op->getOperand(0);
    Ints sizes = loadedSizes(op->getResult(0));
    if (isa<Rfft2dOp>(op))
      return transform(b, input, constantInts(op->getOperand(1)).value_or(Ints()), sizes);
    if (isa<BitcastOp>(op) && dtypeOf(input) == DType::Float32) {
      Values pair = b.unpack(input, -1);
      return {pair[0], pair[1]};
    }
    if (isa<CastOp>(op) && dtypeOf(input) == DType::Float32)
      return nn::splitComplex(b, input);
    if (isa<MulOp>(op))
      return nn::multiply(b, parts.at(input), parts.at(op->getOperand(1)));
    if (!infoOf(op)->copies && !isa<AddOp, SubOp, NegOp, SumOp, MeanOp>(op))
      return {};
    auto onPart = [&](Value Complex::*part) {
      Values operands = mapData(op, [&](Value data) { return parts.at(data).*part; });
      return b.recreate(op, operands, {}, b.type(DType::Float32)).front();
    };
    return {onPart(&Complex::real), onPart(&Complex::imag)};
  }

  static Complex transform(Builder &b, Value input, ArrayRef<int64_t> lengths,
                           ArrayRef<int64_t> sizes) {
    constexpr int64_t longest = 1 << 16, highest = 256;
    if (lengths.size() != 2 || lengths[0] > highest || lengths[1] > longest ||
        !llvm::isPowerOf2_64(lengths[1]))
      return {};
    input = nn::withLength(b, nn::withLength(b, input, -1, lengths[1]), -2, lengths[0]);
    Complex x = onBothParts(spectrumOfRows(b, b.reshape(input, {-1, lengths[1]}), lengths[1]),
                            [&](Value part) { return b.reshape(part, sizes); });
    if (lengths[0] == 1)
      return x;
    auto turned = [&](Value part) { return b.moveAxis(part, -1, -2); };
    return onBothParts(
        timesMatrix(b, onBothParts(x, turned), rotations(b, lengths[0], lengths[0], lengths[0])),
        turned);
  }

  llvm::DenseMap<Value, Complex> parts;
};

} // namespace

void separateComplexParts(ModuleOp module) {
  PartSeparator separator;
  for (Operation *op : opsWhere(module, isOperator))
    separator.visit(op);
  removeDeadCode(module);
}

} // namespace graphkiln::runtime
