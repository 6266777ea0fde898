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

private:
  MLIRContext context{MLIRContext::Threading::DISABLED};
  Decoder decoder;
  mlir::Block top;
  llvm::StringMap<mlir::Block *> functions;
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
