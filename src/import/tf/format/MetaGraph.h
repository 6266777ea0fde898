#pragma once

#include "import/tf/format/DataType.h"
#include "lite/Shape.h"

#include <map>

namespace graphkiln::tf {

/// An input or an output of a model.
struct Port {
  /// What the user calls it.
  std::string key;
  /// Its name in the graph. Empty for a sparse or ragged tensor.
  std::string tensor;
  DataType type = DataType::Invalid;
  lite::Shape shape = lite::Shape::unranked();
};

struct Signature {
  std::vector<Port> inputs, outputs;
};

/// One graph of a SavedModel, with what is needed to load it.
struct MetaGraph {
  Bytes graph;
  /// The serialised definitions of the ops that the graph uses.
  Bytes opList;
  std::map<std::string, Signature> signatures;
  /// The node that loads the checkpoint, and the one that runs after it. Either may be empty.
  std::string restoreNode, initNode;
  /// For each tensor that is fed the path of an asset, that path.
  std::map<std::string, std::string> assets;
  /// Whether TensorFlow 2 wrote it from objects.
  bool hasObjects = false;
};

/// Without tags, takes the graph tagged `serve`, or the only one.
MetaGraph readMetaGraph(const Bytes &savedModel,
                        const std::optional<std::vector<std::string>> &tags);

} // namespace graphkiln::tf
