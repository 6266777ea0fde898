#include "support/FileStamp.h"

#include <ctime>
#include <sys/stat.h>

namespace graphkiln {
namespace {

constexpr uint64_t nanosecondsPerSecond = 1'000'000'000;

// llvm::sys::fs::file_status lacks the time of the last change.
std::optional<FileStamp> stampFrom(int result, const struct stat &status) {
  if (result != 0 || !S_ISREG(status.st_mode))
    return std::nullopt;
  auto count = [](timespec time) { return time.tv_sec * nanosecondsPerSecond + time.tv_nsec; };
  return FileStamp{status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
                   count(status.st_mtim), count(status.st_ctim)};
}

} // namespace

std::optional<FileStamp> FileStamp::of(const std::string &path) {
  struct stat status{};
  return stampFrom(stat(path.c_str(), &status), status);
}

std::optional<FileStamp> FileStamp::of(int descriptor) {
  struct stat status{};
  return stampFrom(fstat(descriptor, &status), status);
}

bool FileStamp::hasSettled() const {
  constexpr uint64_t coarsestTickSeconds = 2;
  return std::max(modified, changed) / nanosecondsPerSecond + coarsestTickSeconds <
         static_cast<uint64_t>(time(nullptr));
}

} // namespace graphkiln
