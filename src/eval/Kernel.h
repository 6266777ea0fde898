#pragma once

#include "lite/Values.h"

namespace graphkiln::eval {

/// What outlives one kernel call: variables, tables, subgraphs and threads.
class Runtime;

/// Whatever a kernel prepares once for an op, such as packed weights.
struct KernelCache {
  virtual ~KernelCache() = default;
};

/// One run of one op. Its shape rule has checked the operands and sized the outputs.
struct KernelCall {
  Operation *op;
  /// An absent operand is an empty `Tensor`.
  ArrayRef<Tensor> inputs;
  /// For each result; not static where it depends on the data.
  ArrayRef<lite::Shape> shapes;
  MutableArrayRef<Tensor> outputs;
  /// Both are null while folding a constant.
  Runtime *runtime = nullptr;
  std::unique_ptr<KernelCache> *cache = nullptr;

  /// Allocates a result with its inferred shape, or with `shape`.
  Tensor &allocate(unsigned result = 0) const;
  Tensor &allocate(unsigned result, ArrayRef<int64_t> shape) const;
};

using Kernel = void (*)(const KernelCall &call);

struct KernelEntry {
  mlir::TypeID op;
  Kernel kernel;
};

template <typename Op> KernelEntry kernelFor(Kernel kernel) {
  return {mlir::TypeID::get<Op>(), kernel};
}

/// Define one at namespace scope in each file of kernels.
struct Kernels {
  Kernels(std::initializer_list<KernelEntry> entries);
};

bool hasKernel(Operation *op);

/// Runs one op on concrete operands. Throws `Unsupported` where there is no kernel for the op or
/// for its types.
SmallVector<Tensor, 1> evaluate(Operation *op, ArrayRef<Tensor> inputs, Runtime *runtime = nullptr,
                                std::unique_ptr<KernelCache> *cache = nullptr);

} // namespace graphkiln::eval
