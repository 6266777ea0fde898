#pragma once

#include "import/tf/dialect/Dialect.h"
#include "import/tf/format/GraphFile.h"

namespace graphkiln::tf {

/// Whether TensorFlow itself defines the op, rather than a user's library.
bool isTensorFlowOp(StringRef op);

/// A named output of an op, which may be a list of tensors.
struct OutputPort {
  std::string name;
  /// The attribute that holds its type, or a list of types. Without that attribute, `type` holds.
  std::string typeAttr;
  DataType type = DataType::Invalid;
  std::string countAttr;
};

/// What the outputs of nodes are called and what types they have, which a graph does not say.
class OpOutputs {
public:
  /// `opList` holds a SavedModel's definitions. A built-in table stands in for those that it lacks.
  explicit OpOutputs(Bytes opList = {});

  /// The position of `name` among all the outputs of its node.
  size_t positionOf(const TensorName &name, StringRef op, mlir::DictionaryAttr settings);
  /// A type is invalid where it cannot be told. An op that is not known is taken to have one
  /// output.
  SmallVector<DataType> typesOf(StringRef op, mlir::DictionaryAttr settings);

private:
  ArrayRef<OutputPort> portsOf(StringRef op);

  Bytes opList;
  llvm::DenseMap<StringRef, StringRef> definitions;
  llvm::StringMap<std::vector<OutputPort>> ports;
};

// A function with `experimental_implements` may only stand in for an op of LiteRT: its body gives
// zeros, and TensorFlow's converter puts the op in its place.

constexpr llvm::StringLiteral detectionPostProcess = "TFLite_Detection_PostProcess";

struct ImplementedOp {
  StringRef kind;
  mlir::NamedAttrList settings;
};

/// Nothing for a function whose body says what it computes.
std::optional<ImplementedOp> opBehindStub(mlir::MLIRContext *context, const RawFunction &function);

} // namespace graphkiln::tf
