#include "eval/CustomKernels.h"

#include "support/Job.h"

namespace graphkiln::eval {
namespace {

void runCustom(const KernelCall &call) {
  customKernelFor(cast<lite::CustomOp>(call.op).getCode())(call);
}

const Kernels customKernels = {kernelFor<lite::CustomOp>(runCustom)};

} // namespace

void defineCustomOp(StringRef code, CustomOpDefinition definition) {
  currentJob().customOps[code] = std::make_shared<CustomOpDefinition>(std::move(definition));
}

const CustomOpDefinition *customOpFor(StringRef code) {
  return currentJob().customOps.lookup(code).get();
}

CustomKernel customKernelFor(StringRef code) {
  const CustomOpDefinition *definition = customOpFor(code);
  return definition ? definition->kernel : nullptr;
}

} // namespace graphkiln::eval
