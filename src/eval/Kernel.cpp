#include "eval/Kernel.h"

#include "eval/CustomKernels.h"
#include "eval/Runtime.h"
#include "lite/ShapeRules.h"

namespace graphkiln::eval {
namespace {

llvm::DenseMap<mlir::TypeID, Kernel> &registry(bool forQuantized) {
  static llvm::DenseMap<mlir::TypeID, Kernel> general, quantized;
  return forQuantized ? quantized : general;
}

Kernel findKernel(Operation *op) {
  if (auto custom = dyn_cast<lite::CustomOp>(op); custom && !customKernelFor(custom.getCode()))
    return nullptr;
  auto startsQuantized = [](ValueRange values) {
    return !values.empty() &&
           isa<mlir::quant::UniformQuantizedType>(lite::elementTypeOf(values.front()));
  };
  mlir::TypeID id = op->getName().getTypeID();
  if (Kernel kernel = registry(true).lookup(id))
    if (startsQuantized(op->getOperands()) && startsQuantized(op->getResults()))
      return kernel;
  return registry(false).lookup(id);
}

/// String elements point into the operands that they were copied from. Keeping those alive instead
/// would hold on to every step of a loop.
Tensor withOwnStrings(const Tensor &tensor) {
  return Tensor::fromStrings(tensor.shape(), tensor.values<StringRef>());
}

/// Such a call never reaches its kernel. Empty tensors can have other sizes that are too large to
/// loop over, and zeros that must not be divided by.
bool givesNothing(const KernelCall &call) {
  auto isEmpty = [](const lite::Shape &shape) {
    return shape.isStatic() && llvm::is_contained(shape.dims(), lite::Dim(0));
  };
  return !call.shapes.empty() && llvm::all_of(call.shapes, isEmpty) &&
         mlir::isMemoryEffectFree(call.op);
}

} // namespace

Tensor &KernelCall::allocate(unsigned result) const {
  return allocate(result, shapes[result].sizes());
}

Tensor &KernelCall::allocate(unsigned result, ArrayRef<int64_t> shape) const {
  return outputs[result] = temporary(lite::dtypeOf(op->getResult(result)), shape);
}

Tensor KernelCall::temporary(DType type, ArrayRef<int64_t> shape) const {
  if (!runtime)
    return Tensor::allocate(type, shape);
  int64_t bytes = checkedMul(product(shape), static_cast<int64_t>(elementSize(type)));
  return {type, shape, runtime->buffers.take(bytes)};
}

int64_t KernelCall::integer(unsigned operand) const {
  require(has(operand) && inputs[operand].size() == 1 && isInteger(inputs[operand].dtype()),
          "operand ", operand, " must be a single integer");
  return inputs[operand].toInts().front();
}

std::shared_ptr<void> KernelCall::cached(ArrayRef<unsigned> operands, ArrayRef<int64_t> key,
                                         function_ref<std::shared_ptr<void>()> make) const {
  if (!cache)
    return make();
  auto source = [&](unsigned operand) { return has(operand) ? inputs[operand] : Tensor(); };
  // The cache keeps its sources alive, so the same address means the same elements.
  auto isSame = [&](unsigned operand, const Tensor &old) {
    Tensor now = source(operand);
    return now.bytes().data() == old.bytes().data() && now.shape() == old.shape();
  };
  if (!*cache || key != ArrayRef((*cache)->key) ||
      !std::ranges::equal(operands, (*cache)->sources, isSame))
    *cache =
        std::make_unique<KernelCache>(make(), llvm::map_to_vector<2>(operands, source), Ints(key));
  return (*cache)->value;
}

Kernels::Kernels(std::initializer_list<KernelEntry> entries) {
  for (const KernelEntry &entry : entries)
    registry(entry.isForQuantized)[entry.op] = entry.kernel;
}

bool hasKernel(Operation *op) { return findKernel(op) != nullptr; }

Kernel kernelOf(Operation *op) {
  Kernel kernel = findKernel(op);
  if (!kernel)
    unsupported("the evaluator has no kernel for ", quote(lite::displayName(op)));
  return kernel;
}

void invoke(Kernel kernel, const KernelCall &call) {
  if (givesNothing(call)) {
    for (unsigned result = 0; result < call.outputs.size(); ++result)
      call.allocate(result);
    return;
  }
  kernel(call);
  for (auto [output, result] : llvm::zip(call.outputs, call.op->getResults())) {
    require(output && output.dtype() == lite::dtypeOf(result), "a result is declared as ",
            lite::dtypeOf(result), ", but is ", output.dtype());
    if (output.dtype() == DType::String)
      output = withOwnStrings(output);
  }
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
