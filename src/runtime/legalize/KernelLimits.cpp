#include "runtime/legalize/KernelLimits.h"

#include "lite/Versions.h"

namespace graphkiln::runtime {

using namespace lite;

SmallVector<unsigned> dataOperands(Operation *op) {
  const OpInfo &info = *infoOf(op);
  if (info.dataOperands.empty())
    return {static_cast<unsigned>(info.typedOperand)};
  return info.dataOperands.front() < 0 ? llvm::to_vector(llvm::seq(op->getNumOperands()))
                                       : llvm::to_vector_of<unsigned>(info.dataOperands);
}

Values mapData(Operation *op, function_ref<Value(Value)> change) {
  Values operands(op->getOperands());
  for (unsigned index : dataOperands(op))
    operands[index] = change(operands[index]);
  return operands;
}

Type rejectedType(Operation *op) {
  const OpInfo *info = infoOf(op);
  if (!info || std::cmp_greater_equal(info->typedOperand, op->getNumOperands()))
    return {};
  Value typed = op->getOperand(info->typedOperand);
  if (isAbsent(typed) || info->takes(elementTypeOf(typed)))
    return {};
  return elementTypeOf(typed);
}

bool hasRejectedIndexType(Operation *op, unsigned operand) {
  Value value = op->getOperand(operand);
  return infoOf(op) && !infoOf(op)->indexTypes.empty() && !isAbsent(value) &&
         isInteger(dtypeOf(value)) && !llvm::is_contained(dataOperands(op), operand) &&
         !llvm::is_contained(llvm::split(infoOf(op)->indexTypes, ' '), text(dtypeOf(value)));
}

int64_t rankLimit(Operation *op, int64_t cap) {
  return std::min(lite::rankLimit(*infoOf(op)), cap);
}

bool exceedsRank(Operation *op, int64_t cap) {
  return infoOf(op) && limitedRank(op) > rankLimit(op, cap);
}

std::string whyBeyondTypes(Operation *op) {
  Type type = rejectedType(op);
  return type ? text("LiteRT has no kernel for ", isQuantized(type) ? "quantized " : "",
                     dtypeOf(type))
              : text("LiteRT cannot convert to ", dtypeOf(op->getResult(0)));
}

std::string whyBeyondRank(Operation *op) {
  return text("LiteRT's kernel ", infoOf(op)->maxRank != 0 ? "takes" : "broadcasts", " at most ",
              rankLimit(op), " axes");
}

} // namespace graphkiln::runtime
