#include "support/Bytes.h"

#include "support/Error.h"
#include "support/InputWatch.h"
#include "support/Job.h"
#include "support/LargeBlocks.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace graphkiln {
namespace {

/// ASan guards only the heap, and padding would hide an overrun from it.
constexpr bool isSanitized = __has_feature(address_sanitizer);

std::shared_ptr<const void> ownMapping(void *address, size_t size) {
  return {address, [size](void *start) { munmap(start, size); }};
}

[[noreturn]] void outOfMemory(size_t size) { refuse("not enough memory for ", formatBytes(size)); }

[[noreturn]] void cannotRead(const std::string &path, StringRef why) {
  throwError(ErrorKind::File, text("cannot read ", quote(path), ": ", why));
}

} // namespace

Bytes::Bytes(std::shared_ptr<const void> owner, StringRef range)
    : owner(std::move(owner)), range(range) {}

Bytes Bytes::allocate(size_t size) {
  uint64_t limit = currentJob().largestTensor;
  if (size > limit)
    refuse("a tensor of ", formatBytes(size), " is over the limit of ", formatBytes(limit));
  size_t padded = llvm::alignTo(size + readablePadding, 64);
  if (padded < hugePageSize || isSanitized) {
    void *memory = nullptr;
    if (posix_memalign(&memory, 64, isSanitized ? size : padded) != 0)
      outOfMemory(size);
    return {std::shared_ptr<const void>(memory, std::free), {static_cast<char *>(memory), size}};
  }
  std::shared_ptr<void> block = takeLargeBlock(padded);
  if (!block)
    outOfMemory(size);
  return {block, {static_cast<char *>(block.get()), size}};
}

Bytes Bytes::copyOf(StringRef content) {
  Bytes result = allocate(content.size());
  llvm::copy(content, result.mutableData());
  return result;
}

Bytes Bytes::mapFile(const std::string &path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    cannotRead(path, std::strerror(errno));
  llvm::scope_exit closeFile([&] { close(file); });
  std::optional<FileStamp> stamp = FileStamp::of(file);
  if (!stamp) {
    std::error_code ignored;
    cannotRead(path, std::filesystem::is_directory(path, ignored) ? "it is a folder"
                                                                  : "it is not a regular file");
  }
  size_t size = stamp->size;
  if (size == 0)
    return {watchMapping(path, *stamp, {}), {}};
  Bytes result = mapOpenFile(file, size, path);
  struct Mapping {
    std::shared_ptr<const void> pages, watch;
  };
  result.owner = std::make_shared<Mapping>(result.owner, watchMapping(path, *stamp, result.range));
  return result;
}

Bytes Bytes::mapOpenFile(int file, size_t size, const std::string &name) {
  // The file goes over a longer anonymous mapping, so that the padding is readable here too.
  size_t reserved = size + readablePadding;
  void *memory = mmap(nullptr, reserved, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    cannotRead(name, std::strerror(errno));
  Bytes result(ownMapping(memory, reserved), {static_cast<char *>(memory), size});
  if (mmap(memory, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == MAP_FAILED)
    cannotRead(name, std::strerror(errno));
  result.mapped = true;
  return result;
}

Bytes Bytes::slice(uint64_t offset, uint64_t length) const {
  require(offset <= size() && length <= size() - offset, length, " bytes at offset ", offset,
          " lie outside the ", size(), " bytes that are there");
  Bytes result = *this;
  result.range = range.substr(offset, length);
  return result;
}

Bytes Bytes::keepingAlive(ArrayRef<Bytes> others) const {
  auto owners = std::make_shared<std::vector<Bytes>>(others.begin(), others.end());
  owners->push_back(*this);
  Bytes result = *this;
  result.owner = std::move(owners);
  return result;
}

void Bytes::evict() const {
  constexpr size_t worthASystemCall = 64 << 10;
  if (!mapped || size() < worthASystemCall)
    return;
  size_t intoPage = reinterpret_cast<uintptr_t>(data()) % sysconf(_SC_PAGESIZE);
  madvise(mutableData() - intoPage, size() + intoPage, MADV_DONTNEED);
}

} // namespace graphkiln
