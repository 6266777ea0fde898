#pragma once

#include "tflite/read/Interface.h"
#include "tflite/read/Tensors.h"

namespace graphkiln::tflite {

/// What the subgraphs of one file share while they are read.
class ModuleReader {
public:
  ModuleReader(ModelFile &file, ModuleOp module);

  void readEntryPoints(ArrayRef<Interface> entries);
  /// Subgraphs that nothing calls become entry points without a signature.
  void readRemainingSubgraphs();

  /// A subgraph as a function that takes any tensors of its declared shapes or of `shapes`.
  FuncOp readCallee(int64_t subgraph, ArrayRef<lite::Shape> shapes = {});
  /// The same, but it also takes what it returns.
  FuncOp readLoopBody(int64_t subgraph, ArrayRef<lite::Shape> shapes);

  /// Null for an op without a record.
  const lite::OpInfo *recordOf(int opcode) const { return records.lookup(opcode); }
  void countOperator();

  ModelFile &file;
  TensorReader tensors;
  /// Whether a loop body was read again with wider shapes, which leaves the first one behind.
  bool hasUnusedFunctions = false;

private:
  void readBody(FuncOp function, const Interface &interface);

  ModuleOp module;
  llvm::DenseMap<int64_t, const lite::OpInfo *> records;
  /// By subgraph and the shapes of its inputs.
  std::map<std::pair<int64_t, std::string>, FuncOp> callees;
  std::set<int64_t> subgraphsRead;
  SmallVector<int64_t> callStack;
  int64_t operatorCount = 0;
};

/// The shapes of values as another function sees them, to which their symbols mean nothing.
SmallVector<lite::Shape> anonymousShapes(mlir::TypeRange types);

void readSubgraph(ModuleReader &reader, FuncOp function, const Interface &interface);

/// Rewrites what only old or careless files say into the one form that the runtime takes it for.
/// An op or constant that this needs goes to `builder`.
void repairOperator(mlir::OpBuilder &builder, ModelFile &file, const schema::Operator &op,
                    const lite::OpInfo &info, mlir::OperationState &state);

/// How the runtime stores a result whose tensor declares `declared`.
DType actualStorage(const lite::OpInfo &info, ValueRange operands, DType declared);

/// Turns the indices of subgraphs among an op's attributes into references to functions. Gives the
/// shapes of the op's results if they are those of a subgraph.
std::optional<lite::Shapes> readCallees(ModuleReader &reader, mlir::OperationState &state,
                                        const OptionLayout &layout);

} // namespace graphkiln::tflite
