#pragma once

#include "support/Tensor.h"

namespace graphkiln::tf {

/// A text file that fills a table, with one entry on each line.
class Vocabulary {
public:
  /// Takes the first `size` lines, or all for -1. Line numbers start at `firstNumber`.
  Vocabulary(StringRef content, int64_t size, StringRef delimiter, int64_t firstNumber);

  /// One field of each line; -1 stands for the line's number, and -2 for the whole line.
  Tensor column(int64_t index, DType type) const;

private:
  std::string field(size_t line, int64_t index) const;

  std::vector<std::string> lines;
  StringRef delimiter;
  int64_t firstNumber;
};

} // namespace graphkiln::tf
