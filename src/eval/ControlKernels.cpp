// Kernels that need the runtime: subgraphs, variables, tables and random numbers.

#include "eval/Runtime.h"
#include "eval/kernels/RealValues.h"
#include "eval/kernels/View.h"
#include "lite/Functions.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

Runtime &runtimeOf(const KernelCall &call) {
  if (!call.runtime)
    unsupported(displayName(call.op), " can only run as part of a model");
  return *call.runtime;
}

std::vector<Tensor> callSubgraph(const KernelCall &call, StringRef name, ArrayRef<Tensor> inputs) {
  return runtimeOf(call).call(functionNamed(name, runtimeOf(call).symbols), inputs);
}

void setOutputs(const KernelCall &call, ArrayRef<Tensor> results) {
  require(results.size() == call.outputs.size(), "a subgraph gives ",
          counted(results.size(), "result"), " to an op that has ", call.outputs.size());
  llvm::copy(results, call.outputs.begin());
}

bool isTrue(ArrayRef<Tensor> condition) {
  require(condition.size() == 1 && condition[0].dtype() == DType::Bool && condition[0].size() == 1,
          "a condition must be a single bool");
  return condition[0].values<uint8_t>()[0] != 0;
}

void branch(const KernelCall &call) {
  auto op = cast<IfOp>(call.op);
  StringRef taken = isTrue(call.inputs.take_front()) ? op.getThenBranch() : op.getElseBranch();
  setOutputs(call, callSubgraph(call, taken, call.inputs.drop_front()));
}

void loop(const KernelCall &call) {
  auto op = cast<WhileOp>(call.op);
  Runtime &runtime = runtimeOf(call);
  FuncOp condition = functionNamed(op.getCond(), runtime.symbols);
  FuncOp body = functionNamed(op.getBody(), runtime.symbols);
  std::vector<Tensor> carried = call.inputs;
  uint64_t steps = 0;
  while (isTrue(runtime.call(condition, carried))) {
    std::vector<Tensor> next = runtime.call(body, carried);
    // Comparing at every step would double the cost of a loop that carries much.
    if (std::has_single_bit(++steps) && next == carried)
      require(!lite::isPure(call.op, runtime.symbols),
              "a loop changes nothing, so it would never end");
    carried = std::move(next);
  }
  setOutputs(call, carried);
}

void composite(const KernelCall &call) {
  setOutputs(call, callSubgraph(call, cast<CompositeOp>(call.op).getDecomposition(), call.inputs));
}

void callOnce(const KernelCall &call) {
  Runtime &runtime = runtimeOf(call);
  FuncOp initializer = functionNamed(cast<CallOnceOp>(call.op).getInit(), runtime.symbols);
  if (runtime.resources.initializersRun.insert(initializer).second)
    runtime.call(initializer, {});
}

void setHandle(const KernelCall &call, StringRef name) {
  int32_t id = runtimeOf(call).resources.idOf(name);
  call.allocate().mutableValues<int32_t>()[0] = id;
}

void variableHandle(const KernelCall &call) {
  auto op = cast<VarHandleOp>(call.op);
  setHandle(call, text(op.getContainer().size(), ":", op.getContainer(), op.getSharedName()));
}

void tableHandle(const KernelCall &call) {
  setHandle(call, text("table ", cast<HashtableOp>(call.op).getTableId()));
}

Resource &resourceOf(const KernelCall &call) { return runtimeOf(call).resources[call.inputs[0]]; }

void assignVariable(const KernelCall &call) { resourceOf(call).values = call.inputs[1]; }

void readVariable(const KernelCall &call) {
  call.outputs[0] = resourceOf(call).values;
  require(static_cast<bool>(call.outputs[0]), "a variable is read before it is assigned");
}

StringRef rawElement(const Tensor &tensor, int64_t index) {
  size_t size = elementSize(tensor.dtype());
  return tensor.bytes().str().substr(index * size, size);
}

StringRef keyAt(const Tensor &keys, int64_t index) {
  return keys.dtype() == DType::String ? keys.values<StringRef>()[index] : rawElement(keys, index);
}

