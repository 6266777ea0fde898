#pragma once

#include "import/stablehlo/format/Decoder.h"

namespace graphkiln::stablehlo {

/// A module of VHLO, the versioned form of StableHLO, as generic ops in a context of its own.
class Program {
public:
  explicit Program(const Bytes &bytecode);

  /// Refuses a name that is not there.
  mlir::Block &function(StringRef name) const;
  /// A tensor attribute. One whose elements are all the same may come as a scalar.
  Tensor tensorIn(mlir::Attribute attribute) const;

  /// For each result of a body, the argument that it merely is, also by way of calls, or -1.
  SmallVector<int64_t> argumentsReturnedBy(mlir::Block &body, int64_t depth = 0) const;

private:
  MLIRContext context{MLIRContext::Threading::DISABLED};
  Decoder decoder;
  mlir::Block top;
  llvm::StringMap<mlir::Block *> functions;
  mutable llvm::DenseMap<mlir::Block *, SmallVector<int64_t>> returnedArguments;
};

/// `add` for `vhlo.add_v1`. An op of another dialect, or of an unknown version, keeps that part.
StringRef kindOf(Operation *op);
/// The one block of a region. It ends in a `return`.
mlir::Block &bodyOf(Operation *op, unsigned region = 0);
inline mlir::OperandRange returnedBy(mlir::Block &block) { return block.back().getOperands(); }
/// These two refuse what is no tensor of a type that LiteRT has.
DType declaredType(Type type);
lite::Shape declaredShape(Type type);

} // namespace graphkiln::stablehlo
