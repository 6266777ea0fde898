#include "driver/check/Cost.h"

#include "lite/Values.h"
#include "runtime/Work.h"

namespace graphkiln {

double workOf(Value result, int64_t elements) {
  constexpr double workOfAnyOp = 4000;
  constexpr double productsPerUnit = 32;
  Operation *op = result.getDefiningOp();
  int64_t count = runtime::bytesOf(result) / elementSize(lite::dtypeOf(result));
  auto declared = static_cast<double>(count);
  double products = op ? static_cast<double>(runtime::multiplyAccumulates(op)) : 0;
  return workOfAnyOp +
         static_cast<double>(elements) * (1 + products / std::max(declared, 1.0) / productsPerUnit);
}

bool isCheapToCheck(ModuleOp module) {
  constexpr int64_t cheapConstantBytes = 6 << 20;
  constexpr int64_t cheapTensorBytes = 4 << 20;
  double work = 0;
  int64_t constantBytes = 0;
  auto isCheapSoFar = [&](Value value) {
    if (lite::isAbsent(value))
      return true;
    int64_t bytes = runtime::bytesOf(value);
    if (lite::constantOf(value))
      return (constantBytes += bytes) <= cheapConstantBytes;
    work += workOf(value, bytes / static_cast<int64_t>(elementSize(lite::dtypeOf(value))));
    return work <= cheapWork && bytes <= cheapTensorBytes;
  };
  return llvm::all_of(module.getOps<FuncOp>(), [&](FuncOp function) {
    return llvm::all_of(function.getArguments(), isCheapSoFar) &&
           llvm::all_of(function.front(),
                        [&](Operation &op) { return llvm::all_of(op.getResults(), isCheapSoFar); });
  });
}

} // namespace graphkiln
