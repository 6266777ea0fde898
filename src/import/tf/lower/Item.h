#pragma once

// What an edge of the graph stands for while it is lowered. Only tensors exist at run time.

#include "import/tf/lower/List.h"

namespace graphkiln::tf {

/// A value that could not be lowered. That is an error only if an output or an effect needs it.
struct Failure {
  Failure() = default;
  explicit Failure(const Error &cause) : error(std::make_shared<Error>(cause)) {}

  std::shared_ptr<const Error> error;
};

/// A variable that is not frozen, or a table.
struct Resource {
  std::string name;
  /// The first node that stands for it.
  Operation *node = nullptr;
  /// What the initialiser leaves in it: a variable's value, or a table's keys and values.
  SmallVector<Tensor, 2> contents;
  /// Why that is not known.
  Failure failure;
  /// Its number in the file, once a signature needs it at run time.
  std::optional<int64_t> id;
};

/// A null resource is the handle of a TensorArray, whose content travels with its flow.
struct Handle {
  bool operator==(const Handle &) const = default;

  Resource *resource = nullptr;
};

using Item = std::variant<Failure, Value, List, Handle>;
using Items = SmallVector<Item, 1>;

} // namespace graphkiln::tf
