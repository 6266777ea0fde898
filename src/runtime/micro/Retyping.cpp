#include "runtime/micro/Retyping.h"

#include "lite/Functions.h"
#include "runtime/faults/Outputs.h"
#include "runtime/micro/Micro.h"
#include "runtime/rewrites/Magnitude.h"
#include "runtime/rules/Rules.h"
#include "support/Job.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

bool hasPlainType(Value value, DType type) {
  return !isAbsent(value) && !isQuantized(value) && dtypeOf(value) == type;
}

void warnOfPorts(FuncOp entry, DType from, DType to) {
  std::vector<std::string> names;
  for (auto [index, input] : llvm::enumerate(entry.getArguments()))
    if (hasPlainType(input, from))
      names.push_back(inputName(entry, index));
  for (auto [index, output] : llvm::enumerate(outputsOf(entry)))
    if (hasPlainType(output, from))
      names.push_back(outputName(entry, index));
  if (!names.empty())
    warn(text(quoteList(names), names.size() == 1 ? " is " : " are ", to,
              " in the file, as Micro lacks kernels for ", from));
}

/// C has no check of a tensor's type, so firmware that fed the source's would get nonsense.
void refuseInputsOf(ModuleOp module, DType from, DType to) {
  FuncOp entry = entryFunctions(module).front();
  for (auto [index, input] : llvm::enumerate(entry.getArguments()))
    if (hasPlainType(input, from))
      unsupported("Micro lacks kernels for ", from, ", the type of the input ",
                  quote(inputName(entry, index)), "\n--retype-inputs makes it ", to);
}

bool hasComputed(Operation *op, DType type) {
  return llvm::any_of(tensorsOf(op),
                      [&](Value v) { return isComputed(v) && hasPlainType(v, type); });
}

/// Whether the op is there for numbers beyond 32 bits, as those of a hash are.
bool needsInt64(Operation *op) {
  constexpr double largestFactor = 0x1p16;
  auto isWide = [](Value v) { return hasPlainType(v, DType::Int64); };
  if (isLayer(op) || llvm::none_of(tensorsOf(op), isWide))
    return false;
  if (!infoOf(op) || isa<BitcastOp>(op))
    return true;
  if (isa<MulOp>(op) &&
      llvm::all_of(op->getOperands(), [](Value v) { return magnitudeOf(v) > largestFactor; }))
    return true;
  // A clamp at the limits of int64 is none at those of int32 either.
  return !isa<MaximumOp, MinimumOp>(op) && llvm::any_of(op->getOperands(), [&](Value v) {
    return isWide(v) && isStored(v) && magnitudeOf(v) > INT32_MAX;
  });
}

/// Whether the result may lie beyond int32 where the operands do not.
bool mayOverflow(Operation *op) {
  if (op->getNumResults() != 1 || !hasPlainType(op->getResult(0), DType::Int64) || !infoOf(op) ||
      infoOf(op)->copies || callsFunctions(op) ||
      isa<MaximumOp, MinimumOp, ReduceMaxOp, ReduceMinOp, FloorModOp, ReadVariableOp>(op))
    return false;
  return magnitudeOf(op->getResult(0)) > 0x1p31;
}

} // namespace

Values computedTensorsOf(ModuleOp module) {
  Values tensors;
  for (FuncOp function : module.getOps<FuncOp>()) {
    llvm::append_range(tensors, function.getArguments());
    for (Operation &op : function.front())
      llvm::append_range(tensors, llvm::make_filter_range(op.getResults(), isComputed));
  }
  return tensors;
}

void replaceType(ModuleOp module, DType from, DType to,
                 function_ref<bool(Operation *)> convertsFor) {
  warnOfPorts(entryFunctions(module).front(), from, to);
  Type element = elementTypeFor(module.getContext(), to);
  for (Value tensor : computedTensorsOf(module))
    if (hasPlainType(tensor, from))
      setElementType(tensor, element);
  for (Operation *op : opsWhere(module, [](Operation *op) { return op->getNumOperands() > 0; })) {
    for (mlir::OpOperand &operand : op->getOpOperands()) {
      const Tensor *constant = constantOf(operand.get());
      if (!constant || !hasPlainType(operand.get(), from) || !convertsFor(op))
        continue;
      // Doubles saturate at the limits of an integer type.
      operand.set(
          BuilderBefore(op).constant(constant->convertedTo(DType::Float64).convertedTo(to)));
    }
    if (!infoOf(op))
      continue;
    for (StringRef word : llvm::split(infoOf(op)->resultTypes, ' '))
      if (word.consume_front("@") && intOption(op, word) == static_cast<int64_t>(from))
        op->setAttr(word,
                    mlir::IntegerAttr::get(op->getAttrOfType<mlir::IntegerAttr>(word).getType(),
                                           static_cast<int64_t>(to)));
    if (isa<CastOp, DequantizeOp>(op) && elementTypeOf(op->getOperand(0)) == element &&
        elementTypeOf(op->getResult(0)) == element) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  }
  removeDeadCode(module);
  for (FuncOp function : module.getOps<FuncOp>()) {
    separateOutputs(function);
    refreshFunctionType(function);
  }
}

void widenHalves(ModuleOp module, bool retypesInputs) {
  for (DType half : {DType::Float16, DType::BFloat16}) {
    auto holds = [&](Operation *op) { return isOperator(op) && hasComputed(op, half); };
    auto isRefused = [&](Operation *op) { return holds(op) && !whyMicroLacksKernel(op).empty(); };
    auto isCast = [&](Operation *op) { return holds(op) && isa<CastOp>(op); };
    auto readsBits = [&](Operation *op) {
      return holds(op) && (!infoOf(op) || isa<BitcastOp>(op));
    };
    if ((!anyOp(module, isRefused) && !anyOp(module, isCast)) || anyOp(module, readsBits))
      continue;
    if (!retypesInputs)
      refuseInputsOf(module, half, DType::Float32);
    warn(text(half, " is computed in float32, without its rounding"));
    replaceType(module, half, DType::Float32, [](Operation *) { return true; });
  }
}

void narrowIntegers(ModuleOp module, bool retypesInputs) {
  auto isRefused = [](Operation *op) {
    return isOperator(op) && hasComputed(op, DType::Int64) && !whyMicroRefuses(op).empty();
  };
  if (!anyOp(module, isRefused) ||
      anyOp(module, [](Operation *op) { return isOperator(op) && needsInt64(op); }))
    return;
  if (!retypesInputs)
    refuseInputsOf(module, DType::Int64, DType::Int32);
  if (SmallVector<Operation *> risks = opsWhere(module, mayOverflow); !risks.empty())
    warn(text("int64 is computed in int32, so the result of ", displayName(risks.front()), ' ',
              quote(sourceName(risks.front()->getLoc())),
              risks.size() > 1 ? text(" and of ", counted(risks.size() - 1, "more op")) : "",
              " must stay within 32 bits"));
  replaceType(module, DType::Int64, DType::Int32, std::not_fn(isLayer));
}

} // namespace graphkiln::runtime
