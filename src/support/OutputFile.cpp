#include "support/OutputFile.h"

#include "support/Error.h"
#include "support/Job.h"

#include <atomic>
#include <cstring>
#include <deque>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>
#include <utility>

namespace graphkiln {

namespace {

namespace fs = std::filesystem;

/// Tries `create` with unused names beside `destination`. Empty if it fails for another reason.
std::string claimTemporaryName(const fs::path &destination,
                               function_ref<bool(const char *)> create) {
  static std::atomic<unsigned> serial = 0;
  while (true) {
    std::string name =
        destination.parent_path() / text(".graphkiln-", getpid(), '-', serial++, ".tmp");
    if (create(name.c_str()))
      return name;
    if (errno != EEXIST)
      return {};
  }
}

/// A file without a name leaves nothing behind even if the process is killed.
int openNameless(const fs::path &folder) {
  if (access("/proc/self/fd", F_OK) != 0)
    return -1;
  return open(folder.empty() ? "." : folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
}

} // namespace

OutputFile::OutputFile(std::string path) : path(std::move(path)) {
  fs::path target = this->path;
  std::error_code ignored;
  fs::file_status status = fs::status(target, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    file = open(target.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    destination = fs::exists(status) ? fs::canonical(target, ignored) : target;
    file = openNameless(fs::path(destination).parent_path());
    if (file < 0)
      temporaryPath = claimTemporaryName(destination, [&](const char *name) {
        return (file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) >= 0;
      });
  }
  if (file < 0)
    fail();
}

OutputFile::~OutputFile() {
  if (file >= 0)
    close(file);
  if (!temporaryPath.empty())
    unlink(temporaryPath.c_str());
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

void OutputFile::commit() {
  writeThrough(pending);
  pending.clear();
  throwIfCancelled();
  if (!destination.empty() && temporaryPath.empty()) {
    std::string handle = text("/proc/self/fd/", file);
    temporaryPath = claimTemporaryName(destination, [&](const char *name) {
      return linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
    if (temporaryPath.empty())
      fail();
  }
  if (close(std::exchange(file, -1)) != 0)
    fail();
  if (!temporaryPath.empty() && rename(temporaryPath.c_str(), destination.c_str()) != 0)
    fail();
  temporaryPath.clear();
}

void OutputFile::writeThrough(StringRef content) {
  constexpr size_t betweenCancelChecks = 64 << 20;
  while (!content.empty()) {
    throwIfCancelled();
    ssize_t written = ::write(file, content.data(), std::min(content.size(), betweenCancelChecks));
    if (written < 0 && errno != EINTR)
      fail();
    content = content.drop_front(std::max<ssize_t>(written, 0));
  }
}

void OutputFile::fail() const {
  StringRef why = std::strerror(errno);
  throwError(ErrorKind::File, text("cannot write ", quote(path), ": ", why));
}

void writeFile(const std::string &path, StringRef content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

void writeSideFiles(ArrayRef<SideFile> files, function_ref<void()> writeMainResult) {
  std::deque<OutputFile> written;
  for (const SideFile &file : files) {
    if (file.makesFolder)
      createParentFolder(file.path);
    written.emplace_back(file.path).write(file.content);
  }
  if (writeMainResult)
    writeMainResult();
  for (OutputFile &file : written)
    file.commit();
}

void createParentFolder(const std::string &path) {
  std::error_code ignored;
  fs::create_directories(fs::path(path).parent_path(), ignored);
}

} // namespace graphkiln
