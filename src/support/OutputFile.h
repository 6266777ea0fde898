#pragma once

#include "support/Bytes.h"

#include <memory>
#include <vector>

namespace graphkiln {

class StagedFile;

enum class Durability : uint8_t {
  Synced,    ///< The content is on the disk before it has its name.
  Disposable ///< For a cache, whose readers notice what a power cut has damaged.
};

/// A file that appears whole or not at all: it gets its name only from `commit`, and only if no
/// input has changed. A device, a pipe or the standard output cannot be replaced, and is written
/// directly.
class OutputFile {
public:
  explicit OutputFile(std::string name, Durability durability = Durability::Synced);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  /// Whether nothing reaches the path before `commit`.
  static bool wouldBeStaged(const std::string &path);

  void write(StringRef content);
  /// What has been written, from a file that is staged.
  Bytes readBack();
  void commit();

private:
  void writeThrough(StringRef content);
  bool isSynced() const { return staged && durability == Durability::Synced; }

  std::string path;
  Durability durability;
  /// Null for what is written directly.
  std::unique_ptr<StagedFile> staged;
  std::string pending;
  uint64_t written = 0;
  int file = -1;
};

void writeFile(const std::string &path, StringRef content,
               Durability durability = Durability::Synced);

/// The files that `write` commits take their names when it has returned, or when an enclosing call
/// does: all of them, or none.
void writeTogether(function_ref<void()> write);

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
