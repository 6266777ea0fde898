// The interpreter stacks its records from the arena's end. The start first holds what it borrows to
// prepare each kernel, then the tables of its planner, and at last the tensors.

#include "runtime/micro/WholeArena.h"

#include "lite/Functions.h"
#include "runtime/OpOrder.h"
#include "runtime/memory/Memory.h"
#include "runtime/rules/Rules.h"
#include "support/Job.h"
#include "support/Limits.h"
#include "tflite/Format.h"
#include "tflite/Writer.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

namespace record {
/// The allocators and the planner. The 64-bit ones also keep count of what they give out.
const RecordSize allocators{124, 464};
const RecordSize subgraph{8, 24};
const RecordSize tensor{12, 24};
const RecordSize node{32, 64};
const RecordSize fullTensor{40, 64};
const RecordSize quantization{12, 24};
const RecordSize variables{12, 16};
const RecordSize variable{20, 40};
const RecordSize scratchRequest{12, 16};
const RecordSize lifetime{24, 32};
constexpr int64_t plannedBuffer = 40;
constexpr int64_t spareScratchRequests = 12;
} // namespace record

/// The tensors and scratch buffers of a module, with the times at which the interpreter holds them.
class Lifetimes {
public:
  Lifetimes(ModuleOp module, Word word) : symbols(module) {
    auto add = [&](Value value) {
      if (int64_t bytes = arenaBytesOf(value); bytes > 0) {
        tensors[value] = blocks.size();
        blocks.push_back({bytes, unset, unset, unset});
      }
    };
    for (FuncOp function : module.getOps<FuncOp>()) {
      llvm::for_each(function.getArguments(), add);
      for (Operation *op : operatorsOf(function))
        llvm::for_each(op->getResults(), add);
    }
    for (FuncOp function : module.getOps<FuncOp>()) {
      for (Operation *op : operatorsOf(function)) {
        for (int64_t bytes : scratchBuffersOf(op, static_cast<int64_t>(word))) {
          scratch[op].push_back(blocks.size());
          blocks.push_back({bytes, unset, unset, unset});
        }
      }
    }
    follow(*module.getOps<FuncOp>().begin(), 0);
  }

  int64_t bufferCount() const { return std::ssize(blocks); }
  int64_t scratchCount() const { return std::ssize(blocks) - tensors.size(); }

  /// Places what `plan` leaves open as the interpreter does, and returns the end of the highest.
  int64_t place(const MemoryPlan *plan) {
    if (plan)
      for (const PlannedTensor &tensor :
           llvm::concat<const PlannedTensor>(plan->tensors, plan->calleeTensors))
        blocks[tensors.at(tensor.value)].offset = tensor.offset;
    return packLargestFirst(blocks);
  }

private:
  static constexpr int64_t unset = -1;

  void hold(size_t index) {
    Block &block = blocks[index];
    block.first = block.first == unset ? clock : block.first;
    block.last = clock;
  }

  void hold(ValueRange values) {
    for (Value value : values)
      if (auto found = tensors.find(value); found != tensors.end())
        hold(found->second);
  }

  void follow(FuncOp function, int64_t depth) {
    require(depth <= limits::nesting, "subgraphs are nested more than ", limits::nesting, " deep");
    require(clock <= limits::nodes,
            "Micro plans its memory call by call, which comes to more than ", limits::nodes,
            " ops");
    hold(function.getArguments());
    for (Operation *op : operatorsOf(function)) {
      ++clock;
      hold(op->getResults());
      for (FuncOp callee : calleesInTurn(op)) {
        ++clock;
        follow(callee, depth + 1);
      }
      hold(op->getOperands());
      hold(op->getResults());
      for (size_t index : scratch.lookup(op))
        hold(index);
    }
    hold(outputsOf(function));
  }

  SmallVector<FuncOp, 2> calleesInTurn(Operation *op) const {
    SmallVector<FuncOp, 2> callees;
    if (const OpInfo *info = infoOf(op))
      for (const OptionInfo &option : info->options)
        if (option.kind == OptionKind::Subgraph)
          callees.push_back(functionNamed(
              cast<mlir::FlatSymbolRefAttr>(op->getAttr(option.name)).getValue(), symbols));
    return callees;
  }

  mlir::SymbolTable symbols;
  int64_t clock = 0;
  /// In the order of the file's tensors, and then of the kernels' requests.
  std::vector<Block> blocks;
  llvm::DenseMap<Value, size_t> tensors;
  llvm::DenseMap<Operation *, SmallVector<size_t, 2>> scratch;
};

/// Takes the steps of `AllocateTensors`.
class ArenaLoader {
public:
  ArenaLoader(ModuleOp module, Word word)
      : module(module), word(word), pointer(static_cast<int64_t>(word)) {
    for (FuncOp function : module.getOps<FuncOp>())
      for (Operation *op : operatorsOf(function))
        kernels.emplace_back(op, kernelRecordsOf(op, word));
  }

