#include "apps/WholeNumbers.h"

#include "lite/Queries.h"
#include "runtime/legalize/KernelLimits.h"
#include "runtime/micro/CustomOps.h"

#include <cmath>

namespace graphkiln::apps {
namespace {

using namespace lite;
using Highest = std::optional<int64_t>;

class WholeNumbers {
public:
  Highest of(Value value) {
    // Classes are chosen shortly before the outputs.
    constexpr size_t mostVisited = 256;
    if (auto found = known.find(value); found != known.end())
      return found->second;
    Highest highest;
    if (++visited <= mostVisited && value.getDefiningOp())
      highest = ofResult(cast<mlir::OpResult>(value));
    if (dtypeOf(value) == DType::Bool)
      highest = 1;
    else if (!highest && isInteger(dtypeOf(value)) && !isQuantized(value))
      highest = unbounded;
    return known[value] = highest ? Highest(std::clamp<int64_t>(*highest, 0, unbounded)) : highest;
  }

private:
  static Highest ofConstant(const Tensor &tensor) {
    if (!isInteger(tensor.dtype()) && !isFloat(tensor.dtype()))
      return std::nullopt;
    double highest = 0;
    for (double number : tensor.toDoubles()) {
      if (number != std::floor(number))
        return std::nullopt;
      highest = std::max(highest, number);
    }
    return static_cast<int64_t>(std::min<double>(highest, unbounded));
  }

  static int64_t lastPlace(Value tensor, int64_t axis) {
    Shape shape = shapeOf(tensor);
    return shape.hasRank() && shape[axis].isStatic() ? shape[axis].size() - 1 : unbounded;
  }

  Highest ofArithmetic(Operation *op) {
    Highest lhs = of(op->getOperand(0)), rhs = of(op->getOperand(1));
    if (!lhs || !rhs)
      return std::nullopt;
    std::optional<double> fixed = splatOf(op->getOperand(1));
    if (isa<MinimumOp>(op))
      return std::min(*lhs, *rhs);
    if (isa<FloorModOp>(op) && fixed > 0)
      return std::min(*lhs, *rhs - 1);
    if (*lhs == unbounded)
      return unbounded;
    if (isa<AddOp, SubOp>(op) && fixed && std::abs(*fixed) < unbounded)
      return *lhs + static_cast<int64_t>(isa<AddOp>(op) ? *fixed : -*fixed);
    if (isa<FloorDivOp>(op) && fixed > 0)
      return *lhs / *rhs;
    if (isa<MaximumOp>(op))
      return std::max(*lhs, *rhs);
    return isa<MulOp>(op) ? *lhs * *rhs : unbounded;
  }

  Highest ofResult(mlir::OpResult result) {
    Operation *op = result.getOwner();
    if (const Tensor *constant = constantOf(result))
      return isQuantized(result) ? std::nullopt : ofConstant(*constant);
    if (runtime::isCustom(op, runtime::detectionCode) && result.getResultNumber() == 1)
      return runtime::customCount(op, "num_classes") - 1;
    if (isa<CastOp, QuantizeOp, DequantizeOp>(op))
      return of(op->getOperand(0));
    if (isa<TopKV2Op>(op) && result.getResultNumber() == 1)
      return lastPlace(op->getOperand(0), -1);
    if (isa<ArgMaxOp, ArgMinOp>(op))
      if (std::optional<Ints> axis = constantInts(op->getOperand(1)))
        return lastPlace(op->getOperand(0), axis->front());
    if (isa<AddOp, SubOp, MulOp, FloorDivOp, FloorModOp, MinimumOp, MaximumOp>(op))
      return ofArithmetic(op);
    if (!infoOf(op) || !infoOf(op)->copies)
      return std::nullopt;
    int64_t highest = 0;
    for (unsigned index : runtime::dataOperands(op)) {
      if (isAbsent(op->getOperand(index)))
        continue;
      Highest own = of(op->getOperand(index));
      if (!own)
        return std::nullopt;
      highest = std::max(highest, *own);
    }
    return highest;
  }

  llvm::DenseMap<Value, Highest> known;
  size_t visited = 0;
};

} // namespace

std::optional<int64_t> highestWholeNumber(Value value) { return WholeNumbers().of(value); }

} // namespace graphkiln::apps
