#include "check/Trial.h"
#include "eval/CustomKernels.h"
#include "lite/Values.h"
#include "support/Job.h"

#include <random>

namespace graphkiln::check {
namespace {

constexpr llvm::StringLiteral jitterCode = "graphkiln.jitter";
/// On a jitter op: its operand is about to be rounded to 8 bits.
constexpr llvm::StringLiteral hybridAttr = "hybrid";

Tensor jittered(Operation *op, const Tensor &tensor, std::mt19937 &random) {
  auto noise = [&] { return static_cast<double>(random()) * 0x1p-31 - 1; };
  DType type = tensor.dtype();
  std::vector<double> numbers = tensor.toDoubles();
  if (!isFloat(type)) {
    for (double &number : numbers)
      number = std::clamp<double>(number + std::copysign(1, noise()),
                                  static_cast<double>(lowestOf(type)),
                                  static_cast<double>(highestOf(type)));
  } else if (op->hasAttr(hybridAttr)) {
    double step = 0;
    for (double number : numbers)
      step = std::max(step, std::abs(number) / INT8_MAX);
    for (double &number : numbers)
      number += step * noise();
  } else {
    // Long sums gather many rounding errors, so this is well above one.
    double amplitude = bitWidth(type) <= 16 ? 0x1p-8 : 0x1p-18;
    // Small whole numbers, such as sizes and masks, are exact however they are computed.
    constexpr double largestExact = 0x1p16;
    for (double &number : numbers)
      if (std::abs(number) > largestExact || number != std::trunc(number))
        number *= 1 + amplitude * noise();
  }
  return Tensor::fromDoubles(type, tensor.shape(), numbers);
}

Operation *jitterAfter(Value value) {
  mlir::OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  mlir::OperationState state(value.getLoc(), lite::CustomOp::getOperationName(), value,
                             value.getType());
  state.addAttribute("code", builder.getStringAttr(jitterCode));
  state.addAttribute("options", builder.getStringAttr(""));
  return builder.create(state);
}

bool holdsFloats(Value value) { return !lite::isAbsent(value) && isFloat(lite::dtypeOf(value)); }

/// Whether the op quantises its float input by itself, to multiply it with integer weights.
bool isHybrid(Operation &op) {
  return op.getNumResults() > 0 && holdsFloats(op.getResult(0)) &&
         llvm::any_of(op.getOperands(), [](Value operand) {
           return !lite::isAbsent(operand) && lite::isQuantized(operand);
         });
}

} // namespace

JitteredModule::JitteredModule(ModuleOp original, bool movesIntegers) : copy(original.clone()) {
  std::vector<Value> rounded;
  std::vector<mlir::OpOperand *> hybridInputs;
  for (auto function : copy->getOps<FuncOp>()) {
    llvm::append_range(rounded, llvm::make_filter_range(function.getArguments(), holdsFloats));
    for (Operation &op : function.front()) {
      if (const lite::OpInfo *info = lite::infoOf(&op); !info || info->role == lite::Role::Movement)
        continue;
      for (Value result : op.getResults())
        if (holdsFloats(result) || (movesIntegers && lite::isQuantized(result)))
          rounded.push_back(result);
      for (mlir::OpOperand &operand : op.getOpOperands())
        if (movesIntegers && holdsFloats(operand.get()) && !lite::constantOf(operand.get()) &&
            (isHybrid(op) || isa<lite::FakeQuantOp>(op)))
          hybridInputs.push_back(&operand);
    }
  }
  for (Value value : rounded) {
    Operation *jitter = jitterAfter(value);
    value.replaceAllUsesExcept(jitter->getResult(0), jitter);
  }
  for (mlir::OpOperand *input : hybridInputs) {
    Operation *jitter = jitterAfter(input->get());
    jitter->setAttr(hybridAttr, mlir::UnitAttr::get(jitter->getContext()));
    input->set(jitter->getResult(0));
  }
  auto kernel = [random = std::make_shared<std::mt19937>()](const eval::KernelCall &call) {
    call.outputs.front() = jittered(call.op, call.inputs.front(), *random);
  };
  eval::defineCustomOp(jitterCode, {.kernel = kernel});
}

JitteredModule::~JitteredModule() { currentJob().customOps.erase(jitterCode); }

} // namespace graphkiln::check
