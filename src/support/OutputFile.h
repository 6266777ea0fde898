#pragma once

#include "support/Text.h"

namespace graphkiln {

/// A file that appears whole or not at all: it gets its name only from `commit`.
/// A device or pipe, which cannot be replaced, is written directly.
class OutputFile {
public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  void write(StringRef content);
  void commit();

private:
  void writeThrough(StringRef content);
  [[noreturn]] void fail() const;

  std::string path;
  /// Where `path` leads, so that a symbolic link stays one.
  std::string destination;
  std::string temporaryPath;
  std::string pending;
  int file = -1;
};

void writeFile(const std::string &path, StringRef content);

} // namespace graphkiln
