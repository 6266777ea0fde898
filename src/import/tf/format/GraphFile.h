#pragma once

#include "import/tf/format/DataType.h"
#include "support/Bytes.h"
#include "support/InlinedSize.h"

#include "llvm/ADT/DenseMap.h"

namespace graphkiln::tf {

/// A NodeDef whose attributes are still serialised.
struct RawNode {
  StringRef name;
  StringRef op;
  SmallVector<StringRef, 3> inputs;
  StringRef wire;

  /// Visits each attribute's name and serialised AttrValue.
  void forEachAttr(function_ref<void(StringRef name, StringRef value)> visit) const;
};

/// The nodes of a graph or of a function, in the order of the file.
class NodeList {
public:
  void add(StringRef wire);
  ArrayRef<RawNode> all() const { return nodes; }
  std::optional<size_t> indexOf(StringRef name) const;

private:
  std::vector<RawNode> nodes;
  llvm::DenseMap<StringRef, size_t> indices;
};

struct RawFunction {
  struct Parameter {
    std::string name;
    DataType type;
  };
  std::vector<Parameter> arguments;
  std::vector<Parameter> results;
  /// What gives each result.
  std::vector<StringRef> returned;
  /// Nodes that must run whether or not a result needs them.
  std::vector<StringRef> effects;
  NodeList nodes;
  /// The serialised AttrValue of `experimental_implements`, if it has one.
  StringRef implements;
};

/// `node`, `node:1` or `^node`; in a function also `node:port:1`.
struct TensorName {
  explicit TensorName(StringRef spelling);

  StringRef node;
  StringRef port;
  unsigned index = 0;
  bool isControl = false;
};

/// A binary GraphDef. A function of its library is read when it is first asked for.
class GraphFile {
public:
  explicit GraphFile(Bytes content);

  const Bytes &bytes() const { return content; }
  const NodeList &nodes() const { return topLevel; }
  /// The version of the graph's format.
  int producer() const { return producerVersion; }
  bool hasFunction(StringRef name) const { return library.contains(name); }
  const RawFunction &function(StringRef name);
  /// The nodes of a function with all that it calls inlined.
  int64_t inlinedSizeOf(StringRef name);

private:
  Bytes content;
  NodeList topLevel;
  int producerVersion = 0;
  llvm::DenseMap<StringRef, StringRef> library;
  std::map<std::string, RawFunction, std::less<>> readFunctions;
  InlinedSizes<StringRef> inlinedSizes;
};

} // namespace graphkiln::tf
