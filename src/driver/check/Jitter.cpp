#include "driver/check/Jitter.h"

#include "eval/CustomKernels.h"
#include "support/Job.h"

#include <random>

namespace graphkiln {
namespace {

constexpr llvm::StringLiteral jitterCode = "graphkiln.jitter";

Tensor jittered(const Tensor &tensor, std::mt19937 &random) {
  // Long sums gather many rounding errors, so this is well above one.
  double amplitude = bitWidth(tensor.dtype()) <= 16 ? 0x1p-8 : 0x1p-18;
  // Small whole numbers, such as sizes and masks, are exact however they are computed.
  constexpr double largestExact = 0x1p16;
  std::vector<double> numbers = tensor.toDoubles();
  for (double &number : numbers)
    if (std::abs(number) > largestExact || number != std::trunc(number))
      number *= 1 + amplitude * (static_cast<double>(random()) * 0x1p-31 - 1);
  return Tensor::fromDoubles(tensor.dtype(), tensor.shape(), numbers);
}

void insertJitter(Value value) {
  if (lite::isAbsent(value) || !isFloat(lite::dtypeOf(value)))
    return;
  mlir::OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  mlir::OperationState state(value.getLoc(), lite::CustomOp::getOperationName(), value,
                             value.getType());
  state.addAttribute("code", builder.getStringAttr(jitterCode));
  state.addAttribute("options", builder.getStringAttr(""));
  Operation *jitter = builder.create(state);
  value.replaceAllUsesExcept(jitter->getResult(0), jitter);
}

} // namespace

JitteredModule::JitteredModule(ModuleOp original) : copy(original.clone()) {
  std::vector<Value> rounded;
  for (auto function : copy->getOps<FuncOp>()) {
    llvm::append_range(rounded, function.getArguments());
    for (Operation &op : function.front())
      if (const lite::OpInfo *info = lite::infoOf(&op); info && info->role != lite::Role::Movement)
        llvm::append_range(rounded, op.getResults());
  }
  llvm::for_each(rounded, insertJitter);
  auto kernel = [random = std::make_shared<std::mt19937>()](const eval::KernelCall &call) {
    call.outputs.front() = jittered(call.inputs.front(), *random);
  };
  eval::defineCustomOp(jitterCode, {.kernel = kernel});
}

JitteredModule::~JitteredModule() { currentJob().customOps.erase(jitterCode); }

} // namespace graphkiln
