// XNNPACK, as of LiteRT 2.4, simplifies the graph that it takes, and errs in three ways:
//
// - It decodes a constant for its own kernels alone, so an output that holds it is never written.
// - It changes a TRANSPOSE to suit the right operand of a product, although the left reads it too.
// - It notes that `x * 0` is all zeros, and then takes it for one number: a MAXIMUM or a MINIMUM
//   with it broadcasts no more.
//
// Besides, its RSQRT of 0 is NaN on some processors.

#include "decompose/array/Axes.h"
#include "runtime/faults/Outputs.h"
#include "runtime/faults/Passes.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {

using namespace lite;

namespace {

bool isDecodedConstant(Value value) {
  Operation *op = value.getDefiningOp();
  return llvm::isa_and_present<DequantizeOp, DensifyOp>(op) &&
         (isStored(op->getOperand(0)) || isDecodedConstant(op->getOperand(0)));
}

/// The operand that XNNPACK may put in the place of the result, as in `x * 1`; else null.
Value idleOperand(Operation *op) {
  if (isa<ReshapeOp>(op))
    return op->getOperand(0);
  if (infoOf(op)->role == Role::Binary)
    for (unsigned side : {0, 1})
      if (splatOf(op->getOperand(side)))
        return op->getOperand(1 - side);
  return {};
}

/// Whether XNNPACK may conclude that the result is all zeros or all ones.
bool seemsUniform(Operation *op, const llvm::DenseSet<Value> &uniform) {
  auto isUniform = [&](Value value) { return uniform.contains(value); };
  if (infoOf(op)->role != Role::Binary)
    return (infoOf(op)->role != Role::Other || isa<ResizeBilinearOp>(op)) &&
           llvm::any_of(op->getOperands(), isUniform);
  Value lhs = op->getOperand(0);
  Value rhs = op->getOperand(1);
  auto isZero = [&](Value value) { return isUniform(value) || splatOf(value) == 0; };
  auto isFixed = [&](Value value) { return isUniform(value) || splatOf(value); };
  return (isa<SubOp, DivOp>(op) && lhs == rhs) || (isa<MulOp, DivOp, PreluOp>(op) && isZero(lhs)) ||
         (isa<MulOp>(op) && isZero(rhs)) || (isFixed(lhs) && isFixed(rhs));
}

bool mistakesUniform(mlir::OpOperand &use) {
  Operation *op = use.getOwner();
  return isa<MaximumOp, MinimumOp>(op) &&
         shapeOf(op->getOperand(1 - use.getOperandNumber())) != shapeOf(op->getResult(0));
}

// rsqrt(x)  ->  pow(x, -0.5),  on a vector if POW does not broadcast at this rank
void keepInfiniteRoots(FuncOp function) {
  for (RsqrtOp op : llvm::make_early_inc_range(function.getOps<RsqrtOp>())) {
    Value x = op.getInput();
    if (dtypeOf(x) != DType::Float32 || staysOffZero(x))
      continue;
    mlir::OpBuilder inserter(op);
    Builder b(inserter, op.getLoc());
    op.replaceAllUsesWith(
        loadedRank(x) <= PowOp::info().maxBroadcastRank
            ? b.binary<PowOp>(x, -0.5)
            : b.reshapeTo(b.binary<PowOp>(array::flatten(b, x), -0.5), b.shape(x)));
    op.erase();
  }
}

void guardFunction(FuncOp function) {
  keepInfiniteRoots(function);
  llvm::DenseMap<Value, Operation *> transposes;
  llvm::DenseSet<Value> uniform;
  for (Operation &op : function.front()) {
    mlir::OpBuilder inserter(&op);
    Builder b(inserter, op.getLoc());
    for (mlir::OpOperand &use : op.getOpOperands()) {
      if (isa<mlir::func::ReturnOp>(op) && isDecodedConstant(use.get()))
        use.set(separateCopy(b, use.get()));
      else if (uniform.contains(use.get()) && mistakesUniform(use))
        use.set(undelegatedCopy(b, use.get()));
    }
    if (!infoOf(&op))
      continue;
    if (seemsUniform(&op, uniform) && isFloat(dtypeOf(op.getResult(0))))
      uniform.insert_range(op.getResults());
    if (Operation *origin = isa<TransposeOp>(op) ? &op : transposes.lookup(idleOperand(&op)))
      transposes[op.getResult(0)] = origin;
    if (auto matmul = dyn_cast<BatchMatMulOp>(op); matmul && !matmul.getAdjY())
      if (Operation *origin = transposes.lookup(matmul.getRhs());
          origin && origin == transposes.lookup(matmul.getLhs()))
        op.setOperand(1, separateCopy(b, matmul.getRhs()));
  }
}

} // namespace

const Pass guardXnnpackFolding("guard-xnnpack-folding",
                               "Copy each tensor that XNNPACK would spoil as it simplifies",
                               onEachFunction<guardFunction>);

} // namespace graphkiln::runtime