  ArenaNeed load(const MemoryPlan *plan) {
    keepGraph();
    prepareKernels();
    Lifetimes lifetimes(module, word);
    keep(lifetimes.scratchCount() * pointer, pointer);
    keepState();
    int64_t lifetimeBytes = (tensorCount + lifetimes.scratchCount()) * record::lifetime.on(word);
    borrow(alignedForArena(requestBytes() + subgraphCount * pointer + lifetimeBytes) +
           lifetimes.bufferCount() * record::plannedBuffer);
    FuncOp entry = *module.getOps<FuncOp>().begin();
    keepPorts(entry.getArguments());
    keepPorts(outputsOf(entry));
    int64_t shared = lifetimes.place(plan);
    borrow(shared);
    return {shared, kept, peak};
  }

private:
  void keep(int64_t bytes, int64_t alignment = arenaAlignment) {
    if (bytes > 0)
      kept = checkedMul(ceilDiv(checkedAdd(kept, bytes), alignment), alignment);
  }

  void borrow(int64_t bytes) {
    peak = std::max(peak, checkedAdd(alignedForArena(kept), alignedForArena(bytes)));
  }

  int64_t requestBytes() const {
    return (scratchRequests + record::spareScratchRequests) * record::scratchRequest.on(word);
  }

  /// Of the record that kernels and callers see, with a zero point for each scale.
  int64_t fullTensorBytes(Value tensor) const {
    std::optional<ChannelScales> own = channelScalesOf(tensor.getType());
    return record::fullTensor.on(word) +
           (own ? record::quantization.on(word) + 4 + 4 * std::ssize(own->scales) : 0);
  }

  void keepGraph() {
    // Only the writer knows which constants become one tensor. It copies no weights.
    Bytes tables = tflite::serialize(module).pieces.front();
    for (const auto *subgraph : *tflite::schema::GetModel(tables.data())->subgraphs()) {
      tensorCount += static_cast<int64_t>(tflite::sizeOf(subgraph->tensors()));
      ++subgraphCount;
    }
    keep(record::allocators.on(word) - 2 * pointer, pointer);
    if (int64_t count = resourceVariableCount(module); count > 0) {
      keep(record::variables.on(word));
      keep(count * record::variable.on(word));
    }
    keep(2 * pointer + subgraphCount * record::subgraph.on(word) +
             tensorCount * record::tensor.on(word) + std::ssize(kernels) * record::node.on(word),
         pointer);
    for (const auto &[op, records] : kernels)
      keep(records.options, records.optionsAlignment);
    for (const auto &[op, records] : kernels)
      keep(records.made);
  }

  void prepareKernels() {
    std::set<std::pair<StringRef, StringRef>> assigned;
    for (const auto &[op, records] : kernels) {
      keep(records.prepared);
      if (isa<AssignVariableOp>(op)) {
        auto handle = op->getOperand(0).getDefiningOp<VarHandleOp>();
        if (!handle || assigned.emplace(handle.getContainer(), handle.getSharedName()).second)
          keep(bytesOf(op->getOperand(1)));
      }
      int64_t borrowed = requestBytes();
      for (Value tensor : records.examined)
        borrowed = ceilDiv(borrowed, pointer) * pointer + fullTensorBytes(tensor);
      borrow(borrowed);
      scratchRequests += std::ssize(scratchBuffersOf(op, pointer));
    }
  }

  void keepState() {
    for (FuncOp function : module.getOps<FuncOp>()) {
      llvm::SetVector<Value> tensors(llvm::from_range, function.getArguments());
      for (Operation *op : operatorsOf(function))
        tensors.insert_range(tensorsOf(op));
      for (Value tensor : tensors)
        if (isState(tensor))
          keep(bytesOf(tensor));
    }
  }

  void keepPorts(ValueRange ports) {
    kept = alignedForArena(checkedAdd(kept, static_cast<int64_t>(ports.size()) * pointer));
    for (Value port : ports)
      keep(fullTensorBytes(port), pointer);
  }

  ModuleOp module;
  Word word;
  int64_t pointer;
  std::vector<std::pair<Operation *, KernelRecords>> kernels;
  int64_t subgraphCount = 0, tensorCount = 0, scratchRequests = 0;
  int64_t kept = 0, peak = 0;
};

} // namespace

ArenaNeed arenaNeedOf(ModuleOp module, Word word, const MemoryPlan *plan) {
  return ArenaLoader(module, word).load(plan);
}

int64_t recordBytesOf(Operation *op) {
  KernelRecords records = kernelRecordsOf(op, Word::Bits32);
  return record::node.narrow + record::tensor.narrow + records.options +
         alignedForArena(records.made) + records.prepared;
}

} // namespace graphkiln::runtime
