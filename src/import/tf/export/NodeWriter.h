#pragma once

#include "import/tf/dialect/Graph.h"

#include "llvm/ADT/StringSet.h"

namespace graphkiln::tf {

void appendField(std::string &wire, int number, StringRef payload);

/// Names and serialises the nodes of one scope: the graph, or a function of its library.
class NodeWriter {
public:
  enum class Scope : uint8_t { Graph, Function };
  explicit NodeWriter(Scope scope) : scope(scope) {}

  /// `wanted`, or the nearest name that is valid and free.
  std::string claimName(StringRef wanted);
  void nameArgument(Value argument, std::string name) { argumentNames[argument] = std::move(name); }
  /// Gives a node its own name ahead of any others that have it too.
  void nameNode(Operation *op);
  void nameNodes(FuncOp function);

  StringRef nameOf(Operation *op) const { return nodeNames.at(op); }
  /// How another node refers to an edge.
  std::string inputFor(Value edge) const;
  /// A NodeDef.
  std::string serialize(Operation *op) const;

private:
  Scope scope;
  llvm::StringSet<> taken;
  /// The last suffix that each name was given.
  llvm::StringMap<int64_t> suffixes;
  llvm::DenseMap<Operation *, std::string> nodeNames;
  llvm::DenseMap<Value, std::string> argumentNames;
  /// The NextIteration of each back edge.
  llvm::DenseMap<std::pair<mlir::Block *, mlir::Attribute>, Operation *> backEdges;
};

} // namespace graphkiln::tf
