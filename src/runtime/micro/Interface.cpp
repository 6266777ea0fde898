#include "lite/Functions.h"
#include "lite/Values.h"
#include "optimize/Passes.h"
#include "runtime/OpOrder.h"
#include "runtime/micro/CustomOps.h"
#include "runtime/micro/Micro.h"
#include "runtime/micro/Retyping.h"
#include "runtime/rules/Rules.h"
#include "tflite/Format.h"

#include "mlir/IR/IRMapping.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// The shapes that Micro's kernel gives, for an op that has no rule; else none.
SmallVector<Ints> shapesOnMicro(Operation *op) {
  if (isCustom(op, detectionCode)) {
    int64_t count = customCount(op, "max_detections") *
                    std::max<int64_t>(customCount(op, "max_classes_per_detection"), 1);
    return {{1, count, 4}, {1, count}, {1, count}, {1}};
  }
  if (op->getNumOperands() == 0 || !shapeOf(op->getOperand(0)).isStatic())
    return {};
  Ints input = loadedSizes(op->getOperand(0));
  if (isa<SvdfOp>(op) && input.size() == 2 && loadedRank(op->getOperand(1)) == 2 &&
      intOption(op, "rank") > 0)
    return {{input[0], loadedSizes(op->getOperand(1))[0] / intOption(op, "rank")}};
  auto declared = op->getAttrOfType<mlir::ArrayAttr>(tflite::initialShapeAttr);
  if (isCustom(op, circularBufferCode) && declared && declared.size() == 1)
    return {Ints(cast<mlir::DenseI64ArrayAttr>(declared[0]).asArrayRef())};
  return {};
}

/// Returns whether any was open.
bool fixShapesWithoutRules(ModuleOp module) {
  bool changed = false;
  for (Operation *op : opsWhere(module, llvm::IsaPred<CustomOp, SvdfOp>)) {
    for (auto [result, sizes] : llvm::zip(op->getResults(), shapesOnMicro(op))) {
      // The detection kernel would write beyond an output that a file declares too small.
      if (shapeOf(result) == Shape::of(sizes) || !Shape::of(sizes).isStatic())
        continue;
      result.setType(tensorType(Shape::of(sizes), elementTypeOf(result)));
      changed = true;
    }
  }
  return changed;
}

/// A variable keeps the size of what is first assigned to it. Returns whether a read was open.
bool fixShapesOfVariables(ModuleOp module) {
  std::map<std::pair<StringRef, StringRef>, Shape> shapes;
  SmallVector<std::pair<Value, std::pair<StringRef, StringRef>>> reads;
  for (Operation *op : opsWhere(module, llvm::IsaPred<AssignVariableOp, ReadVariableOp>)) {
    auto handle = op->getOperand(0).getDefiningOp<VarHandleOp>();
    if (!handle)
      continue;
    std::pair name(handle.getContainer(), handle.getSharedName());
    if (isa<ReadVariableOp>(op))
      reads.emplace_back(op->getResult(0), name);
    else if (Shape own = shapeOf(op->getOperand(1));
             own.isStatic() &&
             shapes.emplace(name, own).first->second.elementCount() != own.elementCount())
      unsupported("Micro needs fixed shapes, and the variable ", quote(name.second), " is given ",
                  shapes[name], " and ", own);
  }
  bool changed = false;
  for (auto [value, name] : reads) {
    if (!shapeOf(value).isStatic() && shapes.contains(name)) {
      value.setType(tensorType(shapes[name], elementTypeOf(value)));
      changed = true;
    }
  }
  return changed;
}

/// Micro's kernel reads floats, whatever the type.
void dequantizeForDetection(Operation *op) {
  BuilderBefore b(op);
  for (mlir::OpOperand &operand : op->getOpOperands()) {
    if (isAbsent(operand.get()) || !isQuantized(operand.get()))
      continue;
    Value reals = b.op<DequantizeOp>(operand.get());
    operand.set(constantOf(operand.get()) ? b.constant(requiredConstant(reals, "the anchors"))
                                          : reals);
  }
  requireDetectionShapes(op);
}

void inlineComposite(CompositeOp op, const mlir::SymbolTable &symbols) {
  FuncOp body = functionNamed(op.getDecomposition(), symbols);
  if (!llvm::equal(body.front().getArgumentTypes(), op->getOperandTypes()) ||
      !llvm::equal(outputsOf(body).getTypes(), op->getResultTypes()) ||
      llvm::any_of(operatorsOf(body), touchesState))
    return;
  mlir::IRMapping values;
  values.map(body.getArguments(), op->getOperands());
  mlir::OpBuilder inserter(op);
  for (Operation &part : body.front().without_terminator())
    inserter.clone(part, values);
  op->replaceAllUsesWith(
      llvm::map_to_vector(outputsOf(body), [&](Value output) { return values.lookup(output); }));
  op->erase();
}

} // namespace

void spellOutForMicro(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  for (Operation *op : opsWhere(module, llvm::IsaPred<CompositeOp>))
    inlineComposite(cast<CompositeOp>(op), symbols);
  for (Operation *op : opsWhere(module, [](Operation *op) { return isCustom(op, detectionCode); }))
    dequantizeForDetection(op);
  separateComplexParts(module);
}

void fixInterface(ModuleOp module, bool retypesInputs) {
  SmallVector<FuncOp> entries = entryFunctions(module);
  if (entries.size() != 1)
    unsupported(
        "Micro runs one signature, and the model has ",
        quoteList(llvm::map_to_vector(entries, [](FuncOp f) { return signatureOf(f).str(); })),
        "\nchoose one with --signature");
  for (auto [index, input] : llvm::enumerate(entries.front().getArguments())) {
    if (dtypeOf(input) == DType::String)
      unsupported("Micro has no strings, and the input ", quote(inputName(entries.front(), index)),
                  " holds some");
    Shape shape = shapeOf(input);
    if (shape.isStatic())
      continue;
    if (!shape.hasRank() || shape.rank() < 2 ||
        !Shape(ArrayRef(shape.dims()).drop_front()).isStatic())
      unsupported("Micro needs fixed shapes, and the input ",
                  quote(inputName(entries.front(), index)), " has the shape ", shape,
                  "\ngive its sizes with --input-tensor NAME=SIZES");
    input.setType(tensorType(Shape::of(loadedSizes(input)), elementTypeOf(input)));
  }
  try {
    do
      optimizer::inferShapesPass.run(module);
    while (fixShapesWithoutRules(module) || fixShapesOfVariables(module));
  } catch (const Error &error) {
    throw error.within("with a batch of 1 (--input-tensor NAME=SIZES gives another)");
  }
  widenHalves(module, retypesInputs);
}

} // namespace graphkiln::runtime
