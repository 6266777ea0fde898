#pragma once

#include "lite/Values.h"

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace graphkiln::stablehlo {

/// Turns the attributes and types of a file into builtin ones, for MLIR's reader. Enums and truth
/// values become integers, and a tensor an opaque attribute. What no lowering needs becomes a unit
/// attribute or an opaque type. Nothing here throws, as the reader cannot pass that on.
class Decoder {
public:
  using Reader = mlir::DialectBytecodeReader;

  Decoder(MLIRContext *context, Bytes content);
  /// A failure may only mean that the reader wants to read a part first, and will ask again.
  LogicalResult read(Reader &reader, StringRef dialect, mlir::Attribute &result);
  LogicalResult read(Reader &reader, StringRef dialect, Type &result);
  /// Whether entries contain themselves, or nest so deep that the reader asked too often.
  bool gaveUp() const { return readsLeft < 0; }

  /// The elements of a tensor attribute: all, or one that stands for all.
  Bytes bytesOf(mlir::OpaqueAttr tensor) const;

private:
  struct Fields;
  mlir::Attribute vhloAttribute(Fields &in);
  mlir::Attribute builtinAttribute(Fields &in);
  Type vhloType(Fields &in);
  Type opaqueType(StringRef name);

  mlir::Builder builder;
  Bytes content;
  std::vector<StringRef> blobs;
  int64_t readsLeft;
};

} // namespace graphkiln::stablehlo
