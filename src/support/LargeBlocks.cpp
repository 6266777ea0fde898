#include "support/LargeBlocks.h"

#include "llvm/Support/Alignment.h"

#include <algorithm>
#include <mutex>
#include <pthread.h>
#include <sys/mman.h>
#include <vector>

namespace graphkiln {
namespace {

struct Block {
  void *mapping;
  size_t size;

  void unmap() const { munmap(mapping, size + hugePageSize); }
};

class IdleBlocks {
public:
  /// It outlives every tensor, static ones too.
  static IdleBlocks &get() {
    static auto *blocks = new IdleBlocks;
    return *blocks;
  }

  /// Without one that fits, as much is given back as is about to be taken, so the peak stays.
  Block take(size_t size) {
    std::scoped_lock lock(mutex);
    auto found = std::ranges::find_if(
        idle, [&](Block block) { return block.size >= size && block.size - size <= size / 8; });
    if (found == idle.end()) {
      shrinkTo(bytes - std::min(bytes, size));
      return {};
    }
    Block block = *found;
    idle.erase(found);
    bytes -= block.size;
    return block;
  }

  void add(Block block) {
    constexpr size_t mostBytes = size_t{128} << 20U;
    std::scoped_lock lock(mutex);
    idle.insert(idle.begin(), block);
    bytes += block.size;
    shrinkTo(mostBytes);
  }

  void clear() {
    std::scoped_lock lock(mutex);
    shrinkTo(0);
  }

private:
  /// A child must not inherit the lock from a thread that it lacks.
  IdleBlocks() {
    auto unlock = [] { get().mutex.unlock(); };
    pthread_atfork([] { get().mutex.lock(); }, unlock, unlock);
  }

  void shrinkTo(size_t most) {
    for (; bytes > most; idle.pop_back()) {
      idle.back().unmap();
      bytes -= idle.back().size;
    }
  }

  std::mutex mutex;
  /// The latest first.
  std::vector<Block> idle;
  size_t bytes = 0;
};

char *startOf(Block block) {
  return static_cast<char *>(block.mapping) +
         llvm::offsetToAlignedAddr(block.mapping, llvm::Align(hugePageSize));
}

} // namespace

std::shared_ptr<void> takeLargeBlock(size_t size) {
  Block block = IdleBlocks::get().take(size);
  if (!block.mapping) {
    block = {mmap(nullptr, size + hugePageSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                  -1, 0),
             size};
    if (block.mapping == MAP_FAILED)
      return nullptr;
    madvise(startOf(block), llvm::alignDown(size, hugePageSize), MADV_HUGEPAGE);
  }
  return {startOf(block), [block](void *) { IdleBlocks::get().add(block); }};
}

void releaseIdleBlocks() { IdleBlocks::get().clear(); }

} // namespace graphkiln
