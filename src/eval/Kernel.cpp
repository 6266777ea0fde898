#include "eval/Kernel.h"

#include "lite/ShapeRules.h"

namespace graphkiln::eval {
namespace {

llvm::DenseMap<mlir::TypeID, Kernel> &registry() {
  static llvm::DenseMap<mlir::TypeID, Kernel> kernels;
  return kernels;
}

/// String elements point into the operands that they were copied from.
void keepStringsAlive(ArrayRef<Tensor> inputs, MutableArrayRef<Tensor> outputs) {
  for (Tensor &output : outputs) {
    if (output.dtype() != DType::String)
      continue;
    SmallVector<Bytes> owners;
    for (const Tensor &input : inputs)
      if (input.dtype() == DType::String)
        owners.push_back(input.bytes());
    output = Tensor(DType::String, output.shape(), output.bytes().keepingAlive(owners));
  }
}

} // namespace

Tensor &KernelCall::allocate(unsigned result) const {
  return allocate(result, shapes[result].sizes());
}

Tensor &KernelCall::allocate(unsigned result, ArrayRef<int64_t> shape) const {
  return outputs[result] = Tensor::allocate(lite::dtypeOf(op->getResult(result)), shape);
}

Kernels::Kernels(std::initializer_list<KernelEntry> entries) {
  for (const KernelEntry &entry : entries)
    registry()[entry.op] = entry.kernel;
}

bool hasKernel(Operation *op) { return registry().contains(op->getName().getTypeID()); }

SmallVector<Tensor, 1> evaluate(Operation *op, ArrayRef<Tensor> inputs, Runtime *runtime,
                                std::unique_ptr<KernelCache> *cache) {
  Kernel kernel = registry().lookup(op->getName().getTypeID());
  if (!kernel)
    unsupported("the evaluator has no kernel for ", quote(lite::displayName(op)));
  lite::Shapes shapes = lite::inferShapes(lite::ShapeQuery(op, inputs));
  SmallVector<Tensor, 1> outputs(op->getNumResults());
  kernel({op, inputs, shapes, outputs, runtime, cache});
  keepStringsAlive(inputs, outputs);
  return outputs;
}

} // namespace graphkiln::eval
