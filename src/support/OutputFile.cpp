#include "support/OutputFile.h"

#include "support/Error.h"
#include "support/Job.h"

#include <atomic>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>
#include <utility>

namespace graphkiln {

OutputFile::OutputFile(std::string path) : path(std::move(path)) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  fs::file_status status = fs::status(this->path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    file = open(this->path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    fs::path target =
        fs::exists(status) ? fs::canonical(this->path, ignored) : fs::path(this->path);
    destination = target;
    static std::atomic<unsigned> serial = 0;
    do {
      temporaryPath = target.parent_path() / text(".graphkiln-", getpid(), '-', serial++, ".tmp");
      file = open(temporaryPath.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (file < 0 && errno == EEXIST);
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

} // namespace graphkiln
