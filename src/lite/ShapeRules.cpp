#include "lite/ShapeRules.h"

#include "support/Limits.h"

namespace graphkiln::lite {

bool ShapeQuery::has(unsigned operand) const {
  return operand < operandCount() && !isAbsent(op->getOperand(operand));
}

Shape ShapeQuery::shape(unsigned operand) const {
  require(has(operand), "operand ", operand, " is missing");
  return tensors.empty() ? shapeOf(op->getOperand(operand)) : Shape::of(tensors[operand].shape());
}

Shape ShapeQuery::shape(unsigned operand, int64_t rank) const {
  Shape found = shape(operand);
  if (!found.hasRank())
    return Shape::anonymous(rank);
  require(found.rank() == rank, "operand ", operand, " has shape ", found, ", but must have rank ",
          rank);
  return found;
}

const Tensor *ShapeQuery::tensor(unsigned operand) const {
  if (!has(operand))
    return nullptr;
  return tensors.empty() ? constantOf(op->getOperand(operand)) : &tensors[operand];
}

std::optional<Dims> ShapeQuery::dims(unsigned operand) const {
  require(has(operand), "operand ", operand, " is missing");
  Value value = op->getOperand(operand);
  require(isInteger(dtypeOf(value)), "operand ", operand, " is ", dtypeOf(value),
          ", but must hold integers");
  if (const Tensor *known = tensor(operand)) {
    require(known->size() <= limits::results, "operand ", operand, " is too long");
    Ints values = known->toInts();
    return Dims(values.begin(), values.end());
  }
  if (std::optional<Dims> traced = symbolicInts(value))
    return traced;
  Dim count = shapeOf(value).elementCount();
  if (count.isStatic() && count.size() <= limits::results)
    return Dims(count.size(), Dim::anonymous());
  return std::nullopt;
}

std::optional<Ints> ShapeQuery::ints(unsigned operand) const {
  std::optional<Dims> values = dims(operand);
  if (!values || !std::ranges::all_of(*values, &Dim::isStatic))
    return std::nullopt;
  return llvm::to_vector<6>(llvm::map_range(*values, [](const Dim &dim) { return dim.size(); }));
}

Dim ShapeQuery::scalar(unsigned operand) const {
  std::optional<Dims> values = dims(operand);
  if (!values)
    return Dim::anonymous();
  require(values->size() == 1, "operand ", operand, " must be a single number");
  return values->front();
}

Shape ShapeQuery::shapeIn(unsigned operand) const {
  std::optional<Dims> values = dims(operand);
  return values ? Shape(*values) : Shape::unranked();
}

Shapes inferShapes(const ShapeQuery &query) {
  Operation *op = query.operation();
  const OpInfo *info = infoOf(op);
  if (!info)
    return shapes::unknown(query);
  require(info->operandCount < 0 || std::cmp_equal(op->getNumOperands(), info->operandCount),
          info->builtinName, " takes ", info->operandCount, " operands, not ",
          op->getNumOperands());
  require(info->resultCount < 0 || std::cmp_equal(op->getNumResults(), info->resultCount),
          info->builtinName, " gives ", info->resultCount, " results, not ", op->getNumResults());
  for (unsigned i = 0; i < op->getNumOperands(); ++i)
    require(query.has(i) || info->mayLack(i), "operand ", i, " is missing");
  Shapes shapes = info->shapeRule(query);
  require(shapes.size() == op->getNumResults(), info->builtinName, " gives ", shapes.size(),
          " results, not ", op->getNumResults());
  return shapes;
}

Shapes shapes::sameAsInput(const ShapeQuery &query) { return {query.shape(0)}; }

Shapes shapes::unknown(const ShapeQuery &query) {
  return Shapes(query.operation()->getNumResults(), Shape::unranked());
}

} // namespace graphkiln::lite
