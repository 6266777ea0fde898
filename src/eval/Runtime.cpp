#include "eval/Runtime.h"

#include "eval/kernels/RealValues.h"
#include "eval/kernels/View.h"
#include "lite/Functions.h"
#include "lite/ShapeRules.h"
#include "support/Job.h"
#include "support/Limits.h"

#include "llvm/Support/SaveAndRestore.h"

namespace graphkiln::eval {
namespace {

Tensor initialState(Operation *variable) {
  Type type = variable->getResult(0).getType();
  return materialize(View(zeroOf(type)).broadcast(lite::shapeOf(type).sizes()));
}

/// All that a shape rule can go by: the operands' shapes, and the values of short integer ones.
/// Empty if a long one might matter too.
Ints shapeKey(Operation *op, ArrayRef<Tensor> inputs) {
  if (isa<lite::SplitVOp>(op))
    return {};
  Ints key;
  for (const Tensor &input : inputs) {
    key.push_back(input.rank());
    llvm::append_range(key, input.shape());
    if (isInteger(input.dtype()) && input.size() <= 2 * limits::rank)
      key.append(input.toInts());
  }
  return key;
}

/// One op, and what is kept for it from run to run.
struct Step {
  static constexpr int runsOfWarmOp = 2;

  SmallVector<Tensor, 1> run(ArrayRef<Tensor> inputs, Runtime &runtime) {
    if (!constantResults.empty())
      return constantResults;
    if (Ints key = shapeKey(op, inputs); key.empty() || key != lastShapeKey) {
      shapes = lite::inferShapes(lite::ShapeQuery(op, inputs));
      lastShapeKey = std::move(key);
    }
    SmallVector<Tensor, 1> outputs(op->getNumResults());
    invoke(kernel, {op, inputs, shapes, outputs, &runtime, &cache});
    // Most ops run once, and then the next one can pack its weights into the same memory.
    runs = std::min(runs + 1, runsOfWarmOp);
    if (runs < runsOfWarmOp || !findsRoomForCache(runtime))
      cache.reset();
    if (isConstant && runs == runsOfWarmOp)
      constantResults = outputs;
    return outputs;
  }

  /// Each thread has an evaluator of its own, so a large model is packed anew at each run.
  bool findsRoomForCache(Runtime &runtime) {
    constexpr int64_t mostPackedWeights = 1 << 27;
    if (!cache || packedWeights > 0 || cache->sources.empty())
      return true;
    int64_t count = cache->sources.front().size();
    if (runtime.packedWeights + count > mostPackedWeights)
      return false;
    runtime.packedWeights += packedWeights = count;
    return true;
  }

  Operation *op;
  Kernel kernel;
  SmallVector<unsigned, 3> operands;
  unsigned firstResult = 0;
  /// The slots that no later step reads.
  SmallVector<unsigned, 2> lastUses;
  /// An op on constants, such as one that dequantises weights, keeps its results once it is warm.
  bool isConstant = false;
  SmallVector<Tensor, 1> constantResults;
  Ints lastShapeKey;
  lite::Shapes shapes;
  std::unique_ptr<KernelCache> cache;
  int64_t packedWeights = 0;
  int runs = 0;
};

[[noreturn]] void rethrowAt(Operation *op, const Error &error) {
  // An error from a subgraph has already been given its op.
  if (error.kind() == ErrorKind::Cancelled || lite::callsFunctions(op))
    throw error;
  std::string name = lite::sourceName(op->getLoc());
  throw error.within(lite::displayName(op) + (name.empty() ? "" : " " + quote(name)));
}

} // namespace

/// A function whose values are numbered as the slots of a frame.
class Runtime::Program {
public:
  Program(FuncOp function, Runtime &runtime) : function(function), runtime(runtime) {
    require(!function.empty(), "subgraph ", quote(function.getName()), " has no body");
    for (Value argument : function.getArguments())
      addSlot(argument, {});
    for (Operation &op : function.front().without_terminator())
      add(&op);
    for (Value output : lite::outputsOf(function)) {
      outputs.push_back(slotOf.at(output));
      slots[outputs.back()].lastStep.reset();
    }
    for (auto [index, slot] : llvm::enumerate(slots))
      if (slot.lastStep)
        steps[*slot.lastStep].lastUses.push_back(index);
  }

  std::vector<Tensor> run(ArrayRef<Tensor> arguments) {
    checkArguments(arguments);
    isWarm = true;
    std::vector<Tensor> frame(slots.size());
    auto read = [&](unsigned slot) { return slots[slot].held ? *slots[slot].held : frame[slot]; };
    auto write = [&](unsigned first, ValueRange values, ArrayRef<Tensor> tensors) {
      for (auto [value, tensor] : llvm::zip(values, tensors)) {
        frame[first++] = tensor;
        if (runtime.observer)
          runtime.observer(value, tensor);
      }
    };
    write(0, function.getArguments(), arguments);
    for (Step &step : steps) {
      throwIfCancelled();
      SmallVector<Tensor, 1> results;
      try {
        results = step.run(llvm::map_to_vector<4>(step.operands, read), runtime);
      } catch (const Error &error) {
        rethrowAt(step.op, error);
      }
      write(step.firstResult, step.op->getResults(), results);
      for (unsigned slot : step.lastUses)
        frame[slot] = {};
    }
    auto results = llvm::map_range(outputs, read);
    return {results.begin(), results.end()};
  }

