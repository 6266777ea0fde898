#include "runtime/Affordable.h"

#include "lite/Values.h"
#include "runtime/Work.h"

namespace graphkiln::runtime {
namespace {

double constantBytesOf(ModuleOp module) {
  double bytes = 0;
  for (FuncOp function : module.getOps<FuncOp>())
    for (lite::ConstOp constant : function.getOps<lite::ConstOp>())
      bytes += static_cast<double>(bytesOf(constant));
  return bytes;
}

} // namespace

double workOf(Value result, int64_t elements) {
  constexpr double workOfAnyOp = 16000;
  constexpr double productsPerUnit = 32;
  Operation *op = result.getDefiningOp();
  int64_t count = bytesOf(result) / elementSize(lite::dtypeOf(result));
  auto declared = static_cast<double>(count);
  double products = op ? static_cast<double>(multiplyAccumulates(op)) : 0;
  return workOfAnyOp +
         static_cast<double>(elements) * (1 + products / std::max(declared, 1.0) / productsPerUnit);
}

uint64_t affordableTensor(ModuleOp module) {
  return static_cast<uint64_t>(std::max(0x1p27, 2 * constantBytesOf(module)));
}

bool runsWithin(ModuleOp module, double mostWork) {
  uint64_t mostBytes = affordableTensor(module);
  double work = 0;
  auto isAffordableSoFar = [&](Value value) {
    if (lite::isAbsent(value) || lite::constantOf(value))
      return true;
    int64_t bytes = bytesOf(value);
    work += workOf(value, bytes / static_cast<int64_t>(elementSize(lite::dtypeOf(value))));
    return work <= mostWork && std::cmp_less_equal(bytes, mostBytes);
  };
  return llvm::all_of(module.getOps<FuncOp>(), [&](FuncOp function) {
    return llvm::all_of(function.getArguments(), isAffordableSoFar) &&
           llvm::all_of(function.front(), [&](Operation &op) {
             return llvm::all_of(op.getResults(), isAffordableSoFar);
           });
  });
}

bool isAffordable(ModuleOp module) {
  constexpr double mostConstantBytes = 0x1p30;
  return constantBytesOf(module) <= mostConstantBytes && runsWithin(module, affordableWork);
}

} // namespace graphkiln::runtime
