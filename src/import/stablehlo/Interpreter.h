#pragma once

#include "import/EmbeddedFormat.h"
#include "import/stablehlo/Array.h"
#include "import/stablehlo/Ranges.h"
#include "import/stablehlo/format/Program.h"

namespace graphkiln::stablehlo {

/// Lowers a program by running it on arrays: each op builds the `lite` ops that compute it.
class Interpreter {
public:
  explicit Interpreter(const importer::EmbeddedProgram &source);

  /// Those of the main function, without the one that says which platform runs it.
  ArrayRef<mlir::BlockArgument> parameters() const;
  Arrays runMain(Builder &b, ArrayRef<Value> inputs);
  Arrays call(Builder &b, StringRef function, ArrayRef<Array> arguments);
  /// Runs a region of the current function. It throws if a result cannot be lowered.
  Arrays run(Builder &b, mlir::Block &body, ArrayRef<Array> arguments);
  /// Runs a region that is written for scalars on whole arrays.
  Arrays runOnElements(Builder &b, mlir::Block &body, ArrayRef<Array> arguments);
  /// Null for a value that has not been lowered yet.
  const Array *find(Value value) const;
  Array constant(Builder &b, Operation *op);
  /// Names every op that stood in the way. Call it if a result is null.
  [[noreturn]] void refuseOps(bool inOneLine) const;

  const SourceOptions &options;
  Float64Values &float64;
  const Program program;
  Ranges ranges;
  bool hasFloat16Weights = false;
  /// It is reported last, so that an op whose sizes clash is named too.
  std::string failedAssertion;

private:
  struct Frame {
    llvm::DenseMap<Value, Array> arrays;
    /// The path of the layer that called the function.
    std::string path;
  };
  struct Refusal {
    std::string op, node, reason;
  };

  Arrays runBlock(Builder &b, mlir::Block &body, ArrayRef<Array> arguments);
  Arrays lowerOp(Builder &b, Operation *op, ArrayRef<Array> inputs);
  Arrays operandsOf(Operation *op) const;
  std::string nodeName(Operation *op) const;

  ArrayRef<StringRef> platforms;
  Frame *frame = nullptr;
  llvm::MapVector<Operation *, Refusal> refused;
  bool isOnElements = false;
  /// Whether the error under way says where it arose.
  bool errorIsNamed = false;
  int64_t steps = 0;
  int64_t depth = 0;
};

/// The type in which LiteRT computes for `type`.
DType narrowed(DType type);

} // namespace graphkiln::stablehlo
