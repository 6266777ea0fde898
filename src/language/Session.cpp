#include "language/Session.h"

#include "language/Linear.h"
#include "lite/Functions.h"
#include "lite/Values.h"

namespace graphkiln::language {
namespace {

FuncOp functionOf(ModuleOp module, StringRef signature) {
  for (FuncOp function : lite::entryFunctions(module))
    if (lite::signatureOf(function) == signature)
      return function;
  return nullptr;
}

void hideLaterTokens(const Tensor &mask, int64_t first, int64_t count) {
  llvm::fill(mask.mutableValues<float>(), -0.7F * std::numeric_limits<float>::max());
  for (int64_t row = 0; row < count; ++row)
    llvm::fill(rowOf(mask, row).take_front(first + row + 1), 0);
}

} // namespace

bool Session::canDecode(ModuleOp module) {
  FuncOp decode = functionOf(module, "decode");
  if (!decode)
    return false;
  // A small file may declare ports of any size.
  int64_t room = 1 << 28;
  auto isLike = [&](Type type, DType dtype, int64_t rank) {
    lite::Shape shape = lite::shapeOf(type);
    return lite::dtypeOf(type) == dtype && shape.isStatic() && shape.rank() == rank &&
           product(shape.sizes()) > 0 && (room -= product(shape.sizes())) > 0;
  };
  llvm::StringMap<Type> inputs, outputs;
  for (auto [i, type] : llvm::enumerate(decode.getArgumentTypes()))
    inputs[lite::inputName(decode, i)] = type;
  for (auto [i, type] : llvm::enumerate(decode.getResultTypes()))
    outputs[lite::outputName(decode, i)] = type;
  auto take = [&](llvm::StringMap<Type> &ports, StringRef name, DType dtype, int64_t rank) {
    Type type = ports.lookup(name);
    return ports.erase(name) && isLike(type, dtype, rank);
  };
  return take(inputs, "tokens", DType::Int32, 2) && take(inputs, "input_pos", DType::Int32, 1) &&
         take(inputs, "mask", DType::Float32, 4) && take(outputs, "logits", DType::Float32, 3) &&
         llvm::all_of(inputs, [&](const auto &cache) {
           return isLike(cache.second, DType::Float32, 4) &&
                  outputs.lookup(cache.first()) == cache.second;
         });
}

Tensor Session::feed(StringRef signature, ArrayRef<int32_t> tokens) {
  FuncOp function = functionOf(module, signature);
  check::Tensors inputs;
  for (auto [i, input] : llvm::enumerate(function.getArguments())) {
    std::string name = lite::inputName(function, i);
    bool isKept = kept.contains(name) &&
                  !llvm::is_contained({"tokens", "input_pos", "mask"}, StringRef(name));
    Tensor tensor =
        isKept ? kept[name] : Tensor::zeros(lite::dtypeOf(input), lite::shapeOf(input).sizes());
    if (name == "tokens")
      llvm::copy(tokens, tensor.mutableValues<int32_t>().begin());
    else if (name == "input_pos")
      llvm::copy(sequence(position, position + std::ssize(tokens)),
                 tensor.mutableValues<int32_t>().begin());
    else if (name == "mask")
      hideLaterTokens(tensor, position, std::ssize(tokens));
    inputs.push_back(tensor);
  }
  constexpr Seconds patience{600};
  for (auto [i, output] : llvm::enumerate(runner.run({function, inputs}, patience)))
    kept[lite::outputName(function, i)] = output;
  position += std::ssize(tokens);
  return kept["logits"];
}

} // namespace graphkiln::language
