#include "lite/Functions.h"
#include "lite/Values.h"
#include "runtime/memory/Memory.h"
#include "runtime/micro/Micro.h"
#include "support/Job.h"

namespace graphkiln::runtime {
namespace {

[[noreturn]] void refuseArena(const MemoryPlan &plan, std::optional<uint64_t> bound,
                              bool isQuantized) {
  std::string message = text("the tensors need an arena of ", plan.arenaBytes, " bytes, more than ",
                             bound ? text("--max-arena ", *bound) : "Micro can address");
  auto largest = std::ranges::max_element(plan.tensors, {}, &PlannedTensor::bytes);
  if (largest == plan.tensors.end())
    throwError(ErrorKind::Check, message);
  Value tensor = largest->value;
  message += text("\nthe largest is ", quote(lite::sourceName(tensor.getLoc())), ", ",
                  lite::dtypeOf(tensor), lite::shapeOf(tensor), ", of ", largest->bytes, " bytes");
  if (lite::dtypeOf(tensor) == DType::Float32)
    message += text("\ntry ", isQuantized ? "" : "--quantize int8 ", "--io-type int8");
  throwError(ErrorKind::Check, message);
}

} // namespace

int64_t arrangeArena(ModuleOp module, const ArenaOptions &options, bool isQuantized) {
  Phase phase("arrange");
  orderForMemoryPass.run(module);
  MemoryPlan plan = planMemory(lite::entryFunctions(module).front(), mlir::SymbolTable(module));
  if (std::cmp_greater(plan.arenaBytes,
                       std::min(options.mostBytes.value_or(mostMicroBytes), mostMicroBytes)))
    refuseArena(plan, options.mostBytes, isQuantized);
  if (options.embedsPlan)
    embedMemoryPlan(module, plan);
  return plan.arenaBytes;
}

} // namespace graphkiln::runtime
