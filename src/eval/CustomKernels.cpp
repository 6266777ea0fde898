#include "eval/CustomKernels.h"

namespace graphkiln::eval {
namespace {

struct Registry {
  std::mutex mutex;
  llvm::StringMap<CustomKernel> byCode;
};

Registry &registry() {
  static Registry instance;
  return instance;
}

void runCustom(const KernelCall &call) {
  customKernelFor(cast<lite::CustomOp>(call.op).getCode())(call);
}

const Kernels kernels = {kernelFor<lite::CustomOp>(runCustom)};

} // namespace

void setCustomKernel(StringRef code, CustomKernel kernel) {
  std::scoped_lock lock(registry().mutex);
  registry().byCode[code] = std::move(kernel);
}

CustomKernel customKernelFor(StringRef code) {
  std::scoped_lock lock(registry().mutex);
  return registry().byCode.lookup(code);
}

} // namespace graphkiln::eval
