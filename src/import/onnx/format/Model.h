#pragma once

// The parts of an ONNX file that decide its results. Every `StringRef` points into the file.

#include "import/Node.h"
#include "support/DType.h"
#include "support/ModelFiles.h"

#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace graphkiln::onnx {

/// A tensor's message, which `TensorLoader` decodes when its values are needed.
struct StoredTensor {
  StringRef name;
  StringRef message;
  bool isSparse = false;
};

/// A number, a name, or neither.
struct DeclaredDim {
  int64_t size = -1;
  StringRef name;
};

struct ValueInfo {
  StringRef name;
  /// A sequence, map, optional or sparse tensor is none.
  bool isTensor = true;
  /// ONNX's number for it, or 0 if it is not declared.
  int64_t elementType = 0;
  std::optional<std::vector<DeclaredDim>> shape;
};

struct Graph;

struct Attribute : importer::Attribute {
  StringRef name;
  /// In a function: the attribute of the call that this one stands for.
  StringRef reference;
  std::optional<StoredTensor> tensor;
  std::shared_ptr<const Graph> graph;
};

using Names = SmallVector<StringRef, 3>;

struct NodeDef {
  StringRef name;
  StringRef op;
  /// Empty for ONNX's own ops.
  StringRef domain;
  StringRef overload;
  /// An empty name stands for one that is left out.
  Names inputs, outputs;
  std::vector<Attribute> attributes;
  /// What its graphs read from the graphs around them.
  std::vector<StringRef> captures;

  /// The name, or that of the first output.
  StringRef label() const { return !name.empty() || outputs.empty() ? name : outputs.front(); }
  /// The op, after its domain if it has one.
  std::string qualifiedOp() const { return domain.empty() ? op.str() : text(domain, '.', op); }
};

struct Graph {
  std::vector<NodeDef> nodes;
  std::vector<StoredTensor> initializers;
  std::vector<ValueInfo> inputs, outputs;
  /// What the model says about other tensors.
  std::vector<ValueInfo> annotations;
};

constexpr int64_t oldestOpset = 1, newestOpset = 29;

/// The version of each domain.
using Opsets = std::map<StringRef, int64_t>;

struct Function {
  Graph body;
  Opsets opsets;
  std::vector<Attribute> defaults;
};

struct Model {
  std::string path;
  Bytes file;
  Graph graph;
  Opsets opsets;
  /// By domain, name and overload.
  std::map<std::tuple<StringRef, StringRef, StringRef>, Function> functions;
  /// Of the tensors of nodes that the file does not have.
  std::deque<std::string> madeNames;
  /// Whether layers that round their inputs as they run now stand as float ones.
  bool hasDynamicRanges = false;

  /// Null unless the node calls a function of the model.
  const Function *functionFor(const NodeDef &node) const;
};

Model readModel(const ModelFiles &files, StringRef path);

/// The type of the first output of a node that looks into strings or maps, which LiteRT cannot.
std::optional<DType> resultOfOutsideStep(const NodeDef &node);
/// Says where to cut the model behind such a node.
std::string adviceToFeed(const NodeDef &node);
/// The type that the nodes which read a tensor require of it, if they tell.
std::optional<DType> typeRequiredOf(const Graph &graph, StringRef tensor);

} // namespace graphkiln::onnx
