#pragma once

#include "support/ModelFiles.h"
#include "support/Tensor.h"

namespace graphkiln::decoder {

/// Named float arrays, still in their files. Any other is refused only if it is asked for.
class Checkpoint {
public:
  /// `model.safetensors`, or the shards that `model.safetensors.index.json` lists.
  explicit Checkpoint(const ModelFiles &files);

  bool contains(const std::string &name) const { return entries.contains(name); }
  /// Refuses a missing tensor, and one of another shape.
  Tensor take(const std::string &name, ArrayRef<int64_t> shape);
  /// The names that have not been taken.
  std::vector<std::string> rest() const;

private:
  struct Entry {
    std::string type, file;
    Ints shape;
    Bytes content;
  };
  void addShard(const Bytes &content, const std::string &file);

  std::map<std::string, Entry> entries;
};

} // namespace graphkiln::decoder
