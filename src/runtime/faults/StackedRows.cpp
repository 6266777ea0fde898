// WHILE copies every value that its body changes, in every step. This holds for every release from
// 2.14. So a loop that fills a stack, row by row, takes time with the square of its length.
//
//   while (c) { ...; stack[i] = row; ++i }
//     ->  while (c) { window = stack[i : i + n];
//                     while (c, and for n steps at most) { ...; window[i - start] = row; ++i }
//                     stack[start : start + n] = window }
//
// Holds when nothing else in the loop touches the stack, `i` goes up or down by 1, and `c` may be
// tested twice. A window lies within its stack, so an index beyond is clamped as it was.

#include "decompose/array/Axes.h"
#include "lite/Functions.h"
#include "runtime/faults/Outputs.h"
#include "runtime/faults/Passes.h"

#include "mlir/IR/IRMapping.h"

namespace graphkiln::runtime {

using namespace lite;

namespace {

/// Up to these lengths, entering one more loop costs more than the copies that it saves.
constexpr int64_t mostRowsInOneLoop = 64;
constexpr int64_t mostRowsInTwoLoops = 1024;
/// Likewise for a whole stack, however many rows it has.
constexpr int64_t mostBytesInOneLoop = 32 << 10;
/// Each divides the one before.
constexpr std::array<int64_t, 2> windowLengths{256, 16};

struct RowWrite {
  DynamicUpdateSliceOp op;
  /// Positions among the loop's values.
  unsigned stack, counter;
  bool descends;
};

std::optional<RowWrite> rowWriteTo(mlir::BlockArgument stack, FuncOp body) {
  auto write = outputsOf(body)[stack.getArgNumber()].getDefiningOp<DynamicUpdateSliceOp>();
  if (!write || write.getInput() != stack || !stack.hasOneUse() || !write->hasOneUse() ||
      !shapeOf(stack).hasRank() || !GatherOp::info().takes(elementTypeOf(stack)))
    return {};
  auto corner = write.getStart().getDefiningOp<PackOp>();
  auto counter = corner ? dyn_cast<mlir::BlockArgument>(corner->getOperand(0)) : nullptr;
  if (!counter || dtypeOf(counter) != DType::Int32 || !shapeOf(write.getUpdate()).hasRank() ||
      shapeOf(write.getUpdate())[0] != 1)
    return {};
  Operation *next = outputsOf(body)[counter.getArgNumber()].getDefiningOp();
  if (!llvm::isa_and_present<AddOp, SubOp>(next) || next->getOperand(0) != counter ||
      static_cast<Activation>(intOption(next, "activation")) != Activation::None)
    return {};
  double step = splatOf(next->getOperand(1)).value_or(0) * (isa<SubOp>(next) ? -1 : 1);
  if (std::abs(step) != 1)
    return {};
  return RowWrite{write, stack.getArgNumber(), counter.getArgNumber(), step < 0};
}

struct ChunkedLoop {
  /// Runs until the first counter is `stop`, if that is given. `bases` has the row at which each
  /// window starts in its whole stack.
  Values run(Builder &outer, ArrayRef<Value> initial, ArrayRef<int64_t> lengths,
             ArrayRef<Value> bases = {}, Value stop = {}) {
    auto test = [&](Builder &b, ArrayRef<Value> values) {
      Value goesOn = replay(b, condition, values, {}).front();
      return stop ? b.logicalAnd(goesOn, b.notEqual(values[writes[0].counter], stop)) : goesOn;
    };
    return outer.whileLoop(initial, test, [&](Builder &b, ArrayRef<Value> values) {
      return lengths.empty() ? replay(b, body, values, bases) : runChunk(b, values, lengths, bases);
    });
  }

