#pragma once

#include "lite/Values.h"

namespace graphkiln::eval {

class Runtime;

/// Whatever a kernel prepares once for an op, such as packed weights, and what from.
struct KernelCache {
  std::shared_ptr<void> value;
  SmallVector<Tensor, 2> sources;
  Ints key;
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

  bool has(unsigned operand) const { return operand < inputs.size() && inputs[operand]; }
  /// The value of an integer operand with one element.
  int64_t integer(unsigned operand) const;

  /// Allocates a result with its inferred shape, or with `shape`.
  Tensor &allocate(unsigned result = 0) const;
  Tensor &allocate(unsigned result, ArrayRef<int64_t> shape) const;
  /// Uninitialised room, in a reused buffer where there is one.
  Tensor temporary(DType type, ArrayRef<int64_t> shape) const;

  /// What `make` returns. It is kept for the op's next run, unless `key` or one of `operands`
  /// changes. An op has room for one such value, always of the same type.
  template <typename Make>
  auto prepared(ArrayRef<unsigned> operands, ArrayRef<int64_t> key, Make make) const {
    using T = decltype(make());
    return std::static_pointer_cast<T>(
        cached(operands, key, [&] { return std::make_shared<T>(make()); }));
  }
  std::shared_ptr<void> cached(ArrayRef<unsigned> operands, ArrayRef<int64_t> key,
                               function_ref<std::shared_ptr<void>()> make) const;
};

using Kernel = void (*)(const KernelCall &call);

struct KernelEntry {
  mlir::TypeID op;
  Kernel kernel;
  bool isForQuantized = false;
};

template <typename Op> KernelEntry kernelFor(Kernel kernel) {
  return {mlir::TypeID::get<Op>(), kernel};
}

/// Takes precedence where the first operand and the first result are quantised per tensor.
template <typename Op> KernelEntry quantizedKernelFor(Kernel kernel) {
  return {mlir::TypeID::get<Op>(), kernel, true};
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

/// Throws `Unsupported` where there is none.
Kernel kernelOf(Operation *op);
/// Runs a kernel, and refuses results of other types than the op declares.
void invoke(Kernel kernel, const KernelCall &call);

} // namespace graphkiln::eval
