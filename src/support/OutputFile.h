#pragma once

#include "support/Text.h"

#include <vector>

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

/// A file that a command writes besides its main result.
struct SideFile {
  std::string path;
  std::string content;
  /// Whether its folder is made if it is missing.
  bool makesFolder = false;
};
using SideFiles = std::vector<SideFile>;

/// The files take their names only when all of them, and the main result, could be written.
void writeSideFiles(ArrayRef<SideFile> files, function_ref<void()> writeMainResult = {});

/// A failure is left for writing the file to report.
void createParentFolder(const std::string &path);

} // namespace graphkiln
