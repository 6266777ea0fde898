#include "import/onnx/Sequence.h"

#include "support/Limits.h"

namespace graphkiln::onnx {

using Placeholder = mlir::UnrealizedConversionCastOp;

bool isTensor(Value value) { return isa<mlir::TensorType>(value.getType()); }
bool isSequence(Value value) { return isa<mlir::TupleType>(value.getType()); }

Value makeSequence(Builder &b, ArrayRef<Value> elements) {
  require(std::ssize(elements) <= limits::results, "a sequence is longer than ", limits::results);
  require(llvm::all_of(elements, isTensor), "a sequence may hold only tensors");
  Type type = mlir::TupleType::get(b.context());
  return Placeholder::create(b.opBuilder(), b.currentLocation(), type, elements).getResult(0);
}

Value makeSequenceOfRows(Builder &b, Value rows) {
  Type type = mlir::TupleType::get(b.context(), rows.getType());
  return Placeholder::create(b.opBuilder(), b.currentLocation(), type, rows).getResult(0);
}

Value rowsOf(Value sequence) {
  auto type = dyn_cast<mlir::TupleType>(sequence.getType());
  return type && type.size() == 1 ? sequence.getDefiningOp()->getOperand(0) : Value();
}

Values elementsOf(Value sequence) {
  require(isSequence(sequence), "an input is not a sequence");
  if (rowsOf(sequence))
    unsupported("the length of the sequence must be known");
  return sequence.getDefiningOp()->getOperands();
}

void eraseSequences(ModuleOp module) {
  module.walk([](Placeholder placeholder) { placeholder.erase(); });
}

} // namespace graphkiln::onnx
