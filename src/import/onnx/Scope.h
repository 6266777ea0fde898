#pragma once

#include "import/onnx/Lowering.h"
#include "import/onnx/Session.h"

namespace graphkiln::onnx {

/// The main graph, or one call of a local function.
struct Frame {
  /// Null for a reference to an attribute that the call leaves out.
  const Attribute *resolve(const Attribute &attribute) const;
  int64_t opsetOf(StringRef domain) const;
  std::string pathOf(const NodeDef &node) const { return text(prefix, node.label()); }

  Opsets opsets;
  std::string prefix;
  llvm::DenseMap<StringRef, const Attribute *> attributes{};
};

/// Thrown where a tensor is needed that a refused node would have given.
struct DependsOnRefusal : std::exception {};

/// Lowers one graph, and knows its tensors by name.
class Scope {
public:
  /// `outer` is the graph around a branch or a loop body.
  Scope(Session &session, const Frame &frame, Scope *outer = nullptr)
      : session(session), frame(frame), outer(outer) {}

  /// A null value stands for an optional input that a call leaves out.
  void bind(StringRef name, Value value);
  /// Lowers what `outputs` need beyond the tensors that are bound. A node that is not supported is
  /// recorded in the session, and lowering goes on around it.
  Values lower(Builder &b, const Graph &graph, ArrayRef<StringRef> outputs);
  bool isRead(StringRef name) const { return !name.empty() && pendingReads.lookup(name) > 0; }

  Session &session;
  const Frame &frame;
  llvm::DenseMap<StringRef, const ValueInfo *> declarations;

private:
  /// A constant is held as its tensor and given an op at each use, so it goes with its last reader.
  struct Constant {
    Tensor tensor;
    Type elementType;
  };
  struct Refused {};
  using Binding = std::variant<Value, Constant, const StoredTensor *, Refused>;

  Value lookup(Builder &b, StringRef name);
  void lowerOrRecord(mlir::OpBuilder &inserter, const NodeDef &def);
  Values lowerNode(Builder &b, const NodeDef &def);
  Values inlineCall(Builder &b, const NodeDef &call, const Function &function, Values arguments);
  void bindOutputs(const NodeDef &def, ArrayRef<Value> results);

  Scope *outer;
  llvm::DenseMap<StringRef, Binding> bindings;
  llvm::DenseMap<StringRef, int64_t> pendingReads;
};

/// Lowers all outputs of a function's or an attribute's graph in a fresh `scope`.
Values lowerNested(Builder &b, const Graph &graph, ArrayRef<Value> arguments, Scope scope);

} // namespace graphkiln::onnx
