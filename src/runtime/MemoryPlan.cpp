#include "runtime/MemoryPlan.h"

#include "lite/Functions.h"
#include "runtime/Work.h"
#include "runtime/memory/Memory.h"
#include "support/Limits.h"

#include "llvm/ADT/MapVector.h"

namespace graphkiln::runtime {
namespace {

/// Follows a run of a function. The ops of what it calls take their turns on the same clock.
class MemoryPlanner {
public:
  explicit MemoryPlanner(const mlir::SymbolTable &symbols) : symbols(symbols) {}

  MemoryPlan plan(FuncOp function) {
    follow(function, 0);
    // A function that runs at several times keeps its memory throughout.
    for (size_t i = 0; i < rerun.size(); ++i)
      for (Operation *op : operatorsOf(rerun[i]))
        rerun.insert_range(lite::calleesOf(op, symbols));
    for (auto [block, owner] : llvm::zip(blocks, owners))
      if (rerun.contains(owner))
        block = {block.bytes, 0, clock};

    MemoryPlan result{operatorsOf(function)};
    result.arenaBytes = packBlocks(blocks);
    for (auto &[value, held] : tensors) {
      bool isOwn = owners[held.block] == function;
      (isOwn ? result.tensors : result.calleeTensors)
          .push_back(
              {value, blocks[held.block].offset, bytesOf(value), held.firstStep, held.lastStep});
    }
    return result;
  }

private:
  struct HeldTensor {
    size_t block;
    int64_t firstStep, lastStep;
    /// The reads that are still to come.
    int64_t reads;
  };

  size_t addBlock(int64_t bytes, FuncOp owner) {
    blocks.push_back({bytes, clock, clock});
    owners.push_back(owner);
    return blocks.size() - 1;
  }

  void define(Value value, FuncOp owner, std::optional<size_t> block = std::nullopt) {
    if (int64_t bytes = arenaBytesOf(value); bytes > 0)
      tensors[value] = {block ? *block : addBlock(bytes, owner), step, step, value.getNumUses()};
  }

  void holdUntilNow(ValueRange values) {
    for (Value value : values) {
      if (auto *found = tensors.find(value); found != tensors.end()) {
        found->second.lastStep = step;
        blocks[found->second.block].last = clock;
      }
    }
  }

  /// Counts the reads of `op`, and returns the block of an operand that it may write over.
  std::optional<size_t> read(Operation *op) {
    std::optional<size_t> freed;
    for (Value operand : op->getOperands())
      if (auto *found = tensors.find(operand); found != tensors.end() &&
                                               --found->second.reads == 0 && !freed &&
                                               mayOverwrite(op, operand))
        freed = found->second.block;
    return freed;
  }

  void follow(FuncOp function, int64_t depth) {
    require(depth <= limits::nesting, "subgraphs are nested more than ", limits::nesting, " deep");
    if (!followed.insert(function).second) {
      rerun.insert(function);
      return;
    }
    ++clock;
    for (Value argument : function.getArguments())
      define(argument, function);
    for (auto [position, op] : llvm::enumerate(operatorsOf(function))) {
      ++clock;
      step = depth == 0 ? static_cast<int64_t>(position) : step;
      std::optional<size_t> freed = read(op);
      for (Value result : op->getResults())
        define(result, function, freed);
      if (int64_t bytes = scratchBytesOf(op); bytes > 0)
        addBlock(bytes, function);
      for (FuncOp callee : lite::calleesOf(op, symbols))
        follow(callee, depth + 1);
      holdUntilNow(op->getOperands());
      holdUntilNow(op->getResults());
    }
    holdUntilNow(lite::outputsOf(function));
  }

  const mlir::SymbolTable &symbols;
  int64_t clock = 0;
  /// The position of the outermost op that is running.
  int64_t step = 0;
  std::vector<Block> blocks;
  std::vector<FuncOp> owners;
  llvm::MapVector<Value, HeldTensor> tensors;
  llvm::DenseSet<FuncOp> followed;
  llvm::SetVector<FuncOp> rerun;
};

} // namespace

MemoryPlan planMemory(FuncOp function, const mlir::SymbolTable &symbols) {
  return MemoryPlanner(symbols).plan(function);
}

} // namespace graphkiln::runtime
