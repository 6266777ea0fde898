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
  return outputs[result] = temporary(lite::dtypeOf(op->getResult(result)), shape);
}

Tensor KernelCall::temporary(DType type, ArrayRef<int64_t> shape) const {
  return Tensor::allocate(type, shape);
}

int64_t KernelCall::integer(unsigned operand) const {
  require(has(operand) && inputs[operand].size() == 1 && isInteger(inputs[operand].dtype()),
          "operand ", operand, " must be a single integer");
  return inputs[operand].toInts().front();
}

std::shared_ptr<void> KernelCall::cached(ArrayRef<unsigned> operands,
                                         function_ref<std::shared_ptr<void>()> make) const {
  if (!cache)
    return make();
  auto source = [&](unsigned operand) { return has(operand) ? inputs[operand] : Tensor(); };
  // The cache keeps its sources alive, so the same address means the same elements.
  auto isSame = [&](unsigned operand, const Tensor &old) {
    Tensor now = source(operand);
    return now.bytes().data() == old.bytes().data() && now.shape() == old.shape();
  };
  if (!*cache || !std::ranges::equal(operands, (*cache)->sources, isSame))
    *cache = std::make_unique<KernelCache>(make(), llvm::map_to_vector<2>(operands, source));
  return (*cache)->value;
}

Kernels::Kernels(std::initializer_list<KernelEntry> entries) {
  for (const KernelEntry &entry : entries)
    registry()[entry.op] = entry.kernel;
}

bool hasKernel(Operation *op) { return registry().contains(op->getName().getTypeID()); }

Kernel kernelOf(Operation *op) {
  Kernel kernel = registry().lookup(op->getName().getTypeID());
  if (!kernel)
    unsupported("the evaluator has no kernel for ", quote(lite::displayName(op)));
  return kernel;
}

void invoke(Kernel kernel, const KernelCall &call) {
  kernel(call);
  for (auto [output, result] : llvm::zip(call.outputs, call.op->getResults()))
    require(output && output.dtype() == lite::dtypeOf(result), "a result is declared as ",
            lite::dtypeOf(result), ", but is ", output.dtype());
  keepStringsAlive(call.inputs, call.outputs);
}

SmallVector<Tensor, 1> evaluate(Operation *op, ArrayRef<Tensor> inputs, Runtime *runtime,
                                std::unique_ptr<KernelCache> *cache) {
  Kernel kernel = kernelOf(op);
  lite::Shapes shapes = lite::inferShapes(lite::ShapeQuery(op, inputs));
  SmallVector<Tensor, 1> outputs(op->getNumResults());
  invoke(kernel, {op, inputs, shapes, outputs, runtime, cache});
  return outputs;
}

} // namespace graphkiln::eval