  Values runChunk(Builder &b, ArrayRef<Value> values, ArrayRef<int64_t> lengths,
                  ArrayRef<Value> bases) {
    int64_t length = lengths.front();
    Values windowed(values), starts, innerBases;
    for (auto [i, write] : llvm::enumerate(writes)) {
      Value rows = b.dim(values[write.stack], 0);
      Value size = b.minimum(rows, length);
      Value row = bases.empty() ? values[write.counter] : b.sub(values[write.counter], bases[i]);
      Value start =
          b.maximum(b.minimum(write.descends ? b.sub(row, length - 1) : row, b.sub(rows, size)), 0);
      // A SLICE from a computed start would make the runtime allocate as it goes.
      windowed[write.stack] = b.gather(values[write.stack], b.add(b.range(size), start));
      starts.push_back(start);
      innerBases.push_back(bases.empty() ? start : b.add(bases[i], start));
    }
    Value stop = b.add(values[writes[0].counter], writes[0].descends ? -length : length);
    Values next = run(b, windowed, lengths.drop_front(), innerBases, stop);
    for (auto [write, start] : llvm::zip(writes, starts))
      next[write.stack] = array::withRowsAt(b, values[write.stack], next[write.stack], start);
    // The runtime does not copy a value that it sees pass through.
    for (auto [i, output] : llvm::enumerate(outputsOf(body)))
      if (output == body.getArgument(i))
        next[i] = values[i];
    return next;
  }

  /// Copies the ops of `function`, with its writes going to the windows.
  Values replay(Builder &b, FuncOp function, ArrayRef<Value> values, ArrayRef<Value> bases) {
    mlir::IRMapping copies;
    for (auto [argument, value] : llvm::zip(function.getArguments(), Values(values))) {
      // The copies name their sizes as the arguments did.
      if (!std::ranges::count(writes, argument.getArgNumber(), &RowWrite::stack))
        value.setType(argument.getType());
      copies.map(argument, value);
    }
    for (Operation &op : function.front().without_terminator())
      b.opBuilder().clone(op, copies);
    for (auto [write, base] : llvm::zip(writes, bases)) {
      Values corner(copies.lookup(write.op.getStart()).getDefiningOp()->getOperands());
      corner[0] = b.sub(corner[0], base);
      Value row = copies.lookup(write.op.getUpdate());
      copies.map(write.op->getResult(0),
                 b.op<DynamicUpdateSliceOp>({values[write.stack], row, b.pack(corner, 0)}));
    }
    return llvm::map_to_vector<4>(outputsOf(function), [&](Value v) { return copies.lookup(v); });
  }

  FuncOp condition, body;
  SmallVector<RowWrite, 2> writes = {};
};

/// Returns whether the loop was replaced.
bool chunkLoop(WhileOp op, const mlir::SymbolTable &symbols) {
  ChunkedLoop loop{functionNamed(op.getCond(), symbols), functionNamed(op.getBody(), symbols)};
  int64_t longest = 0;
  for (mlir::BlockArgument stack : loop.body.getArguments())
    if (std::optional<RowWrite> write = rowWriteTo(stack, loop.body)) {
      Dim rows = shapeOf(stack)[0];
      int64_t count = rows.isStatic() ? rows.size() : INT32_MAX;
      Dim bytes = shapeOf(stack).elementCount() * static_cast<int64_t>(elementSize(dtypeOf(stack)));
      bool isSmall = bytes.isStatic() && bytes.size() <= mostBytesInOneLoop;
      if (count > mostRowsInOneLoop && !isSmall &&
          loop.condition.getArgument(write->stack).use_empty()) {
        loop.writes.push_back(*write);
        longest = std::max(longest, count);
      }
    }
  auto mayRepeat = [&](Operation &part) {
    return !callsFunctions(&part) && isPure(&part, symbols);
  };
  if (loop.writes.empty() || !loop.body.getOps<VariableOp>().empty() ||
      !llvm::all_of(loop.condition.front().without_terminator(), mayRepeat))
    return false;
  mlir::OpBuilder inserter(op);
  Builder b(inserter, op.getLoc());
  Values results =
      loop.run(b, Values(op->getOperands()),
               ArrayRef(windowLengths).take_back(longest > mostRowsInTwoLoops ? 2 : 1));
  for (auto [before, after] : llvm::zip_equal(op->getResults(), results))
    after.setType(before.getType());
  op->replaceAllUsesWith(results);
  op->erase();
  return true;
}

void chunkAllLoops(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  bool changed = false;
  // Inner loops come later in the module, and must be done before they are copied.
  auto functions = llvm::to_vector(module.getOps<FuncOp>());
  for (FuncOp function : llvm::reverse(functions))
    for (WhileOp loop : llvm::to_vector(function.getOps<WhileOp>()))
      changed |= chunkLoop(loop, symbols);
  if (!changed)
    return;
  removeDeadCode(module);
  onEachFunction<separateOutputs>(module);
}

} // namespace

const Pass chunkLoops("chunk-loops", "Let long loops write their rows to short windows",
                      chunkAllLoops);

} // namespace graphkiln::runtime
