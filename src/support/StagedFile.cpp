#include "support/StagedFile.h"

#include "support/Error.h"

#include "llvm/ADT/STLExtras.h"

#include <atomic>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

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

std::string linkBeside(const fs::path &destination, const std::string &file) {
  return claimTemporaryName(destination, [&](const char *name) {
    return linkat(AT_FDCWD, file.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  });
}

/// A file without a name leaves nothing behind even if the process is killed.
int openNameless(const fs::path &folder, mode_t mode) {
  if (access("/proc/self/fd", F_OK) != 0)
    return -1;
  return open(folder.empty() ? "." : folder.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
}

/// What cannot be carried over leaves the file with fewer readers, never more.
void copyPermissions(const std::string &path, const struct stat &old, int file) {
  constexpr const char *accessList = "system.posix_acl_access";
  bool keepsGroup = fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, -1, old.st_gid) == 0;
  std::string entries(XATTR_SIZE_MAX, '\0');
  ssize_t size = getxattr(path.c_str(), accessList, entries.data(), entries.size());
  if (size > 0)
    keepsGroup = keepsGroup && fsetxattr(file, accessList, entries.data(), size, 0) == 0;
  else
    fremovexattr(file, accessList);
  fchmod(file, old.st_mode & (keepsGroup ? ACCESSPERMS : S_IRWXU | S_IRWXO));
}

} // namespace

StagedFile::StagedFile(std::string path, std::string destination)
    : path(std::move(path)), destination(std::move(destination)) {}

StagedFile::~StagedFile() {
  for (const std::string &name : {temporaryPath, backupPath})
    if (!name.empty())
      unlink(name.c_str());
}

int StagedFile::create() {
  struct stat old{};
  bool replaces = stat(destination.c_str(), &old) == 0;
  if (!replaces && errno != ENOENT)
    return -1;
  mode_t mode = replaces ? 0600 : 0666;
  int file = openNameless(fs::path(destination).parent_path(), mode);
  if (file < 0)
    temporaryPath = claimTemporaryName(destination, [&](const char *name) {
      return (file = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)) >= 0;
    });
  if (file >= 0 && replaces)
    copyPermissions(destination, old, file);
  return file;
}

bool StagedFile::keep(int file) {
  if (temporaryPath.empty())
    temporaryPath = linkBeside(destination, text("/proc/self/fd/", file));
  return !temporaryPath.empty();
}

void StagedFile::replace(ArrayRef<std::unique_ptr<StagedFile>> files) {
  SmallVector<std::pair<StagedFile *, bool>> done;
  for (const std::unique_ptr<StagedFile> &file : files) {
    bool isNew = access(file->destination.c_str(), F_OK) != 0;
    if (!isNew && file != files.back())
      file->backupPath = linkBeside(file->destination, file->destination);
    if (rename(file->temporaryPath.c_str(), file->destination.c_str()) != 0) {
      int why = errno;
      for (auto [earlier, wasNew] : done)
        if (wasNew)
          unlink(earlier->destination.c_str());
        else
          rename(earlier->backupPath.c_str(), earlier->destination.c_str());
      errno = why;
      cannotWrite(file->path);
    }
    file->temporaryPath.clear();
    done.emplace_back(file.get(), isNew);
  }
}

void cannotWrite(const std::string &path) {
  StringRef why = std::strerror(errno);
  throwError(ErrorKind::File, text("cannot write ", quote(path), ": ", why));
}

} // namespace graphkiln
