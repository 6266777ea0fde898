#include "support/OutputFile.h"

#include "support/InputWatch.h"
#include "support/Job.h"
#include "support/StagedFile.h"
#include "support/System.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>
#include <utility>

namespace graphkiln {
namespace {

namespace fs = std::filesystem;

using StagedFiles = std::vector<std::unique_ptr<StagedFile>>;
/// Those of the innermost `writeTogether`.
thread_local StagedFiles *waitingFiles = nullptr;

/// Where the path leads, so that a symbolic link stays one. An open file may have no name.
std::optional<fs::path> replaceableFile(const std::string &path) {
  std::error_code error;
  if (!fs::exists(path, error))
    return path;
  fs::path destination = fs::canonical(path, error);
  if (leadsTo(path, Stream::Output) || !fs::is_regular_file(destination, error))
    return std::nullopt;
  return destination;
}

} // namespace

OutputFile::OutputFile(std::string name, Durability durability)
    : path(std::move(name)), durability(durability) {
  if (std::optional<fs::path> destination = replaceableFile(path)) {
    staged = std::make_unique<StagedFile>(path, *destination);
    file = staged->create();
  } else if (leadsTo(path, Stream::Output)) {
    file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else {
    file = open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
  }
  if (file < 0)
    cannotWrite(path);
}

bool OutputFile::wouldBeStaged(const std::string &path) {
  return replaceableFile(path).has_value();
}

OutputFile::~OutputFile() {
  if (file >= 0)
    close(file);
}

void OutputFile::write(StringRef content) {
  constexpr size_t batchBytes = 256 << 10;
  if (pending.size() + content.size() < batchBytes) {
    pending += content;
    return;
  }
  writeThrough(pending);
  pending.clear();
  writeThrough(content);
}

Bytes OutputFile::readBack() {
  writeThrough(std::exchange(pending, {}));
  return Bytes::mapOpenFile(file, written, path);
}

void OutputFile::commit() {
  writeThrough(std::exchange(pending, {}));
  // Some file systems have nothing to sync with.
  if (isSynced() && fsync(file) != 0 && errno != EINVAL)
    cannotWrite(path);
  throwIfCancelled();
  requireInputsUnchanged();
  if ((staged && !staged->keep(file)) || close(std::exchange(file, -1)) != 0)
    cannotWrite(path);
  if (staged)
    writeTogether([&] { waitingFiles->push_back(std::move(staged)); });
}

void OutputFile::writeThrough(StringRef content) {
  constexpr size_t stepBytes = 4 << 20;
  // What goes into a pipe cannot be taken back.
  if (!staged && written == 0)
    requireInputsUnchanged();
  while (!content.empty()) {
    throwIfCancelled();
    StringRef step = content.take_front(stepBytes - written % stepBytes);
    ssize_t count = ::write(file, step.data(), step.size());
    if (count < 0 && errno != EINTR)
      cannotWrite(path);
    if (count <= 0)
      continue;
    content = content.drop_front(count);
    written += count;
    // The disk works while we do, which leaves little for `commit` to wait for.
    if (isSynced() && written % stepBytes == 0)
      sync_file_range(file, static_cast<off_t>(written - stepBytes), stepBytes,
                      SYNC_FILE_RANGE_WRITE);
  }
}

void writeFile(const std::string &path, StringRef content, Durability durability) {
  OutputFile file(path, durability);
  file.write(content);
  file.commit();
}

void writeTogether(function_ref<void()> write) {
  StagedFiles files;
  {
    llvm::SaveAndRestore collect(waitingFiles, &files);
    write();
  }
  if (waitingFiles)
    llvm::move(files, std::back_inserter(*waitingFiles));
  else
    StagedFile::replace(files);
}

void writeSideFiles(ArrayRef<SideFile> files, function_ref<void()> writeMainResult) {
  writeTogether([&] {
    for (const SideFile &file : files) {
      if (file.makesFolder)
        createParentFolder(file.path);
      writeFile(file.path, file.content);
    }
    if (writeMainResult)
      writeMainResult();
  });
}

void createParentFolder(const std::string &path) {
  std::error_code ignored;
  fs::create_directories(fs::path(path).parent_path(), ignored);
}

} // namespace graphkiln
