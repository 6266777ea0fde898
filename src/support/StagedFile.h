#pragma once

#include "support/Text.h"

#include <memory>

namespace graphkiln {

/// The new content of a path, which waits beside it until `replace`.
class StagedFile {
public:
  /// `path` is for messages; `destination` is where it leads.
  StagedFile(std::string path, std::string destination);
  StagedFile(const StagedFile &) = delete;
  StagedFile &operator=(const StagedFile &) = delete;
  ~StagedFile();

  /// A descriptor to write to, with the permissions of the file that is replaced. Like `keep`, it
  /// fails as a system call does, with `errno`.
  int create();
  /// Lets the content outlive its descriptor.
  bool keep(int file);

  /// Gives all of them their names, or none.
  static void replace(ArrayRef<std::unique_ptr<StagedFile>> files);

private:
  std::string path;
  std::string destination;
  std::string temporaryPath;
  /// A second name of the old file, while it may have to be put back.
  std::string backupPath;
};

/// With the reason in `errno`.
[[noreturn]] void cannotWrite(const std::string &path);

} // namespace graphkiln
