#pragma once

#include "support/Bytes.h"
#include "support/DType.h"

namespace graphkiln::stablehlo {

/// What `jax.export` puts around a program.
struct Exported {
  struct Input {
    /// Its place among the arguments, for lack of a better name.
    std::string path;
    /// Numbers, names, or expressions in names.
    SmallVector<StringRef> sizes;
    std::optional<DType> type;
    /// Its position among the program's inputs, unless the program never reads it.
    std::optional<size_t> position;
  };

  Bytes program;
  SmallVector<StringRef> platforms;
  std::vector<Input> inputs;
  std::vector<std::string> outputs;
};

/// Also true for a file that is cut short or damaged further on.
bool startsLikeExported(StringRef content);
bool isExported(StringRef content);
/// The result refers to `content`.
Exported readExported(const Bytes &content);

} // namespace graphkiln::stablehlo