  /// Frees the weights that were packed or decoded for the kernels.
  void cool() {
    if (!std::exchange(isWarm, false))
      return;
    for (Step &step : steps) {
      step.cache.reset();
      runtime.packedWeights -= std::exchange(step.packedWeights, 0);
      step.constantResults.clear();
      step.runs = 0;
    }
  }

  bool isWarmEntry() { return isWarm && function.isPublic(); }

private:
  struct Slot {
    /// A constant or a variable, which lives outside the frame.
    const Tensor *held = nullptr;
    bool isConstant = false;
    std::optional<size_t> lastStep;
  };

  void addSlot(Value value, Slot slot) {
    slotOf[value] = slots.size();
    slots.push_back(slot);
  }

  void add(Operation *op) {
    if (isa<lite::ConstOp, lite::NoneOp>(op))
      return addSlot(op->getResult(0), {lite::constantOf(op->getResult(0)), true});
    if (isa<lite::VariableOp>(op))
      return addSlot(op->getResult(0), {&(runtime.recurrentState[op] = initialState(op))});
    Step step{op, kernelOf(op)};
    step.firstResult = slots.size();
    step.isConstant =
        mlir::isMemoryEffectFree(op) && !isa<lite::VarHandleOp, lite::HashtableOp>(op);
    for (Value operand : op->getOperands()) {
      step.operands.push_back(slotOf.at(operand));
      Slot &slot = slots[step.operands.back()];
      slot.lastStep = steps.size();
      step.isConstant &= slot.isConstant;
    }
    for (Value result : op->getResults())
      addSlot(result, {nullptr, step.isConstant, steps.size()});
    steps.push_back(std::move(step));
  }

  /// As in LiteRT, an argument may have another shape than it was declared with.
  void checkArguments(ArrayRef<Tensor> arguments) {
    require(arguments.size() == function.getNumArguments(), "a subgraph that takes ",
            counted(function.getNumArguments(), "input"), " is given ", arguments.size());
    for (auto [given, declared] : llvm::zip(arguments, function.getArguments()))
      if (!given || given.dtype() != lite::dtypeOf(declared))
        refuse("input ", quote(lite::inputName(function, declared.getArgNumber())), " must be ",
               lite::dtypeOf(declared), ", not ", given ? nameOf(given.dtype()) : "missing");
  }

  FuncOp function;
  Runtime &runtime;
  llvm::DenseMap<Value, unsigned> slotOf;
  std::vector<Slot> slots;
  std::vector<Step> steps;
  SmallVector<unsigned> outputs;
  bool isWarm = false;
};

int32_t Resources::idOf(StringRef name) {
  auto [entry, isNew] = ids.try_emplace(name, byId.size());
  if (isNew)
    byId.emplace_back();
  return entry->second;
}

Resource &Resources::operator[](const Tensor &handle) {
  require(handle.dtype() == DType::Resource && handle.size() == 1 &&
              handle.values<uint32_t>()[0] < byId.size(),
          "an operand is no handle of a variable or a table");
  return byId[handle.values<uint32_t>()[0]];
}

Runtime::Runtime(ModuleOp module) : symbols(module) {}
Runtime::~Runtime() = default;

std::vector<Tensor> Runtime::call(FuncOp function, ArrayRef<Tensor> arguments) {
  require(depth < limits::nesting, "subgraphs are nested more than ", limits::nesting, " deep");
  // A step of a loop is two calls. Branches count too, as nested ones can multiply without a loop.
  calls = depth == 0 ? 0 : calls + 1;
  require(calls <= 2 * limits::loopSteps + 1, "the model has not finished after ",
          limits::loopSteps, " steps of its loops and branches");
  throwIfCancelled();
  llvm::SaveAndRestore nested(depth, depth + 1);
  std::unique_ptr<Program> &program = programs[function];
  if (!program)
    program = std::make_unique<Program>(function, *this);
  // Signatures share their weights, but each packs its own copy.
  constexpr int64_t mostWarmEntries = 8;
  auto isWarm = [](const auto &entry) { return entry.second && entry.second->isWarmEntry(); };
  if (depth == 1 && !program->isWarmEntry() && llvm::count_if(programs, isWarm) >= mostWarmEntries)
    for (auto &[other, code] : programs)
      if (code)
        code->cool();
  return program->run(arguments);
}

void Runtime::update(Value state, const Tensor &contents) {
  if (auto found = recurrentState.find(state.getDefiningOp()); found != recurrentState.end())
    found->second = contents.convertedTo(found->second.dtype()).reshaped(found->second.shape());
}

void Runtime::reset() {
  resources = Resources();
  for (auto &[variable, contents] : recurrentState)
    contents = initialState(variable);
}

} // namespace graphkiln::eval
