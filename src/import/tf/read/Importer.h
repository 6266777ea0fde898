#pragma once

#include "import/tf/dialect/Graph.h"
#include "import/tf/format/MetaGraph.h"
#include "import/tf/read/OpOutputs.h"

namespace graphkiln::tf {

/// The part of a graph that computes `outputs` from `inputs`, and runs `targets`.
struct Slice {
  std::vector<Port> inputs, outputs;
  std::vector<std::string> targets;
  /// Tensors that are given a fixed string.
  std::map<std::string, std::string> strings;
  /// Whether any other placeholder that is reached becomes an input too.
  bool takesPlaceholders = false;
  /// So many of the first inputs go if nothing reads them.
  size_t optionalInputs = 0;
  std::string signature;
};

struct ImportOptions {
  /// Keeps what the graph says of each node's outputs, for ops that are written as they are.
  bool keepsOutputHints = false;
  /// Keeps the names by which the nodes of a function read each other, for writing it again.
  bool keepsPorts = false;
  /// Makes a call of a stub the op that it stands for.
  bool replacesStubs = false;
  /// Tells variables apart by their nodes, as their shared names need not be unique.
  bool variablesByNode = false;
};

/// Makes functions of the `tf` dialect from the nodes of a graph that are reached.
class Importer {
public:
  Importer(ModuleOp module, GraphFile &graph, OpOutputs outputs, ImportOptions options);

  /// The new function is private.
  FuncOp importSlice(const Slice &slice, StringRef stem);
  /// A tensor of the graph, with the type and the shape that its node declares. Refuses an unknown
  /// name, and suggests real ones.
  Port portFor(StringRef name);
  size_t outputCountOf(const RawNode &node);
  const GraphFile &file() const { return graph; }

private:
  class Body;

  FuncOp importFunction(StringRef name);
  mlir::NamedAttrList settingsOf(const RawNode &node, bool withHints);
  mlir::Attribute withFunctionsImported(mlir::Attribute setting);

  MLIRContext *context;
  mlir::SymbolTable symbols;
  GraphFile &graph;
  OpOutputs outputs;
  ImportOptions options;
  llvm::DenseMap<StringRef, mlir::Attribute> decoded;
  SmallVector<StringRef> callStack;
  int64_t nodeCount = 0;
};

inline bool isPlaceholder(StringRef op) { return op == "Placeholder" || op == "PlaceholderV2"; }

} // namespace graphkiln::tf