/// As in LiteRT, only the first import counts, and only the first of equal keys.
void importTable(const KernelCall &call) {
  Resource &table = resourceOf(call);
  if (table.keys)
    return;
  require(call.inputs[1].size() == call.inputs[2].size(), "keys and values differ in number");
  table.keys = call.inputs[1];
  table.values = call.inputs[2];
  for (int64_t i = 0; i < table.keys.size(); ++i)
    table.positions.try_emplace(keyAt(table.keys, i), i);
}

void findInTable(const KernelCall &call) {
  Resource &table = resourceOf(call);
  require(table.keys && table.keys.size() == table.values.size(),
          "a table is read before it is filled");
  const Tensor &keys = call.inputs[1];
  Tensor &output = call.allocate();
  requireSameType(keys, table.keys);
  requireSameType(output, table.values);
  fill(output, call.inputs[2]);
  for (int64_t i = 0; i < keys.size(); ++i)
    if (auto found = table.positions.find(keyAt(keys, i)); found != table.positions.end())
      llvm::copy(rawElement(table.values, found->second),
                 output.bytes().mutableData() + i * elementSize(output.dtype()));
}

void tableSize(const KernelCall &call) {
  call.outputs[0] = Tensor::fromInts(DType::Int64, 1, resourceOf(call).positions.size());
}

/// Draws from [0, 1). The distributions are LiteRT's, but the sequence is not.
auto uniformSource(const KernelCall &call) {
  auto &generators = runtimeOf(call).resources.generators;
  uint64_t seed = static_cast<uint64_t>(intOption(call.op, "seed")) ^
                  std::rotl(static_cast<uint64_t>(intOption(call.op, "seed2")), 32);
  std::mt19937_64 &generator =
      generators.try_emplace(call.op, seed != 0 ? seed : generators.size()).first->second;
  return [&generator] { return std::ldexp(static_cast<float>(generator() >> 40U), -24); };
}

void randomUniform(const KernelCall &call) {
  std::ranges::generate(call.allocate().mutableValues<float>(), uniformSource(call));
}

void randomNormal(const KernelCall &call) {
  auto draw = uniformSource(call);
  for (float &value : call.allocate().mutableValues<float>()) {
    float radius = std::sqrt(-2 * std::log(1 - draw()));
    value = radius * std::cos(2 * std::numbers::pi_v<float> * draw());
  }
}

void multinomial(const KernelCall &call) {
  auto draw = uniformSource(call);
  Tensor logits = floatInput(call, 0);
  Tensor samples = allocateNumbers(call, DType::Int64);
  int64_t classes = logits.dim(1), count = samples.dim(1);
  require(classes > 0, "there is no class to draw");
  for (int64_t row = 0; row < logits.dim(0); ++row) {
    ArrayRef<float> line = logits.values<float>().slice(row * classes, classes);
    float peak = *llvm::max_element(line);
    std::vector<double> bounds;
    double total = 0;
    for (float logit : line)
      bounds.push_back(total += std::exp(logit - peak));
    bounds.pop_back();
    for (int64_t &sample : samples.mutableValues<int64_t>().slice(row * count, count))
      sample = llvm::upper_bound(bounds, draw() * total) - bounds.begin();
  }
  setNumbers(call, samples);
}

const Kernels controlKernels = {
    kernelFor<IfOp>(branch),
    kernelFor<WhileOp>(loop),
    kernelFor<CompositeOp>(composite),
    kernelFor<CallOnceOp>(callOnce),
    kernelFor<VarHandleOp>(variableHandle),
    kernelFor<AssignVariableOp>(assignVariable),
    kernelFor<ReadVariableOp>(readVariable),
    kernelFor<HashtableOp>(tableHandle),
    kernelFor<HashtableImportOp>(importTable),
    kernelFor<HashtableFindOp>(findInTable),
    kernelFor<HashtableSizeOp>(tableSize),
    kernelFor<RandomUniformOp>(randomUniform),
    kernelFor<RandomStandardNormalOp>(randomNormal),
    kernelFor<MultinomialOp>(multinomial),
};

} // namespace
} // namespace graphkiln::eval
