#include "support/System.h"

#include "support/Error.h"
#include "support/Job.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#include <atomic>
#include <csignal>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

namespace graphkiln {
namespace {

std::atomic<int> caughtSignal = 0;

/// `other` is a path or a descriptor.
bool sharesContent(const std::string &path, const auto &other) {
  namespace fs = llvm::sys::fs;
  fs::file_status first;
  fs::file_status second;
  return !fs::status(path, first) && !fs::status(other, second) &&
         first.type() != fs::file_type::character_file && fs::equivalent(first, second);
}

} // namespace

bool leadsTo(const std::string &path, Stream stream) {
  return sharesContent(path, static_cast<int>(stream));
}

bool isSameFile(const std::string &first, const std::string &second) {
  return sharesContent(first, second);
}

bool isTerminal(Stream stream) {
  return llvm::sys::Process::FileDescriptorIsDisplayed(static_cast<int>(stream));
}

std::error_code writeTo(Stream stream, StringRef content) {
  llvm::raw_fd_ostream os(static_cast<int>(stream), /*shouldClose=*/false, /*unbuffered=*/true);
  os << content;
  std::error_code error = os.error();
  os.clear_error();
  return error;
}

void catchInterrupts() {
  struct sigaction action{};
  action.sa_handler = [](int number) { caughtSignal = number; };
  action.sa_flags = SA_RESETHAND;
  for (int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN)
      sigaction(number, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool wasInterrupted() { return caughtSignal != 0; }

void reraiseInterrupt() {
  if (caughtSignal != 0)
    std::raise(caughtSignal);
}

std::string environmentVariable(StringRef name) {
  return llvm::sys::Process::GetEnv(name).value_or("");
}

uint64_t installedMemory() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * llvm::sys::Process::getPageSizeEstimate();
}

void limitMemory(uint64_t bytes) {
  // ASan has reserved far more already.
  if (__has_feature(address_sanitizer))
    return;
  // Unlike the limit on address space, this one leaves out mapped files.
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, bytes);
  setrlimit(RLIMIT_DATA, &limit);
}

// LLVM locks only whole files.
std::shared_ptr<const void> lockByte(const std::string &path, int64_t offset) {
  int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0)
    return nullptr;
  std::shared_ptr<const void> held(nullptr, [file](const void *) { close(file); });
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  while (fcntl(file, F_OFD_SETLK, &range) != 0 && (errno == EAGAIN || errno == EACCES)) {
    throwIfCancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return held;
}

// LLVM's loader would make the library's symbols global.
SharedLibrary::SharedLibrary(const std::string &path, StringRef role) {
  // A bare name would be looked for among the system's libraries.
  void *opened = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!opened)
    throwError(ErrorKind::File, text("cannot load ", role, ' ', quote(path), ": ", dlerror()));
  handle = {opened, dlclose};
}

void *SharedLibrary::symbol(const char *name) const { return dlsym(handle.get(), name); }

} // namespace graphkiln
